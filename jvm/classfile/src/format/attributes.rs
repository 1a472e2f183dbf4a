//! What all attribute lists share (JVMS 4.7): names, repetition and lengths.

use super::checked::Checked;
use super::constants::Constants;
use crate::class::attributes::Attributes;
use crate::class::error::require;
use crate::class::read::{self, Parsed};
use crate::class::{tag, version};
use crate::names::mutf8;

/// What a class, member or record component can have once.
pub const DECLARATION: &[&[u8]] = &[
    b"Signature",
    b"RuntimeVisibleAnnotations",
    b"RuntimeInvisibleAnnotations",
    b"RuntimeVisibleTypeAnnotations",
    b"RuntimeInvisibleTypeAnnotations",
];

/// An attribute that has a meaning in its class's version.
#[derive(Clone, Copy)]
pub struct Attribute<'a> {
    pub name: &'a [u8],
    pub body: &'a [u8],
}

impl<'a> Attribute<'a> {
    /// Reads the body, which `parser` must use up.
    pub fn parse<T>(self, parser: impl FnOnce(&'a [u8]) -> Parsed<'a, T>) -> Checked<T> {
        let (rest, value) = parser(self.body)?;
        require!(rest.is_empty(), "Wrong {} attribute length {}", mutf8::to_string(self.name), self.body.len());
        Ok(value)
    }

    /// Checks a body that is the index of one constant.
    pub fn check_index(self, constants: &Constants<'_>, expected: u8) -> Checked {
        constants.expect(self.parse(read::u2)?, expected, &mutf8::to_string(self.name))
    }

    /// Checks a body that is a list of classes.
    pub fn check_classes(self, constants: &Constants<'_>) -> Checked {
        let purpose = mutf8::to_string(self.name);
        read::rows(self.parse(read::table::<1>)?).try_for_each(|[class]| constants.expect(class, tag::CLASS, &purpose))
    }

    /// Checks the attributes that classes and members alike can have. Others are ignored, as they must be.
    pub fn check_common(self, constants: &Constants<'_>) -> Checked {
        match self.name {
            b"Signature" => self.check_index(constants, tag::UTF8),
            b"Synthetic" | b"Deprecated" => self.parse(|body| Ok((body, ()))),
            _ => Ok(()),
        }
    }
}

/// Passes each meaningful attribute to `check`, having made sure that those named in `unique` do not repeat.
pub fn check_list<'a>(
    constants: &mut Constants<'a>,
    attributes: Attributes<'a>,
    unique: &[&[&[u8]]],
    mut check: impl FnMut(&mut Constants<'a>, Attribute<'a>) -> Checked,
) -> Checked {
    let mut seen = 0u32;
    for (index, body) in attributes.raw() {
        constants.expect(index, tag::UTF8, "attribute name")?;
        let name = constants.pool.utf8(index);
        if !constants.since(version::introducing(name)) {
            continue;
        }
        if let Some(position) = unique.iter().copied().flatten().position(|&known| known == name) {
            require!(seen & 1 << position == 0, "Multiple '{}' attributes", mutf8::to_string(name));
            seen |= 1 << position;
        }
        check(constants, Attribute { name, body })?;
    }
    Ok(())
}
