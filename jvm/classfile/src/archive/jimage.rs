//! The jimage, `lib/modules`, which holds the JDK's classes and resources.
//!
//! After its header come a perfect hash table, locations, strings and then the resources. Numbers are in the
//! processor's byte order, except inside locations.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use memmap2::Mmap;

use super::{corrupt, jimage_compression, map};

const MAGIC: u32 = 0xcafe_dada;
const VERSION_1_0: u32 = 0x0001_0000;
const HEADER_WORDS: usize = 7;
const WORD: usize = size_of::<u32>();
/// The multiplier of the hash function, and its first seed.
const FNV_PRIME: u32 = 0x0100_0193;

/// The attributes of a location, by their numbers. The first four are offsets of strings.
mod attribute {
    pub const END: usize = 0;
    pub const MODULE: usize = 1;
    pub const PARENT: usize = 2;
    pub const BASE: usize = 3;
    pub const EXTENSION: usize = 4;
    pub const OFFSET: usize = 5;
    pub const COMPRESSED_LENGTH: usize = 6;
    pub const LENGTH: usize = 7;
    pub const COUNT: usize = 8;
    /// An attribute's first byte holds its number above one less than its length.
    pub const LENGTH_BITS: u32 = 3;
}

type Location = [usize; attribute::COUNT];

/// Where a resource is in its image.
#[derive(Clone, Copy, Debug)]
pub struct Resource {
    offset: usize,
    /// 0 if it is stored as it is.
    compressed_length: usize,
    length: usize,
}

impl Resource {
    /// Its length once decompressed.
    pub fn len(&self) -> usize {
        self.length
    }

    /// Whether it has no bytes.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }
}

/// An open jimage.
pub struct JImage {
    file: File,
    map: Mmap,
    /// For each bucket: 0 if it is empty, a seed to hash with again, or the complement of an index of `offsets`.
    redirects: Range<usize>,
    offsets: Range<usize>,
    locations: Range<usize>,
    strings: Range<usize>,
}

impl JImage {
    /// Opens the image at `path`.
    pub fn open(path: impl AsRef<Path>) -> io::Result<JImage> {
        let file = File::open(path)?;
        let map = map(&file)?;
        let header = map.as_chunks().0.first_chunk::<HEADER_WORDS>().map(|header| header.map(u32::from_ne_bytes));
        let Some([MAGIC, version, _flags, _resources, buckets, locations, strings]) = header else {
            return Err(corrupt("not a jimage"));
        };
        if version != VERSION_1_0 {
            return Err(corrupt("unsupported jimage version"));
        }
        let mut end = HEADER_WORDS * WORD;
        let table = buckets as usize * WORD;
        let [redirects, offsets, locations, strings] =
            [table, table, locations as usize, strings as usize].map(|length| {
                end += length;
                end - length..end
            });
        if end > map.len() {
            return Err(corrupt("truncated jimage"));
        }
        Ok(JImage { file, map, redirects, offsets, locations, strings })
    }

    /// The whole file, mapped.
    pub fn bytes(&self) -> &[u8] {
        &self.map
    }

    /// Finds a resource such as `java/lang/Object.class` in a module such as `java.base`.
    pub fn find(&self, module: impl AsRef<[u8]>, path: impl AsRef<[u8]>) -> Option<Resource> {
        let (module, path) = (module.as_ref(), path.as_ref());
        let hash = |seed: u32| {
            let name = [b"/", module, b"/", path].into_iter().flatten();
            let hash = name.fold(seed, |hash, &byte| hash.wrapping_mul(FNV_PRIME) ^ u32::from(byte));
            ((hash & i32::MAX as u32) as usize).checked_rem(self.buckets())
        };
        let index = match self.word(&self.redirects, hash(FNV_PRIME)?)? as i32 {
            0 => return None,
            seed @ 1.. => hash(seed as u32)?,
            complement => !complement as usize,
        };
        // The hash is perfect only for names that are present.
        let location = self.location(index)?;
        let rest = self.path(&location)?.into_iter().try_fold(path, |rest, part| rest.strip_prefix(part))?;
        (rest.is_empty() && self.string(location[attribute::MODULE])? == module).then_some(Resource {
            offset: location[attribute::OFFSET],
            compressed_length: location[attribute::COMPRESSED_LENGTH],
            length: location[attribute::LENGTH],
        })
    }

