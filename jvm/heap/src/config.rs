//! How to make a heap.

use crate::layout::MB;

/// The settings of a heap.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// The most that objects may take (`-Xmx`). More than the address range holds, 29 GB, means that much.
    pub max_bytes: usize,
    /// The old generation grows to this size without a full collection (`-Xms`).
    pub initial_bytes: usize,
    /// The size of eden and the survivor areas together (`-Xmn`). With zero, they size themselves.
    pub young_bytes: usize,
    /// The most threads that share a collection. With zero, as many as there are processors.
    pub max_threads: usize,
    /// A collection has one thread for each so much of the heap in use.
    pub bytes_per_thread: usize,
    /// Whether to reserve only the addresses that `max_bytes` needs, because the process may have few.
    pub saves_addresses: bool,
    /// Whether to check the heap at each collection, and to poison the nursery after it.
    pub verify: bool,
}

impl Config {
    /// The defaults for a heap of at most `max_bytes`.
    pub fn new(max_bytes: usize) -> Self {
        Self {
            max_bytes,
            initial_bytes: 0,
            young_bytes: 0,
            max_threads: 0,
            bytes_per_thread: 32 * MB,
            saves_addresses: false,
            verify: false,
        }
    }
}
