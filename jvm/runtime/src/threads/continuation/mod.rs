//! Continuations, which virtual threads are made of; see `docs/threads.md`.
//!
//! A continuation runs on a stack with a [`Thread`](super::Thread) on top. If it yields with only compiled frames,
//! those are copied out, and both serve the next. Otherwise it keeps them, and as they never move, frames of any
//! engine, and of Rust, can stay there. A stack that is kept for long gives up its pages.

mod entry;
mod monitors;
mod mount;
mod packed;
mod pinning;
mod pool;
mod record;
mod records;
mod roots;
mod stack;

pub use pinning::Pinned;
pub(super) use record::{Locked, Record};
pub(crate) use roots::ParkedRoots;
pub(super) use stack::Stack;
