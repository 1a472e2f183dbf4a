//! Jars.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::{Arc, Weak};

use memmap2::Mmap;
use zip::ZipArchive;
use zip::read::ZipReadOptions;

use super::{corrupt, map};

const MANIFEST: &[u8] = b"META-INF/MANIFEST.MF";
const METADATA_FOLDER: &[u8] = b"META-INF/";
const SIGNATURE_EXTENSIONS: [&[u8]; 4] = [b"SF", b"DSA", b"RSA", b"EC"];
/// How much of an entry's claimed size is allocated on trust.
const TRUSTED_SIZE: u64 = 1 << 20;
/// The longest Java array.
const MAX_SIZE: u64 = i32::MAX as u64;

/// An open jar, which any number of threads can read at once.
pub struct Jar {
    archive: ZipArchive<Source>,
}

impl Jar {
    /// Reads the directory of the jar at `path`.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Jar> {
        let file = Arc::new(File::open(path)?);
        let map = Arc::new(map(&file)?);
        let source = Source { file, map: Arc::downgrade(&map), length: map.len() as u64, position: 0 };
        Ok(Jar { archive: ZipArchive::new(source)? })
    }

    /// Whether there is an entry called `name`, in UTF-8.
    pub fn contains(&self, name: impl AsRef<[u8]>) -> bool {
        self.archive.index_for_name_raw(name.as_ref()).is_some()
    }

    /// The name of each entry.
    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.archive.file_names_raw()
    }

    /// The contents of the entry called `name`, in UTF-8.
    pub fn read(&self, name: impl AsRef<[u8]>) -> io::Result<Option<Vec<u8>>> {
        let Some(index) = self.archive.index_for_name_raw(name.as_ref()) else { return Ok(None) };
        let mut archive = self.archive.clone();
        // The JDK checks no CRC when it loads a class, so tools get away with wrong ones.
        let entry = archive.by_index_with_options(index, ZipReadOptions::new().ignore_crc32(true))?;
        let size = entry.size();
        if size > MAX_SIZE {
            return Err(corrupt("jar entry is too large"));
        }
        let mut bytes = Vec::with_capacity(size.min(TRUSTED_SIZE) as usize);
        entry.take(size).read_to_end(&mut bytes)?;
        if bytes.len() as u64 == size { Ok(Some(bytes)) } else { Err(corrupt("jar entry is truncated")) }
    }

    /// The text of the manifest, whose name may be in any case.
    pub fn manifest_text(&self) -> io::Result<Option<Vec<u8>>> {
        self.names().filter(|name| name.eq_ignore_ascii_case(MANIFEST)).last().map_or(Ok(None), |name| self.read(name))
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

/// A cursor in the file. The directory takes thousands of small reads, so the file is mapped until that is done.
#[derive(Clone)]
struct Source {
    file: Arc<File>,
    map: Weak<Mmap>,
    length: u64,
    position: u64,
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match self.map.upgrade() {
            Some(map) => map.get(self.position as usize..).unwrap_or_default().read(buffer)?,
            None => self.file.read_at(buffer, self.position)?,
        };
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Source {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => self.length.checked_add_signed(offset),
        };
        self.position = position.ok_or_else(|| corrupt("offset is outside the jar"))?;
        Ok(self.position)
    }
}
