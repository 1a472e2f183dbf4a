//! Reading a pack in place. It is trusted: whoever stores one checks that it is undamaged.

use nom::Parser;

use super::{ClassKey, HEADER_BYTES, Notes, replace_code};
use crate::class::file::ClassFile;
use crate::class::read::{self, long_bytes, u1, u2, u4};

const SOUND: &str = "the pack is as it was written";

/// What [`write_pack`](super::write_pack) wrote.
#[derive(Clone, Copy)]
pub struct Pack<'a> {
    bytes: &'a [u8],
    index: &'a [[u32; 2]],
}

impl<'a> Pack<'a> {
    /// `bytes` are aligned to 4.
    pub fn new(bytes: &'a [u8]) -> Self {
        let (_, index) = long_bytes(bytes).expect(SOUND);
        Self { bytes, index: bytemuck::cast_slice(index) }
    }

    /// The class with this key.
    pub fn find(&self, key: ClassKey) -> Option<PackedClass<'a>> {
        let first = self.index.partition_point(|&[prefix, _]| prefix < key.prefix());
        let candidates = self.index[first..].iter().take_while(|&&[prefix, _]| prefix == key.prefix());
        candidates.map(|&[_, start]| self.class_at(start)).find(|class| class.notes.key == key)
    }

    /// Its classes, in the order in which they were given.
    pub fn classes(&self) -> impl Iterator<Item = PackedClass<'a>> {
        let mut starts: Vec<u32> = self.index.iter().map(|&[_, start]| start).collect();
        starts.sort_unstable();
        starts.into_iter().map(|start| self.class_at(start))
    }

    /// Whether `class` is one of its own.
    pub fn holds(&self, class: &PackedClass<'_>) -> bool {
        self.bytes.as_ptr_range().contains(&class.bytes.as_ptr())
    }

    fn class_at(&self, start: u32) -> PackedClass<'a> {
        PackedClass::new(&self.bytes[start as usize..])
    }
}

/// A class in a pack.
#[derive(Clone, Copy)]
pub struct PackedClass<'a> {
    /// From its record to the end of the pack.
    pub bytes: &'a [u8],
    /// The length of its class file.
    pub file_length: usize,
    /// Its [`ConstantPool::resolvable_len`](crate::ConstantPool::resolvable_len), which would touch cold pieces.
    pub resolvable_len: usize,
    pub notes: Notes<'a>,
    /// Where each constant starts in `bytes`.
    pub pool_offsets: &'a [u32],
    outline: &'a [u8],
}

impl<'a> PackedClass<'a> {
    /// The class whose [`PackedClass::bytes`] these are.
    pub fn new(bytes: &'a [u8]) -> Self {
        let mut record = (long_bytes, read::array, u4, u2, u1, long_bytes, long_bytes, long_bytes);
        let (_, (offsets, key, file_length, resolvable_len, idle_packs, outline, usage, facts)) =
            record.parse(&bytes[HEADER_BYTES..]).expect(SOUND);
        Self {
            bytes,
            file_length: file_length as usize,
            resolvable_len: resolvable_len.into(),
            notes: Notes { key: ClassKey(key), usage, facts, idle_packs },
            pool_offsets: bytemuck::cast_slice(offsets),
            outline,
        }
    }

    /// Its parts. Each `Code` attribute needs [`PackedClass::code_offset`].
    pub fn parse(&self) -> ClassFile<'a> {
        ClassFile::from_parts(self.bytes, self.pool_offsets.into(), self.outline).expect(SOUND)
    }

    /// Where in [`PackedClass::bytes`] the body is that a `Code` attribute stands for. Its length precedes it.
    pub fn code_offset(attribute: &[u8]) -> usize {
        u4(attribute).expect(SOUND).1 as usize + size_of::<u32>()
    }

    /// The class file that was packed.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (file, mut bytes) = (self.parse(), Vec::with_capacity(self.file_length));
        let (pool, count) = (file.pool(), self.pool_offsets.len() as u16);
        bytes.extend(&self.bytes[..HEADER_BYTES]);
        bytes.extend(count.to_be_bytes());
        (0..count).filter_map(|index| pool.entry(index)).for_each(|entry| bytes.extend(entry));
        bytes.extend(replace_code(&file, |attribute| {
            long_bytes(&self.bytes[Self::code_offset(attribute) - size_of::<u32>()..]).expect(SOUND).1
        }));
        bytes
    }
}
