//! The library's side of the hook layer: hooks written in Java, and hooked objects seen as raw memory.

mod java_hook;
mod natives;
pub mod raw;

pub use natives::BUILTINS;
