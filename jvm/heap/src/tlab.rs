//! A thread's allocation buffer.

use std::cell::Cell;
use std::ops::Range;

use crate::layout::KB;

/// Buffers double from the first size to the last, so that thousands of quiet threads hold little.
const FIRST_BYTES: usize = KB / 2;
/// Small enough that a buffer is still in the first-level cache after being zeroed.
const LAST_BYTES: usize = 16 * KB;
/// A buffer is not given up for an object larger than this: too much of it could be wasted.
pub(crate) const MAX_BUFFERED_OBJECT: usize = LAST_BYTES / 4;

/// Zeroed memory that one thread allocates from by moving `top` towards `end`.
#[derive(Debug, Default)]
#[repr(C)]
pub struct Tlab {
    /// The address of the next object.
    pub top: Cell<usize>,
    /// The end of the buffer.
    pub end: Cell<usize>,
    last_refill: Cell<usize>,
    /// What [`Tlab::allocated_bytes`] will be when the buffer is used up.
    granted: Cell<usize>,
}

impl Tlab {
    /// The address of `bytes` zeroed bytes, if they are left.
    #[inline]
    pub fn try_allocate(&self, bytes: usize) -> Option<usize> {
        let address = self.top.get();
        (address + bytes <= self.end.get()).then(|| {
            self.top.set(address + bytes);
            address
        })
    }

    /// How much its thread has allocated.
    pub fn allocated_bytes(&self) -> usize {
        self.granted.get() - (self.end.get() - self.top.get())
    }

    /// Corrects [`Tlab::allocated_bytes`], which misses what is allocated outside the buffer.
    pub fn set_allocated_bytes(&self, bytes: usize) {
        self.granted.set(bytes + (self.end.get() - self.top.get()));
    }

    /// Empties the buffer, as every collection requires.
    pub fn reset(&self) {
        self.refill(0..0);
    }

    /// Trades buffers with `other`.
    #[inline]
    pub fn swap(&self, other: &Tlab) {
        self.top.swap(&other.top);
        self.end.swap(&other.end);
        self.last_refill.swap(&other.last_refill);
        self.granted.swap(&other.granted);
    }

    pub(crate) fn next_refill_bytes(&self) -> usize {
        (2 * self.last_refill.get()).clamp(FIRST_BYTES, LAST_BYTES)
    }

    pub(crate) fn refill(&self, memory: Range<usize>) {
        self.granted.set(self.allocated_bytes() + memory.len());
        self.top.set(memory.start);
        self.end.set(memory.end);
        self.last_refill.set(memory.len());
    }
}
