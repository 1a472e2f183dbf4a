//! The structure of a class file (JVMS 4), as views of its bytes.

pub mod access;
pub mod attribute;
pub mod attributes;
pub mod code;
pub mod error;
pub mod file;
pub mod pool;
pub mod read;
pub mod reference_kind;
pub mod stack_map;
pub mod tag;
pub mod version;
