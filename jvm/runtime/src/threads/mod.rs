//! Threads, safepoints and monitors.

mod blocking;
mod companion;
mod event;
mod handles;
mod lifecycle;
mod lock_stack;
mod monitor;
mod safepoint;
mod system;
mod thread;

pub use companion::Companion;
pub use handles::{Global, HandleMark};
pub(crate) use handles::{STRONG_GLOBALS, WEAK_GLOBALS};
pub use lifecycle::{current_thread, spawn};
pub use safepoint::World;
pub use system::SystemThread;
pub(crate) use system::can_fence_all_threads;
pub use thread::{JniState, Peer, Thread, ThreadStatus};
