//! For each card of the old space, where the object that covers its first byte begins.

use std::io;

use super::cards::CARD_BYTES;
use crate::layout::{CARD_SHIFT, HEAP_END, LARGE_OBJECT_BYTES, OBJECT_ALIGNMENT};
use crate::memory::Reservation;

const CARD_COUNT: usize = HEAP_END >> CARD_SHIFT;
const _: () = assert!(LARGE_OBJECT_BYTES / OBJECT_ALIGNMENT <= u16::MAX as usize);

/// Distances back from the start of each card, in words.
pub struct ObjectStarts(Reservation);

impl ObjectStarts {
    pub fn new() -> io::Result<Self> {
        Reservation::anywhere(CARD_COUNT * size_of::<u16>()).map(Self)
    }

    #[inline]
    fn entry(&self, address: usize) -> *mut u16 {
        (self.0.start() as *mut u16).wrapping_add((address >> CARD_SHIFT) % CARD_COUNT)
    }

    /// Notes a new object of the old space.
    #[inline]
    pub fn record(&mut self, address: usize, bytes: usize) {
        let mut card = (address + CARD_BYTES - 1) & !(CARD_BYTES - 1);
        while card < address + bytes {
            // SAFETY: every entry is within the reservation.
            unsafe { self.entry(card).write(((card - address) / OBJECT_ALIGNMENT) as u16) };
            card += CARD_BYTES;
        }
    }

    /// The address of the object that covers `card_start`.
    #[inline]
    pub fn covering(&self, card_start: usize) -> usize {
        // SAFETY: every entry is within the reservation.
        card_start - usize::from(unsafe { self.entry(card_start).read() }) * OBJECT_ALIGNMENT
    }
}
