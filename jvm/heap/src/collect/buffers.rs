//! Where the members of a crew copy to in a minor collection: each fills buffers of its own.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::layout::{HEADER_BYTES, KB};
use crate::shape::{PERMANENT_OWNER, Shape, ShapeKind};
use crate::table::cards;
use crate::table::starts::ObjectStarts;

const BUFFER_BYTES: usize = 32 * KB;
/// A larger object gets room of its own, so that little of a buffer is wasted.
const MAX_BUFFERED_OBJECT: usize = BUFFER_BYTES / 64;

/// The most that `members` waste in copying `bytes`.
pub fn most_waste(bytes: usize, members: usize) -> usize {
    2 * (bytes / (BUFFER_BYTES / MAX_BUFFERED_OBJECT) + members * BUFFER_BYTES)
}

/// The free end of an area.
pub struct Supply {
    top: AtomicUsize,
    end: usize,
}

impl Supply {
    pub fn new(free: Range<usize>) -> Self {
        Self { top: AtomicUsize::new(free.start), end: free.end }
    }

    pub fn top(&self) -> usize {
        self.top.load(Relaxed)
    }

    /// Room for an object that `buffer` cannot hold. It may replace the buffer, and gives `retire` what was left.
    pub fn take(&self, bytes: usize, buffer: &mut Range<usize>, retire: impl FnOnce(Range<usize>)) -> Option<usize> {
        let taken = if bytes > MAX_BUFFERED_OBJECT { bytes } else { BUFFER_BYTES };
        let start =
            self.top.try_update(Relaxed, Relaxed, |top| Some(top + taken).filter(|&top| top <= self.end)).ok()?;
        if bytes <= MAX_BUFFERED_OBJECT {
            retire(std::mem::replace(buffer, start + bytes..start + taken));
        }
        Some(start)
    }
}

/// Fills gaps in the old space with objects that are a bare header.
#[derive(Clone, Copy)]
pub struct Filler {
    header: u64,
}

impl Filler {
    /// No helper is running.
    pub fn new() -> Self {
        let shape = Shape::instance(HEADER_BYTES as u32, &[], ShapeKind::Instance, 0, PERMANENT_OWNER);
        // SAFETY: the place is mapped, aligned, and used for nothing else.
        unsafe { (cards::SPARE_PAGE as *mut Shape).write(shape) };
        Self { header: cards::SPARE_PAGE as u64 }
    }

    /// `gap` is the rest of a buffer.
    pub fn fill(self, gap: Range<usize>, starts: &ObjectStarts) {
        for address in gap.step_by(HEADER_BYTES) {
            // SAFETY: the buffer is the caller's.
            unsafe { (address as *mut u64).write(self.header) };
            starts.record(address, HEADER_BYTES);
        }
    }
}
