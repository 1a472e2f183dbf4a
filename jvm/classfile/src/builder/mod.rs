//! A small writer of class files, for the classes that the VM spins and the bytecode that tests need.
//!
//! It writes no stack maps, so code that branches either goes unverified or has a version before Java 7.
//!
//! ```
//! use jvm_classfile::builder::{ClassBuilder, CodeBuilder};
//! use jvm_classfile::{ClassFile, Kind, access, known, opcode};
//!
//! let mut class = ClassBuilder::new(access::PUBLIC, b"Twice", known::OBJECT);
//! let mut code = CodeBuilder::new();
//! code.load(Kind::Int, 0).push_int(2).op(opcode::IMUL).return_value(Some(Kind::Int));
//! class.method(access::STATIC, b"twice", b"(I)I", &code.finish(2, 1)?);
//! assert_eq!(ClassFile::parse(&class.finish()?)?.name(), b"Twice");
//! # Ok::<(), jvm_classfile::FormatError>(())
//! ```

mod class;
mod code;
mod pool;

pub use class::ClassBuilder;
pub use code::{CodeBuilder, Label};
pub use pool::PoolBuilder;

/// The bytes of consecutive two-byte numbers.
fn encode(numbers: &[u16]) -> impl Iterator<Item = u8> {
    numbers.iter().flat_map(|number| number.to_be_bytes())
}
