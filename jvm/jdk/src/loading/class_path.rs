//! The application's class path, searched in the order of the library's `URLClassPath`.
//!
//! Whatever is out of the ordinary ends the search, and the library then does it again in its own way.

use std::collections::VecDeque;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{fs, io};

use jvm_classfile::{Jar, Manifest, Stored};
use jvm_runtime::known::{BUILTIN_LOADER, URL_CLASS_PATH};
use jvm_runtime::{
    ClassSource, Global, KnownClass, KnownField, KnownMethod, Local, MAX_CLASS_BYTES, Obj, Result, Thread,
};
use rustc_hash::FxHashSet;

use super::code_source::{CodeSource, URL};
use super::packed;

static JAR_LOADER: KnownClass = KnownClass::new("jdk/internal/loader/URLClassPath$JarLoader");
static PARSE_UTIL: KnownClass = KnownClass::new("sun/net/www/ParseUtil");
static LOADER_PATH: KnownField = KnownField::new(&BUILTIN_LOADER, "ucp");
static URL_FILE: KnownField = KnownField::new(&URL, "file");
static GET_URLS: KnownMethod = KnownMethod::new(&URL_CLASS_PATH, "getURLs", "()[Ljava/net/URL;");
static RESOLVE_URLS: KnownMethod =
    KnownMethod::new(&JAR_LOADER, "parseClassPath", "(Ljava/net/URL;Ljava/lang/String;)[Ljava/net/URL;");
static DECODE: KnownMethod = KnownMethod::new(&PARSE_UTIL, "decode", "(Ljava/lang/String;)Ljava/lang/String;");

const VERSIONS_FOLDER: &[u8] = b"META-INF/versions/";
/// It changes the order of search on JDK 17.
const JAR_INDEX: &str = "META-INF/INDEX.LIST";

enum Content {
    Folder(PathBuf),
    Jar {
        jar: Jar,
        is_signed: bool,
        /// The names that a multi-release jar has other versions of.
        versioned: FxHashSet<Box<[u8]>>,
    },
}

struct Entry {
    content: Content,
    source: CodeSource,
}

/// What an entry says of a class file.
enum Answer {
    Has(ClassSource<'static>),
    Lacks,
    TooLarge,
    AskLibrary,
}

impl Content {
    fn read(&self, resource: &str) -> Answer {
        let read = match self {
            Content::Folder(folder) => {
                read_file(&folder.join(resource)).map(|bytes| Some(packed::from_file(bytes.into(), false)))
            }
            Content::Jar { jar, is_signed, versioned } => {
                if versioned.contains(resource.as_bytes()) || (*is_signed && jar.contains(resource)) {
                    return Answer::AskLibrary;
                }
                let unpack =
                    |entry: Stored| check_size(entry.inflated_size.unwrap_or(0)).and_then(|_| packed::from_jar(entry));
                jar.read_stored(resource).and_then(|entry| entry.map(unpack).transpose())
            }
        };
        match read {
            Ok(Some(file)) => Answer::Has(file),
            Ok(None) => Answer::Lacks,
            Err(error) if is_absent(&error, resource) => Answer::Lacks,
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => Answer::TooLarge,
            Err(_) => Answer::AskLibrary,
        }
    }
}

fn check_size(bytes: usize) -> io::Result<usize> {
    if bytes <= MAX_CLASS_BYTES { Ok(bytes) } else { Err(io::ErrorKind::FileTooLarge.into()) }
}

fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = fs::File::open(path)?;
    let mut bytes = vec![0; check_size(file.metadata()?.len() as usize)?];
    file.read_exact_at(&mut bytes, 0).map(|()| bytes)
}

/// The library may spell other names than ASCII ones in another encoding.
fn is_absent(error: &io::Error, name: &str) -> bool {
    error.kind() == io::ErrorKind::NotFound && name.is_ascii()
}

