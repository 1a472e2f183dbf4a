//! What a space hands out.

use std::ops::Range;

use crate::memory;

/// Newly allocated memory, which its thread zeroes after letting go of the heap's lock.
pub struct Block {
    pub(super) memory: Range<usize>,
    /// From here on it is zero already.
    pub(super) stale_end: usize,
}

impl Block {
    pub fn zeroed(self) -> Range<usize> {
        // SAFETY: the memory was just allocated.
        unsafe { memory::fill(self.memory.start..self.stale_end.min(self.memory.end), 0) };
        self.memory
    }
}
