//! A list of attributes (JVMS 4.7), searched when somebody asks.

use super::pool::ConstantPool;
use super::read::{self, Parsed};
use super::version;

/// The attributes of a class, member, record component or `Code` attribute.
#[derive(Clone, Copy, Debug)]
pub struct Attributes<'a>(&'a [u8]);

impl<'a> Attributes<'a> {
    /// The list that starts `bytes` with its count. Whatever follows the list is ignored.
    #[inline]
    pub fn from_bytes(bytes: &'a [u8]) -> Attributes<'a> {
        Attributes(bytes)
    }

    /// The list's bytes, from its count on.
    #[inline]
    pub fn as_bytes(self) -> &'a [u8] {
        self.0
    }

    /// The body of the first attribute called `name`, unless the class is too old for that name to mean anything.
    #[inline]
    pub fn find(self, pool: ConstantPool<'_>, name: &[u8]) -> Option<&'a [u8]> {
        self.find_all(pool, name).next().filter(|_| pool.major_version() >= version::introducing(name))
    }

    /// The body of every attribute called `name`.
    #[inline]
    pub(crate) fn find_all(self, pool: ConstantPool<'_>, name: &[u8]) -> impl Iterator<Item = &'a [u8]> {
        self.raw().filter(move |&(index, _)| pool.get_utf8(index) == Some(name)).map(|(_, body)| body)
    }

    /// Each attribute's name and body.
    #[inline]
    pub fn iter<'p>(self, pool: ConstantPool<'p>) -> impl Iterator<Item = (&'p [u8], &'a [u8])> {
        self.raw().map(move |(name, body)| (pool.utf8(name), body))
    }

    /// Each attribute's name index and body.
    #[inline]
    pub(crate) fn raw(self) -> impl Iterator<Item = (u16, &'a [u8])> {
        read::counted(self.0, attribute)
    }

    /// Measures the list that starts `input`.
    #[inline]
    pub(crate) fn parse(input: &'a [u8]) -> Parsed<'a, Attributes<'a>> {
        let (mut rest, count) = read::u2(input)?;
        for _ in 0..count {
            (rest, _) = attribute(rest)?;
        }
        Ok((rest, Attributes(&input[..input.len() - rest.len()])))
    }
}

#[inline]
fn attribute(input: &[u8]) -> Parsed<'_, (u16, &[u8])> {
    let (input, name) = read::u2(input)?;
    let (input, body) = read::long_bytes(input)?;
    Ok((input, (name, body)))
}