/// A jar, the text of its manifest, and its `Class-Path`.
fn open_jar(path: &Path) -> io::Result<(Content, Option<Vec<u8>>, String)> {
    let jar = Jar::open(path)?;
    let text = jar.manifest_text()?;
    let manifest = text.as_deref().map(Manifest::parse).transpose()?.unwrap_or_default();
    let neighbours = manifest.get("Class-Path").unwrap_or_default().to_owned();
    let is_plain_path = |url: &str| !url.strip_prefix("file:").unwrap_or(url).contains([':', '#', '?']);
    if jar.contains(JAR_INDEX) || neighbours.contains("//") || !neighbours.split_whitespace().all(is_plain_path) {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let overrides =
        jar.names().filter(|_| manifest.is_multi_release()).filter_map(|name| name.strip_prefix(VERSIONS_FOLDER));
    let versioned = overrides.filter_map(|name| name.splitn(2, |&byte| byte == b'/').nth(1)).map(Box::from).collect();
    Ok((Content::Jar { is_signed: jar.is_signed(), versioned, jar }, text, neighbours))
}

/// The class path as far as it has been needed.
#[derive(Default)]
struct ClassPath {
    opened: Vec<&'static Entry>,
    unopened: VecDeque<Global>,
    seen: FxHashSet<String>,
}

static CLASS_PATH: Mutex<Option<ClassPath>> = Mutex::new(None);

fn rooted_elements(array: Option<Obj<'_>>) -> Vec<Global> {
    array.into_iter().flat_map(Obj::references).flatten().map(|url| Global::new(url, false)).collect()
}

impl ClassPath {
    fn of(thread: &mut Thread, loader: Local) -> Result<Self> {
        let Some(path) = loader.obj(thread).get_ref(&LOADER_PATH).map(|path| thread.root(path)) else {
            return Ok(Self::default());
        };
        let urls = GET_URLS.call(thread, &[path.into()])?.reference();
        Ok(Self { unopened: rooted_elements(urls.map(|urls| urls.obj(thread))).into(), ..Self::default() })
    }

    /// Opens the first unopened `URL`, and returns those that come before the rest. An exception changes nothing.
    fn open(&mut self, thread: &mut Thread, url: Local) -> Result<Vec<Global>> {
        let encoded = url.obj(thread).get_ref(&URL_FILE).map(|file| thread.root(file));
        let path = DECODE.call(thread, &[encoded.into()])?.reference();
        let path = thread.non_null(path)?.obj(thread).to_text();
        if self.seen.contains(&path) {
            return Ok(Vec::new());
        }
        let opened = match path.ends_with('/') {
            true => Ok((Content::Folder(path.as_str().into()), None, String::new())),
            false => thread.blocking(|| open_jar(path.as_ref())),
        };
        let Ok((content, manifest_text, neighbours)) = opened else {
            if !opened.is_err_and(|error| is_absent(&error, &path)) {
                self.unopened.clear();
            }
            return Ok(Vec::new());
        };
        let source = CodeSource::new(thread, url, manifest_text)?;
        let mut urls = None;
        if !neighbours.is_empty() {
            let neighbours = thread.new_string(&neighbours)?;
            urls = RESOLVE_URLS.call(thread, &[url.into(), neighbours.into()])?.reference();
        }
        self.seen.insert(path);
        self.opened.push(Box::leak(Box::new(Entry { content, source })));
        Ok(rooted_elements(urls.map(|urls| urls.obj(thread))))
    }
}

/// The entry at `index`, if the search can get that far.
fn entry(thread: &mut Thread, loader: Local, index: usize) -> Result<Option<&'static Entry>> {
    let mut guard = thread.lock_blocking(&CLASS_PATH);
    let path = match &mut *guard {
        Some(path) => path,
        unknown => unknown.insert(ClassPath::of(thread, loader)?),
    };
    while path.opened.len() <= index
        && let Some(url) = path.unopened.front().and_then(|url| thread.load(url.slot()))
    {
        let url = thread.root(url);
        let neighbours = thread.scope(|thread| path.open(thread, url))?;
        path.unopened.pop_front();
        neighbours.into_iter().rev().for_each(|url| path.unopened.push_front(url));
    }
    Ok(path.opened.get(index).copied())
}

/// Finds a class file for the application's `loader`. `None` leaves the search to the library.
pub fn read(
    thread: &mut Thread,
    loader: Local,
    resource: &str,
) -> Result<Option<(&'static CodeSource, ClassSource<'static>)>> {
    for index in 0.. {
        let Some(entry) = entry(thread, loader, index)? else { break };
        match thread.blocking(|| entry.content.read(resource)) {
            Answer::Has(file) => return Ok(Some((&entry.source, file))),
            Answer::Lacks => {}
            Answer::TooLarge => return Err(thread.throw_class_too_large(resource)),
            Answer::AskLibrary => break,
        }
    }
    Ok(None)
}
