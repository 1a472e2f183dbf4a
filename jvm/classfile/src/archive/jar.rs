//! Jars.

use std::fs::File;
use std::hash::BuildHasher;
use std::io::{self, Cursor, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use flate2::bufread::DeflateDecoder;
use rustc_hash::FxBuildHasher;
use zip::{CompressionMethod, ZipArchive};

use super::{corrupt, map};

const MANIFEST: &[u8] = b"META-INF/MANIFEST.MF";
const METADATA_FOLDER: &[u8] = b"META-INF/";
const SIGNATURE_EXTENSIONS: [&[u8]; 4] = [b"SF", b"DSA", b"RSA", b"EC"];
/// How much of an entry's claimed size is allocated on trust.
const TRUSTED_SIZE: usize = 1 << 20;
/// An entry's local header starts with this, and its fixed part ends with the lengths of two more (APPNOTE 4.3.7).
const LOCAL_SIGNATURE: [u8; 4] = *b"PK\x03\x04";
const LOCAL_HEADER_BYTES: usize = 30;

/// An open jar, which any number of threads can read at once.
///
/// It keeps a directory of its own, a quarter the size of a `ZipArchive`'s.
pub struct Jar {
    file: File,
    length: u64,
    names: Box<[u8]>,
    /// In order of their hashes.
    entries: Box<[Entry]>,
}

struct Entry {
    hash: u32,
    name: Range<u32>,
    header_start: u64,
    /// `None` if it is encrypted, compressed in an unknown way, or larger than any Java array.
    form: Option<Form>,
}

#[derive(Clone, Copy)]
struct Form {
    stored_size: i32,
    size: i32,
    is_deflated: bool,
}

/// An entry as its jar holds it.
pub struct Stored {
    pub bytes: Vec<u8>,
    /// Its size once inflated, if it is deflated.
    pub inflated_size: Option<usize>,
}

impl Stored {
    /// Its contents. The JDK checks no CRC when it loads a class, so tools get away with wrong ones.
    pub fn into_contents(self) -> io::Result<Vec<u8>> {
        let Some(size) = self.inflated_size else { return Ok(self.bytes) };
        let mut contents = Vec::with_capacity(size.min(TRUSTED_SIZE));
        DeflateDecoder::new(&self.bytes[..]).take(size as u64).read_to_end(&mut contents)?;
        if contents.len() == size { Ok(contents) } else { Err(corrupt("jar entry is truncated")) }
    }
}

fn hash(name: &[u8]) -> u32 {
    FxBuildHasher.hash_one(name) as u32
}

impl Jar {
    /// Reads the directory of the jar at `path`.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Jar> {
        let file = File::open(path)?;
        let map = map(&file)?;
        let archive = ZipArchive::new(Cursor::new(&map[..]))?;
        let (mut names, mut entries) = (Vec::new(), Vec::with_capacity(archive.len()));
        let has_duplicates = archive.has_duplicate_names();
        for index in 0..archive.len() {
            let entry = archive.by_index_data(index)?;
            let (name, start) = (entry.name_raw(), names.len() as u32);
            if has_duplicates && archive.index_for_name_raw(name) != Some(index) {
                continue;
            }
            names.extend(name);
            let end = names.len().try_into().map_err(|_| corrupt("jar has too many entries"))?;
            let is_deflated = entry.compression() == CompressionMethod::Deflated;
            let is_plain = entry.compression() == CompressionMethod::Stored && entry.size() == entry.compressed_size();
            let sizes = entry.compressed_size().try_into().ok().zip(entry.size().try_into().ok());
            let sizes = sizes.filter(|_| (is_deflated || is_plain) && !entry.encrypted());
            let form = sizes.map(|(stored_size, size)| Form { stored_size, size, is_deflated });
            entries.push(Entry { hash: hash(name), name: start..end, header_start: entry.header_start(), form });
        }
        entries.sort_unstable_by_key(|entry| entry.hash);
        Ok(Jar { file, length: map.len() as u64, names: names.into(), entries: entries.into() })
    }

    fn name(&self, entry: &Entry) -> &[u8] {
        &self.names[entry.name.start as usize..entry.name.end as usize]
    }

    fn entry(&self, name: &[u8]) -> Option<&Entry> {
        let hash = hash(name);
        let candidates = &self.entries[self.entries.partition_point(|entry| entry.hash < hash)..];
        candidates.iter().take_while(|entry| entry.hash == hash).find(|entry| self.name(entry) == name)
    }

    /// Whether there is an entry called `name`, in UTF-8.
    pub fn contains(&self, name: impl AsRef<[u8]>) -> bool {
        self.entry(name.as_ref()).is_some()
    }

    /// The name of each entry, in no particular order.
    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.entries.iter().map(|entry| self.name(entry))
    }

    /// The contents of the entry called `name`, in UTF-8.
    pub fn read(&self, name: impl AsRef<[u8]>) -> io::Result<Option<Vec<u8>>> {
        self.read_stored(name)?.map(Stored::into_contents).transpose()
    }

    /// As [`Jar::read`], but inflates nothing yet.
    pub fn read_stored(&self, name: impl AsRef<[u8]>) -> io::Result<Option<Stored>> {
        let Some(entry) = self.entry(name.as_ref()) else { return Ok(None) };
        let form = entry.form.ok_or_else(|| corrupt("jar entry is too large, or is stored in an unknown way"))?;
        let mut header = [0; LOCAL_HEADER_BYTES];
        self.file.read_exact_at(&mut header, entry.header_start)?;
        let lengths = header.as_chunks().0.iter().rev().take(2).map(|&length| u64::from(u16::from_le_bytes(length)));
        let start = entry.header_start + LOCAL_HEADER_BYTES as u64 + lengths.sum::<u64>();
        if !header.starts_with(&LOCAL_SIGNATURE) || start + form.stored_size as u64 > self.length {
            return Err(corrupt("jar entry is not where the directory says"));
        }
        let mut bytes = vec![0; form.stored_size as usize];
        self.file.read_exact_at(&mut bytes, start)?;
        Ok(Some(Stored { bytes, inflated_size: form.is_deflated.then_some(form.size as usize) }))
    }

    /// The text of the manifest, whose name may be in any case. Of several, the last counts.
    pub fn manifest_text(&self) -> io::Result<Option<Vec<u8>>> {
        let manifests = self.entries.iter().filter(|entry| self.name(entry).eq_ignore_ascii_case(MANIFEST));
        manifests.max_by_key(|entry| entry.name.start).map_or(Ok(None), |entry| self.read(self.name(entry)))
    }

    /// Whether it has any of the files of a signature.
    pub fn is_signed(&self) -> bool {
        self.names().any(|name| {
            let in_metadata =
                name.get(..METADATA_FOLDER.len()).is_some_and(|start| start.eq_ignore_ascii_case(METADATA_FOLDER));
            let extension = || name.rsplit(|&byte| byte == b'.').next().unwrap_or_default();
            in_metadata && SIGNATURE_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension()))
        })
    }
}
