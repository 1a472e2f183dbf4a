//! Which of the heap's addresses are reserved, and the side tables over them.

use std::io;
use std::ops::Range;

use crate::layout::{HEAP_END, HEAP_START, MB, YOUNG_START};
use crate::memory::{HUGE_PAGE, Reservation};

/// The most that eden grows to.
const MAX_EDEN_BYTES: usize = 256 * MB;
/// Eden lies between the survivor areas, so that it forms one range with either.
pub const EDEN_BASE: usize = YOUNG_START + MAX_EDEN_BYTES;
pub const SURVIVOR_BASES: [usize; 2] = [YOUNG_START, EDEN_BASE + 2 * MAX_EDEN_BYTES];
/// The gap after each space: trimming and copying both overshoot a little.
pub const GAP_BYTES: usize = 2 * HUGE_PAGE;
/// The most that the old and large-object spaces hold between them.
pub const MAX_HEAP_BYTES: usize = YOUNG_START - HEAP_START - GAP_BYTES;

/// The most that eden takes of a heap of `max_bytes`.
pub fn max_eden_bytes(max_bytes: usize) -> usize {
    (max_bytes / 4).min(MAX_EDEN_BYTES)
}

/// The ranges that the spaces may use.
pub struct Addresses {
    ranges: Vec<Range<usize>>,
    /// No large object lies below this.
    pub lowest_large: usize,
}

impl Addresses {
    /// All of them, so that scattered large objects always find room.
    pub fn all() -> Self {
        Self { ranges: std::iter::once(HEAP_START..HEAP_END).collect(), lowest_large: HEAP_START }
    }

    /// Little more than a heap of `max_bytes` needs.
    pub fn few(max_bytes: usize) -> Self {
        let after = |base: usize, bytes: usize| (base + bytes + GAP_BYTES).next_multiple_of(HUGE_PAGE);
        let (old_end, eden_bytes) = (after(HEAP_START, max_bytes), max_eden_bytes(max_bytes));
        let lowest_large = YOUNG_START.saturating_sub(after(0, max_bytes + max_bytes / 2));
        let ranges = vec![
            HEAP_START..old_end,
            lowest_large..after(SURVIVOR_BASES[0], eden_bytes / 4),
            EDEN_BASE..after(EDEN_BASE, eden_bytes),
            SURVIVOR_BASES[1]..after(SURVIVOR_BASES[1], eden_bytes / 4),
        ];
        if old_end <= lowest_large { Self { ranges, lowest_large } } else { Self::all() }
    }

    /// Reserves the table at `base` that has a byte for each `bytes_per_byte` of the heap.
    pub fn reserve(&self, base: usize, bytes_per_byte: usize) -> io::Result<Vec<Reservation>> {
        let place = |address: usize| base + address / bytes_per_byte;
        self.ranges.iter().map(|range| Reservation::at(place(range.start)..place(range.end))).collect()
    }
}
