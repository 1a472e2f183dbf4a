//! The card table. A slot outside the nursery that refers to a young object lies in a dirty card.

use std::io;
use std::ops::Range;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use crate::layout::{CARD_DIRTY, CARD_SHIFT, CARD_TABLE, HEAP_END};
use crate::memory::Reservation;

pub(crate) const CARD_BYTES: usize = 1 << CARD_SHIFT;
const CARD_COUNT: usize = HEAP_END >> CARD_SHIFT;
const CARD_CLEAN: u8 = 0;
/// Memory below 2 GB that the collector may use: the cards of the table itself, which holds no slot.
pub(crate) const SPARE_PAGE: usize = CARD_TABLE + (CARD_TABLE >> CARD_SHIFT);

#[inline]
fn table() -> &'static [AtomicU8; CARD_COUNT] {
    // SAFETY: the table is mapped while there is a heap, and only a heap has slots to mark.
    unsafe { &*(CARD_TABLE as *const [AtomicU8; CARD_COUNT]) }
}

/// The cards that overlap `range`.
#[inline]
fn indices(range: Range<usize>) -> Range<usize> {
    range.start >> CARD_SHIFT..range.end.div_ceil(CARD_BYTES)
}

/// The write barrier: records that a reference was stored in the heap at `slot_address`.
#[inline]
pub fn mark_card(slot_address: usize) {
    table()[slot_address >> CARD_SHIFT].store(CARD_DIRTY, Relaxed);
}

/// The write barrier for a run of slots.
#[inline]
pub fn mark_cards(address: usize, bytes: usize) {
    table()[indices(address..address + bytes)].iter().for_each(|card| card.store(CARD_DIRTY, Relaxed));
}

pub(crate) fn reserve() -> io::Result<Reservation> {
    Reservation::at(CARD_TABLE..CARD_TABLE + CARD_COUNT)
}

pub(crate) fn is_dirty(address: usize) -> bool {
    table()[address >> CARD_SHIFT].load(Relaxed) != CARD_CLEAN
}

#[inline]
pub(crate) fn clean(address: usize) {
    table()[address >> CARD_SHIFT].store(CARD_CLEAN, Relaxed);
}

/// Cuts `range`, which starts at a card, into parts that are short enough for one task.
pub(crate) fn windows(range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    const WINDOW_BYTES: usize = 512 * CARD_BYTES;
    range.clone().step_by(WINDOW_BYTES).map(move |start| start..range.end.min(start + WINDOW_BYTES))
}

/// Cleans the cards of `range`, leaving untouched pages of the table untouched.
pub(crate) fn clean_all(range: Range<usize>) {
    for_each_dirty(range, |card| clean(card.start));
}

/// Visits the addresses under each dirty card of `range`, which starts at a card. The world is stopped.
#[inline]
pub(crate) fn for_each_dirty(range: Range<usize>, mut visit: impl FnMut(Range<usize>)) {
    const GROUP: usize = 128;
    let cards = indices(range.clone());
    for first in (cards.start / GROUP * GROUP..cards.end).step_by(GROUP) {
        // SAFETY: the group is within the table, and no other thread writes the cards of `range`, which alone
        // are used. Atomic loads would not be vectorised.
        let words = unsafe { table()[first..].as_ptr().cast::<[u64; GROUP / 8]>().read() };
        if words.iter().fold(0, |any, word| any | word) == 0 {
            continue;
        }
        for (i, mut word) in words.into_iter().enumerate() {
            while word != 0 {
                // A dirty card has exactly one bit set.
                let card = first + i * 8 + word.trailing_zeros() as usize / 8;
                word &= word - 1;
                if cards.contains(&card) {
                    visit(card << CARD_SHIFT..range.end.min((card + 1) << CARD_SHIFT));
                }
            }
        }
    }
}
