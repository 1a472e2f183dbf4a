//! `shujit-lab home`: a folder in the shape of a JDK, whose programs are shujit.
//!
//! Its `java` is a copy of the lab, and its tools are hard links to that. Symbolic links would not do, as scripts
//! follow them to find the JDK. All else but `libjvm.so` is a symbolic link into the stock JDK.

use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use jvm_home::JdkHome;
use jvm_home::drop_in::{MARKER, VM_LIBRARY, stock_jdk};
use shujit::options::Stream;
use shujit::tools::Tool;

static LIBJVM: &[u8] = shujit_libjvm::libjvm_bytes!();

const JAVA: &str = "bin/java";
/// The folders that a home has of its own, outermost first.
const FOLDERS: [&str; 3] = ["bin", "lib", "lib/server"];

/// The command line of `home`.
#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to make: a new or empty one, or one that this command has made before
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

/// Makes the home, on the JDK that the environment names.
pub fn run(arguments: &Arguments) -> Result<()> {
    let (jdk, folder) = (JdkHome::find()?.stock()?, &arguments.folder);
    let home = make(folder, jdk.path()).with_context(|| format!("cannot make a home in {}", folder.display()))?;
    let version = jdk.version();
    Stream::Stdout.print(&format!("Set JAVA_HOME to {} to run JDK {version} on shujit.\n", home.display()));
    Ok(())
}

fn make(folder: &Path, stock: &Path) -> Result<PathBuf> {
    let home = resolve(&std::path::absolute(folder)?)?;
    ensure!(!home.as_os_str().as_bytes().contains(&b':'), "Java splits paths at the `:` in {}", home.display());
    ensure!(!home.starts_with(stock), "it is part of the JDK itself");
    fs::create_dir_all(&home)?;
    clear(&home)?;
    // The marker comes first, so that a home which is left half made can be made again.
    fs::write(home.join(MARKER), stock.as_os_str().as_bytes())?;
    FOLDERS.iter().try_for_each(|folder| fs::create_dir(home.join(folder)))?;
    fs::write(home.join(VM_LIBRARY), LIBJVM)?;
    fs::copy("/proc/self/exe", home.join(JAVA))?;
    for entry in entries(stock)? {
        let (original, link) = (stock.join(&entry), home.join(&entry));
        if entry.strip_prefix("bin").is_ok_and(|name| Tool::named(name.as_ref()).is_some()) {
            fs::hard_link(home.join(JAVA), link)?;
        } else if !is_stock_vm(&entry, &original) {
            symlink(original, link)?;
        }
    }
    Ok(home)
}

/// `path` without symbolic links, of which the last parts need not exist.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    match (path.canonicalize(), path.parent().zip(path.file_name())) {
        (Err(error), Some((parent, name))) if error.kind() == ErrorKind::NotFound => Ok(resolve(parent)?.join(name)),
        (resolved, _) => resolved,
    }
}

/// The stock `java`, HotSpot and its archives, or a folder with another VM.
fn is_stock_vm(entry: &Path, original: &Path) -> bool {
    entry == Path::new(JAVA)
        || entry.starts_with("lib/server")
        || (entry.starts_with("lib") && original.join("libjvm.so").exists())
}

/// What is in `root` and in its [`FOLDERS`], without those, relative to `root`.
fn entries(root: &Path) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for folder in [""].iter().chain(&FOLDERS).filter(|folder| root.join(folder).is_dir()) {
        let names: io::Result<Vec<OsString>> =
            fs::read_dir(root.join(folder))?.map(|file| Ok(file?.file_name())).collect();
        found.extend(names?.into_iter().map(|name| Path::new(folder).join(name)));
    }
    found.retain(|entry| !FOLDERS.iter().any(|folder| entry == Path::new(folder)));
    Ok(found)
}

/// Empties `home`, unless it holds anything that [`make`] did not put there.
fn clear(home: &Path) -> Result<()> {
    let Ok(stock) = stock_jdk(home) else {
        ensure!(fs::read_dir(home)?.next().is_none(), "it is not empty, and this command did not make it");
        return Ok(());
    };
    let folders: Vec<_> = FOLDERS.iter().filter(|folder| home.join(folder).symlink_metadata().is_ok()).collect();
    let mut files = entries(home)?;
    let identity = |file: Metadata| (file.dev(), file.ino());
    let identity_of = |entry: &Path| home.join(entry).symlink_metadata().ok().filter(Metadata::is_file).map(identity);
    let java = identity_of(JAVA.as_ref());
    let is_ours = |entry: &Path| {
        [MARKER, VM_LIBRARY].iter().any(|own| entry == Path::new(own))
            || java.is_some_and(|java| identity_of(entry) == Some(java))
            || home.join(entry).read_link().is_ok_and(|target| target == stock.join(entry))
    };
    let is_folder = |folder: &Path| home.join(folder).symlink_metadata().is_ok_and(|file| file.is_dir());
    let strange_folder = folders.iter().map(Path::new).find(|folder| !is_folder(folder));
    if let Some(stranger) = strange_folder.or(files.iter().map(PathBuf::as_path).find(|entry| !is_ours(entry))) {
        bail!("it holds {}, which this command did not make", stranger.display());
    }
    // Should this be cut short, the marker and `java` must still vouch for what is left.
    files.retain(|entry| entry != Path::new(MARKER));
    files.sort_by_key(|entry| entry == Path::new(JAVA));
    files.iter().try_for_each(|entry| fs::remove_file(home.join(entry)))?;
    Ok(folders.iter().rev().try_for_each(|folder| fs::remove_dir(home.join(folder)))?)
}
