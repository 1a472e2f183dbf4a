//! The user's cache: a folder of disposable files, and the checksummed sections that those are made of.

#![forbid(unsafe_code)]

mod folder;
mod section;

pub use folder::{Cache, Draft, Entry, MAX_BYTES};
pub use section::{Section, damaged};
