//! The outline of a class file (JVMS 4.1): one pass that finds where everything is and decodes nothing.

use std::borrow::Cow;

use nom::Parser;
use nom::multi::length_count;

use super::access::{ABSTRACT, INTERFACE, STATIC};
use super::attributes::Attributes;
use super::error::FormatError;
use super::pool::{self, ConstantPool};
use super::read::{Parsed, u2, u4};
use super::version;
use crate::names::known::CLASS_INITIALIZER;

pub(crate) const MAGIC: u32 = 0xcafe_babe;

/// A field or method. `name` and `descriptor` index Utf8 constants.
#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    pub access: u16,
    pub name: u16,
    pub descriptor: u16,
    pub attributes: Attributes<'a>,
}

/// A class file whose parts are all present, though not yet known to make sense.
#[derive(Clone, Debug)]
pub struct ClassFile<'a> {
    pub bytes: &'a [u8],
    pub minor: u16,
    pub major: u16,
    /// Where each constant starts in `bytes`: see [`ConstantPool::new`].
    pub pool_offsets: Cow<'a, [u32]>,
    /// All that follows the constants.
    pub(crate) outline: &'a [u8],
    pub access: u16,
    pub this_class: u16,
    /// 0 if there is none.
    pub super_class: u16,
    pub interfaces: Vec<u16>,
    pub fields: Vec<Member<'a>>,
    pub methods: Vec<Member<'a>>,
    pub attributes: Attributes<'a>,
}

impl<'a> ClassFile<'a> {
    /// Outlines `bytes`, checking only that each part is whole and that nothing follows the last.
    ///
    /// Flags come out as they count: an old interface is abstract, and `<clinit>` is just static (JVMS 4.6).
    pub fn parse(bytes: &'a [u8]) -> Result<ClassFile<'a>, FormatError> {
        let (outline, pool_offsets) = pool::scan(header(bytes)?.0, bytes.len())?;
        Self::from_parts(bytes, pool_offsets.into(), outline)
    }

    /// As [`ClassFile::parse`], once the constants have been found.
    pub(crate) fn from_parts(
        bytes: &'a [u8],
        pool_offsets: Cow<'a, [u32]>,
        outline: &'a [u8],
    ) -> Result<Self, FormatError> {
        let (major, minor) = Self::version(bytes)?;
        let (input, (access, this_class, super_class)) = (u2, u2, u2).parse(outline)?;
        let (input, interfaces) = length_count(u2, u2).parse(input)?;
        let (input, fields) = length_count(u2, member).parse(input)?;
        let (input, mut methods) = length_count(u2, member).parse(input)?;
        let (input, attributes) = Attributes::parse(input)?;
        if !input.is_empty() {
            return Err(FormatError::EXTRA_BYTES);
        }
        let access = if major < version::JAVA_6 && access & INTERFACE != 0 { access | ABSTRACT } else { access };
        let pool = ConstantPool::new(bytes, &pool_offsets);
        for method in &mut methods {
            let may_initialize = major < version::JAVA_7 || method.access & STATIC != 0;
            if may_initialize && pool.get_utf8(method.name) == Some(CLASS_INITIALIZER) {
                method.access = STATIC;
            }
        }
        Ok(ClassFile {
            bytes,
            minor,
            major,
            pool_offsets,
            outline,
            access,
            this_class,
            super_class,
            interfaces,
            fields,
            methods,
            attributes,
        })
    }

    /// The major and minor version alone, which decide whether the rest can be understood.
    pub fn version(bytes: &[u8]) -> Result<(u16, u16), FormatError> {
        Ok(header(bytes)?.1)
    }

    /// The constants.
    #[inline]
    pub fn pool(&self) -> ConstantPool<'_> {
        ConstantPool::new(self.bytes, &self.pool_offsets)
    }

    /// The name of a checked class.
    pub fn name(&self) -> &[u8] {
        self.pool().class_name(self.this_class)
    }

    /// The name of a checked class's superclass.
    pub fn super_name(&self) -> Option<&[u8]> {
        self.pool().get_class_name(self.super_class)
    }
}

fn header(input: &[u8]) -> Parsed<'_, (u16, u16)> {
    let (input, (magic, minor, major)) = (u4, u2, u2).parse(input)?;
    if magic != MAGIC {
        return Err(nom::Err::Failure(FormatError::new(format_args!("Incompatible magic value {magic}"))));
    }
    Ok((input, (major, minor)))
}

fn member(input: &[u8]) -> Parsed<'_, Member<'_>> {
    let (input, (access, name, descriptor, attributes)) = (u2, u2, u2, Attributes::parse).parse(input)?;
    Ok((input, Member { access, name, descriptor, attributes }))
}
