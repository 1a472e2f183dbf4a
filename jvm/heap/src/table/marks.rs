//! The mark bitmap, with one bit for each word of the heap; it is blank between collections.
//!
//! Every word of a live object that can move is marked, so its new address is that of its block of 64
//! words plus a count of bits. Objects need no room for a forwarding address, and move in one pass.

use std::io;
use std::ops::Range;

use crate::layout::{HEAP_END, OBJECT_ALIGNMENT};
use crate::memory::Reservation;
use crate::object::Ref;

const BLOCK_WORDS: usize = u64::BITS as usize;
const BLOCK_BYTES: usize = BLOCK_WORDS * OBJECT_ALIGNMENT;
const BLOCK_COUNT: usize = HEAP_END / BLOCK_BYTES;

pub struct Marks {
    bits: Reservation,
    /// For each block, where its first marked word goes.
    destinations: Reservation,
}

/// The block of a word, and its bit there.
#[inline]
fn locate(word: Ref) -> (usize, usize) {
    (word.0 as usize / BLOCK_WORDS, word.0 as usize % BLOCK_WORDS)
}

fn blocks(range: &Range<usize>) -> Range<usize> {
    range.start / BLOCK_BYTES..range.end.div_ceil(BLOCK_BYTES)
}

impl Marks {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            bits: Reservation::anywhere(BLOCK_COUNT * size_of::<u64>())?,
            destinations: Reservation::anywhere(BLOCK_COUNT * size_of::<Ref>())?,
        })
    }

    #[inline]
    fn tables(&self) -> (&[u64; BLOCK_COUNT], &[Ref; BLOCK_COUNT]) {
        // SAFETY: the reservations are ours, and of these sizes.
        unsafe { (&*(self.bits.start() as *const _), &*(self.destinations.start() as *const _)) }
    }

    #[inline]
    fn tables_mut(&mut self) -> (&mut [u64; BLOCK_COUNT], &mut [Ref; BLOCK_COUNT]) {
        // SAFETY: the reservations are ours, and of these sizes.
        unsafe { (&mut *(self.bits.start() as *mut _), &mut *(self.destinations.start() as *mut _)) }
    }

    #[inline]
    pub fn is_marked(&self, object: Ref) -> bool {
        let (block, bit) = locate(object);
        self.tables().0[block] >> bit & 1 != 0
    }

    /// Marks an object's first word. True if it was unmarked.
    #[inline]
    pub fn mark(&mut self, object: Ref) -> bool {
        let (block, bit) = locate(object);
        let bits = &mut self.tables_mut().0[block];
        let was_unmarked = *bits >> bit & 1 == 0;
        *bits |= 1 << bit;
        was_unmarked
    }

    /// Unmarks an object's first word. True if it was marked.
    pub fn unmark(&mut self, object: Ref) -> bool {
        let was_marked = self.is_marked(object);
        if was_marked {
            let (block, bit) = locate(object);
            self.tables_mut().0[block] &= !(1 << bit);
        }
        was_marked
    }

    /// Marks all the words of an object.
    #[inline]
    pub fn mark_extent(&mut self, object: Ref, bytes: usize) {
        let (mut block, mut bit) = locate(object);
        let mut words = bytes / OBJECT_ALIGNMENT;
        let bits = self.tables_mut().0;
        while bit + words > BLOCK_WORDS {
            bits[block] |= u64::MAX << bit;
            words -= BLOCK_WORDS - bit;
            (block, bit) = (block + 1, 0);
        }
        bits[block] |= u64::MAX >> (BLOCK_WORDS - words) << bit;
    }

    /// The first address in `range` whose mark is as given, or else its end.
    #[inline]
    pub fn find(&self, range: Range<usize>, marked: bool) -> usize {
        let inversion = if marked { 0 } else { u64::MAX };
        let mut candidates = u64::MAX << locate(Ref::from_address(range.start)).1;
        for block in blocks(&range) {
            let found = (self.tables().0[block] ^ inversion) & candidates;
            if found != 0 {
                return range.end.min(block * BLOCK_BYTES + found.trailing_zeros() as usize * OBJECT_ALIGNMENT);
            }
            candidates = u64::MAX;
        }
        range.end
    }

    /// Plans to pack the marked words of `range` at `destination`, and returns where they will end.
    pub fn plan(&mut self, range: &Range<usize>, destination: usize) -> usize {
        let (bits, destinations) = self.tables_mut();
        let mut next = Ref::from_address(destination);
        for block in blocks(range) {
            destinations[block] = next;
            next.0 += bits[block].count_ones();
        }
        next.address()
    }

    /// Where the plan puts a marked object.
    #[inline]
    pub fn destination(&self, object: Ref) -> Ref {
        let (block, bit) = locate(object);
        let (bits, destinations) = self.tables();
        Ref(destinations[block].0 + (bits[block] & ((1 << bit) - 1)).count_ones())
    }

    /// Forgets all marks and plans, and gives their memory back.
    pub fn clear(&mut self) {
        self.bits.discard(0..BLOCK_COUNT * size_of::<u64>());
        self.destinations.discard(0..BLOCK_COUNT * size_of::<Ref>());
    }
}
