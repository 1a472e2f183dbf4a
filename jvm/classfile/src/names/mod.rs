//! Names, descriptors and the types that they spell.

pub mod descriptor;
pub mod known;
pub mod legal;
pub mod mutf8;
pub mod types;