    /// The module that holds a package, which may be spelt with slashes or dots.
    pub fn module_of_package(&self, package: impl AsRef<[u8]>) -> Option<&[u8]> {
        let dotted: Vec<u8> = package.as_ref().iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        let table = self.read(&self.find("packages", dotted)?).ok()?;
        // Each row says whether the module has only subpackages of this one, and names it.
        let rows = table.as_chunks().0.as_chunks().0.iter().map(|row| row.map(u32::from_ne_bytes));
        let [_, module] = rows.into_iter().find(|&[is_empty, _]| is_empty == 0)?;
        self.string(module as usize)
    }

    /// The path of each resource in `module`, in no particular order.
    pub fn paths(&self, module: impl AsRef<[u8]>) -> impl Iterator<Item = Vec<u8>> {
        let locations = (0..self.buckets()).filter_map(|index| self.location(index));
        locations
            .filter(move |location| self.string(location[attribute::MODULE]) == Some(module.as_ref()))
            .filter_map(|location| Some(self.path(&location)?.concat()))
    }

    /// Reads `resource`. Its lengths are only claims, so nothing is allocated for bytes that are not there.
    pub fn read(&self, resource: &Resource) -> io::Result<Vec<u8>> {
        let is_compressed = resource.compressed_length != 0;
        let stored_length = if is_compressed { resource.compressed_length } else { resource.length };
        let start = self.strings.end.saturating_add(resource.offset);
        if start.saturating_add(stored_length) > self.map.len() {
            return Err(corrupt("resource lies past the end of the jimage"));
        }
        let mut bytes = vec![0; stored_length];
        self.file.read_exact_at(&mut bytes, start as u64)?;
        if !is_compressed {
            return Ok(bytes);
        }
        jimage_compression::decompress(bytes, resource.length, &|offset| self.string(offset))
            .ok_or_else(|| corrupt("corrupt resource in jimage"))
    }

    fn buckets(&self) -> usize {
        self.redirects.len() / WORD
    }

    fn word(&self, table: &Range<usize>, index: usize) -> Option<u32> {
        self.map[table.clone()].as_chunks().0.get(index).copied().map(u32::from_ne_bytes)
    }

    fn location(&self, index: usize) -> Option<Location> {
        let mut bytes = self.map[self.locations.clone()].get(self.word(&self.offsets, index)? as usize..)?;
        let mut location = Location::default();
        loop {
            let header = usize::from(*bytes.split_off_first()?);
            let (number, length) = (header >> attribute::LENGTH_BITS, header % (1 << attribute::LENGTH_BITS) + 1);
            if number == attribute::END {
                return Some(location);
            }
            *location.get_mut(number)? = jimage_compression::big_endian(0, bytes.split_off(..length)?);
        }
    }

    /// The pieces of a location's path within its module.
    fn path(&self, location: &Location) -> Option<[&[u8]; 5]> {
        let string = |number: usize| self.string(location[number]);
        let (parent, extension) = (string(attribute::PARENT)?, string(attribute::EXTENSION)?);
        let separator = |text: &'static [u8], part: &[u8]| if part.is_empty() { &[] } else { text };
        Some([parent, separator(b"/", parent), string(attribute::BASE)?, separator(b".", extension), extension])
    }

    fn string(&self, offset: usize) -> Option<&[u8]> {
        let bytes = self.map[self.strings.clone()].get(offset..)?;
        Some(&bytes[..memchr::memchr(0, bytes)?])
    }
}
