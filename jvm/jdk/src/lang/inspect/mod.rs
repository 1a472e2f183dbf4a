//! Looking at threads from outside: their stacks, their locks, and any deadlock.

mod dump;
mod scene;
mod snapshot;
mod traces;

pub use dump::print_thread_dump;
pub use scene::{Scene, Subject, cpu_time, entered_monitors, synchronizer_owner};
