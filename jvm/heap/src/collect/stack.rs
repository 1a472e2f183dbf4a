//! The memory in which a minor collection keeps the slots that it has yet to update.

use std::io;

use crate::layout::MB;
use crate::memory::Reservation;
use crate::object::Slot;

/// The part of the stack that keeps its memory between collections.
const STACK_KEPT_BYTES: usize = MB / 4;

/// The memory of a stack of slots.
pub struct SlotStack(Reservation);

impl SlotStack {
    /// Room for every slot of a nursery that holds `bytes`, and for a batch of roots or cards.
    pub fn new(bytes: usize) -> io::Result<Self> {
        Reservation::anywhere(bytes / size_of::<Slot>() * size_of::<&Slot>() + STACK_KEPT_BYTES).map(Self)
    }

    pub fn base(&mut self) -> *mut *const Slot {
        self.0.start() as _
    }

    pub fn trim(&mut self) {
        self.0.discard(STACK_KEPT_BYTES);
    }
}
