//! Packs: many class files in one piece of memory, arranged so that a run touches little of it.
//!
//! Classes share their equal constants, and what the last run did not use lies apart. Nothing is lost:
//! [`PackedClass::to_bytes`] gives the class file back. A pack has these parts, and suits only the build that wrote it:
//!
//! | part | holds |
//! | --- | --- |
//! | index | the number of classes; then, in order of keys, the start of each key and where its record is |
//! | records | a class's magic and version, where its constants are, the rest of its file, and its [`Notes`] |
//! | hot pieces | constants and `Code` bodies |
//! | cold pieces | the code of methods that did not run, and text that only they or a debugger need |
//!
//! In a record, a `Code` attribute holds only where its body is. Offsets count from the start of the record, so that
//! a [`ConstantPool`](crate::ConstantPool) reads a packed class as it reads any other.

mod cold;
mod read;
mod write;

pub use read::{Pack, PackedClass};
pub use write::write_pack;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use crate::class::file::ClassFile;

/// The magic number and the version.
const HEADER_BYTES: usize = 8;

/// Stands for the content of a class file: equal keys mean equal files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClassKey([u8; 16]);

impl ClassKey {
    /// The key of the class file that `bytes` determine. `way` tells apart the ways in which they may do so.
    pub fn new(way: u64, bytes: &[u8]) -> Self {
        Self(xxh3_128_with_seed(bytes, way).to_ne_bytes())
    }

    fn prefix(self) -> u32 {
        u128::from_ne_bytes(self.0) as u32
    }
}

/// What became of a method in a run.
pub mod usage {
    /// It was never called.
    pub const UNUSED: u8 = 0;
    /// It was called.
    pub const RAN: u8 = 1;
    /// It was compiled.
    pub const COMPILED: u8 = 2;
    /// Only an interpreter may run it.
    pub const CHECKED: u8 = 3;
}

/// What runs have learnt of a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Notes<'a> {
    pub key: ClassKey,
    /// By method, its [`usage`].
    pub usage: &'a [u8],
    /// What [`verify_noting`](crate::verify_noting) gave; empty if it was not verified.
    pub facts: &'a [u8],
    /// How many packs have had it since a run last loaded it.
    pub idle_packs: u8,
}

/// Appends `bytes` after their four-byte length.
fn append_counted(out: &mut Vec<u8>, bytes: &[u8]) {
    out.extend((bytes.len() as u32).to_be_bytes());
    out.extend(bytes);
}

/// What follows the constants of `file`, with the body of each `Code` attribute replaced.
fn replace_code<'a, Body: AsRef<[u8]>>(file: &ClassFile<'a>, mut replace: impl FnMut(&'a [u8]) -> Body) -> Vec<u8> {
    let (mut rest, mut replaced) = (file.outline, Vec::new());
    for body in file.methods.iter().filter_map(|method| method.attributes.find(file.pool(), b"Code")) {
        let start = body.as_ptr().addr() - rest.as_ptr().addr();
        replaced.extend(&rest[..start - size_of::<u32>()]);
        append_counted(&mut replaced, replace(body).as_ref());
        rest = &rest[start + body.len()..];
    }
    replaced.extend(rest);
    replaced
}
