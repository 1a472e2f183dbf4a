//! Changing the methods of a class, while jumps, handlers and stack maps keep to their instructions.

mod edits;
mod frames;
mod method;

use std::ops::Range;

use fastrand::Rng;
use jvm_classfile::{ClassFile, Code, check_format, version};

pub use self::edits::edit;
pub use self::method::Method;
use crate::library::with_version;

/// A class that has passed the format check.
pub struct Class<'a> {
    pub file: ClassFile<'a>,
    /// For each method that has code, its position among the methods and where its `Code` body lies.
    pub bodies: Vec<(usize, Range<usize>)>,
}

impl<'a> Class<'a> {
    /// `None` if it is ill formed.
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let file = ClassFile::parse(bytes).ok().filter(|file| check_format(file).is_ok())?;
        let bodies = file.methods.iter().enumerate().filter_map(|(position, method)| {
            let body = method.attributes.find(file.pool(), b"Code")?;
            let start = body.as_ptr().addr() - bytes.as_ptr().addr();
            Some((position, start..start + body.len()))
        });
        Some(Self { bodies: bodies.collect(), file })
    }

    /// The method whose body lies there; `None` if it cannot be taken apart.
    pub fn method(&self, body: &Range<usize>) -> Option<Method> {
        Method::read(self.file.pool(), Code::parse(&self.file.bytes[body.clone()]).ok()?)
    }

    /// The class file with other bodies, which are in order.
    pub fn with_bodies(&self, replacements: impl IntoIterator<Item = (Range<usize>, Vec<u8>)>) -> Vec<u8> {
        let (mut bytes, mut copied) = (Vec::new(), 0);
        for (old, new) in replacements {
            bytes.extend_from_slice(&self.file.bytes[copied..old.start - size_of::<u32>()]);
            bytes.extend((new.len() as u32).to_be_bytes());
            bytes.extend_from_slice(&new);
            copied = old.end;
        }
        bytes.extend_from_slice(&self.file.bytes[copied..]);
        bytes
    }

    /// The class with one method changed, or now and then with a version that the other verifier takes.
    pub fn mutant(&self, random: &mut Rng) -> Option<Vec<u8>> {
        if random.u8(..32) == 0 {
            return Some(with_version(self.file.bytes, random.u16(version::JAVA_1_4..=version::JAVA_8)));
        }
        let (_, body) = random.choice(&self.bodies)?;
        let mut method = self.method(body)?;
        edit(&mut method, self.file.pool(), random);
        Some(self.with_bodies([(body.clone(), method.write(self.file.pool(), None)?)]))
    }
}
