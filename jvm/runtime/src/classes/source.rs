//! What a class is defined from, and what of that it keeps.

use std::borrow::Cow;

use jvm_classfile::{ClassFile, ClassKey, FormatError, PackedClass};

use crate::meta::{Addr, ClassBytes, Owner, address_of};

/// A class file, in one of its forms.
pub enum ClassSource<'a> {
    /// Its bytes; with its key, if a pack may take it.
    Bytes(Cow<'a, [u8]>, Option<ClassKey>),
    /// It is in one of the mapped [packs](crate::packs), and so has been checked.
    Packed(PackedClass<'static>),
}

impl<'a> From<&'a [u8]> for ClassSource<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self::Bytes(bytes.into(), None)
    }
}

impl ClassSource<'_> {
    /// The class file.
    pub fn to_bytes(&self) -> Cow<'_, [u8]> {
        match self {
            Self::Bytes(bytes, _) => Cow::Borrowed(bytes),
            Self::Packed(packed) => packed.to_bytes().into(),
        }
    }

    pub(super) fn length(&self) -> usize {
        match self {
            Self::Bytes(bytes, _) => bytes.len(),
            Self::Packed(packed) => packed.file_length,
        }
    }

    pub(super) fn version(&self) -> Result<(u16, u16), FormatError> {
        ClassFile::version(match self {
            Self::Bytes(bytes, _) => bytes,
            Self::Packed(packed) => packed.bytes,
        })
    }

    pub(super) fn parse(&self) -> Result<ClassFile<'_>, FormatError> {
        match self {
            Self::Bytes(bytes, _) => ClassFile::parse(bytes),
            Self::Packed(packed) => Ok(packed.parse()),
        }
    }

    pub(super) fn packed(&self) -> Option<&PackedClass<'static>> {
        if let Self::Packed(packed) = self { Some(packed) } else { None }
    }

    /// Makes `file`, which [`ClassSource::parse`] gave, metadata. A packed class stays where it is.
    pub(super) fn keep(&self, file: &ClassFile<'_>, owner: &Owner) -> ClassBytes {
        let (bytes, pool_offsets, key) = match self {
            Self::Bytes(_, key) => {
                (owner.copy(file.bytes), owner.copy(&file.pool_offsets), key.map(|key| Addr::of(owner.keep(key))))
            }
            Self::Packed(packed) => (packed.bytes, packed.pool_offsets, None),
        };
        let attributes =
            address_of(bytes) + (file.attributes.as_bytes().as_ptr().addr() - file.bytes.as_ptr().addr()) as u32;
        ClassBytes {
            bytes,
            pool_offsets,
            attributes,
            key,
            this_class: file.this_class,
            is_packed: self.packed().is_some(),
        }
    }
}
