//! Threads, safepoints, monitors and continuations.

mod blocking;
mod companion;
mod continuation;
mod event;
mod handles;
mod lifecycle;
mod monitor;
mod nesting;
mod safepoint;
mod status;
mod system;
mod thread;

pub(crate) use continuation::ParkedRoots;
pub use continuation::Pinned;
pub use handles::{Global, HandleMark};
pub(crate) use handles::{STRONG_GLOBALS, WEAK_GLOBALS};
pub use lifecycle::{Unstarted, current_thread, spawn};
pub use safepoint::World;
pub use status::ThreadStatus;
pub use system::SystemThread;
pub(crate) use system::can_fence_all_threads;
pub use thread::{Companion, JniState, Peer, Thread};
