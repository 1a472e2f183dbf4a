//! What a node remembers of objects and classes.
//!
//! The tables hold roots, so only a thread that is in the VM may use them. None is locked across anything that
//! can collect or wait.

mod exports;
mod imports;
mod spaces;

pub use exports::Exports;
pub use imports::{Imports, Route};
pub use spaces::{Digest, Spaces, digest_of};
