//! Continuations, which virtual threads are made of; see `docs/threads.md`.
//!
//! Each has a stack at an address of its own, with its [`Thread`](super::Thread) on top. Neither ever moves, so
//! frames of any engine, and of Rust, can stay on it. A stack that is parked for long gives up its pages.

mod mount;
mod packed;
mod pool;
mod roots;
mod stack;

pub use mount::Pinned;
pub(crate) use roots::ParkedRoots;
pub(super) use stack::Stack;
