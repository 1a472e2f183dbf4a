//! For each card of the old space, where the object that covers its first byte begins.

use std::io;
use std::sync::atomic::AtomicU16;
use std::sync::atomic::Ordering::Relaxed;

use super::OBJECT_STARTS;
use super::cards::CARD_BYTES;
use crate::addresses::Addresses;
use crate::layout::{LARGE_OBJECT_BYTES, OBJECT_ALIGNMENT};
use crate::memory::{self, Reservation};

const _: () = assert!(LARGE_OBJECT_BYTES / OBJECT_ALIGNMENT <= u16::MAX as usize);

/// Distances back from the start of each card, in words.
pub struct ObjectStarts {
    _memory: Vec<Reservation>,
}

impl ObjectStarts {
    pub fn new(addresses: &Addresses) -> io::Result<Self> {
        Ok(Self { _memory: addresses.reserve(OBJECT_STARTS, CARD_BYTES / size_of::<u16>())? })
    }

    #[inline]
    fn entry(&self, address: usize) -> &AtomicU16 {
        // SAFETY: the collector asks only about addresses of the heap, and those have their entries.
        unsafe { &*(OBJECT_STARTS as *const AtomicU16).add(address / CARD_BYTES) }
    }

    /// Notes a new object of the old space.
    #[inline]
    pub fn record(&self, address: usize, bytes: usize) {
        let mut card = (address + CARD_BYTES - 1) & !(CARD_BYTES - 1);
        while card < address + bytes {
            self.entry(card).store(((card - address) / OBJECT_ALIGNMENT) as u16, Relaxed);
            card += CARD_BYTES;
        }
    }

    /// The address of the object that covers `card_start`.
    #[inline]
    pub fn covering(&self, card_start: usize) -> usize {
        card_start - usize::from(self.entry(card_start).load(Relaxed)) * OBJECT_ALIGNMENT
    }

    /// Prepares for a walk over a card.
    #[inline]
    pub fn prefetch(&self, card_start: usize) {
        memory::prefetch(self.entry(card_start).as_ptr() as usize);
    }
}
