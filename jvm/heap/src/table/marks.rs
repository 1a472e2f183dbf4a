//! The mark bitmap, with one bit for each word of the heap; it is blank between collections.
//!
//! Every word of a live object that can move is marked, so its new address is that of its block of 64
//! words plus a count of bits. Objects need no room for a forwarding address, and move in one pass.

use std::io;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::{DESTINATIONS, MARK_BITS};
use crate::addresses::Addresses;
use crate::layout::{HEAP_START, MB, OBJECT_ALIGNMENT};
use crate::memory::{self, Reservation};
use crate::object::{Ref, Slot};

const BLOCK_WORDS: usize = u64::BITS as usize;
const BLOCK_BYTES: usize = BLOCK_WORDS * OBJECT_ALIGNMENT;
/// The part of the old space that is large enough for its tables to be worth huge pages.
const DENSE: Range<usize> = HEAP_START + 256 * MB..HEAP_START + 16 * 1024 * MB;

pub struct Marks {
    memory: Vec<Reservation>,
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
    pub fn new(addresses: &Addresses) -> io::Result<Self> {
        let mut memory = Vec::new();
        for (base, entry_bytes) in [(MARK_BITS, size_of::<u64>()), (DESTINATIONS, size_of::<Ref>())] {
            let bytes_per_byte = BLOCK_BYTES / entry_bytes;
            memory.extend(addresses.reserve(base, bytes_per_byte)?);
            memory::prefer_huge_pages(base + DENSE.start / bytes_per_byte..base + DENSE.end / bytes_per_byte);
        }
        Ok(Self { memory })
    }

    #[inline]
    fn bits(&self, block: usize) -> &AtomicU64 {
        // SAFETY: the collector asks only about blocks of the heap, and those have their entries.
        unsafe { &*(MARK_BITS as *const AtomicU64).add(block) }
    }

    /// Holds where the first marked word of a block goes.
    #[inline]
    fn first_destination(&self, block: usize) -> &Slot {
        // SAFETY: as for `bits`.
        unsafe { &*(DESTINATIONS as *const Slot).add(block) }
    }

    #[inline]
    pub fn is_marked(&self, object: Ref) -> bool {
        let (block, bit) = locate(object);
        self.bits(block).load(Relaxed) >> bit & 1 != 0
    }

    /// Prepares for marking an object.
    #[inline]
    pub fn prefetch(&self, object: Ref) {
        memory::prefetch(self.bits(locate(object).0).as_ptr() as usize);
    }

    /// Marks the first `bytes` of an object, unless it is marked. True if it was not. If `is_shared`, other
    /// threads may be marking too, and only one of them gets that answer.
    #[inline(always)]
    pub fn mark(&self, object: Ref, bytes: usize, is_shared: bool) -> bool {
        let add = |block: usize, bit: usize, words: usize| {
            let (bits, added) = (self.bits(block), u64::MAX >> (BLOCK_WORDS - words.min(BLOCK_WORDS)) << bit);
            if is_shared {
                return bits.fetch_or(added, Relaxed);
            }
            let before = bits.load(Relaxed);
            bits.store(before | added, Relaxed);
            before
        };
        let ((block, bit), words) = (locate(object), bytes / OBJECT_ALIGNMENT);
        if add(block, bit, words) >> bit & 1 != 0 {
            return false;
        }
        let mut done = BLOCK_WORDS - bit;
        while done < words {
            add(block + (bit + done) / BLOCK_WORDS, 0, words - done);
            done += BLOCK_WORDS;
        }
        true
    }

    /// Unmarks an object's first word. True if it was marked.
    pub fn unmark(&mut self, object: Ref) -> bool {
        let (block, bit) = locate(object);
        self.is_marked(object) && self.bits(block).fetch_and(!(1 << bit), Relaxed) != 0
    }

    /// The first address in `range` whose mark is as given, or else its end.
    #[inline]
    pub fn find(&self, range: Range<usize>, marked: bool) -> usize {
        let inversion = if marked { 0 } else { u64::MAX };
        let mut candidates = u64::MAX << locate(Ref::from_address(range.start)).1;
        for block in blocks(&range) {
            let found = (self.bits(block).load(Relaxed) ^ inversion) & candidates;
            if found != 0 {
                return range.end.min(block * BLOCK_BYTES + found.trailing_zeros() as usize * OBJECT_ALIGNMENT);
            }
            candidates = u64::MAX;
        }
        range.end
    }

    /// The runs of marked words in `range`.
    #[inline]
    pub fn runs(&self, mut range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || {
            let start = self.find(range.clone(), true);
            range.start = self.find(start..range.end, false);
            (start < range.end).then_some(start..range.start)
        })
    }

    /// Plans to pack the marked words of `range` at `destination`, and returns where they will end.
    pub fn plan(&mut self, range: &Range<usize>, destination: usize) -> usize {
        let mut next = Ref::from_address(destination);
        for block in blocks(range) {
            next.store(self.first_destination(block));
            next.0 += self.bits(block).load(Relaxed).count_ones();
        }
        next.address()
    }

    /// Where the plan puts the first marked word from `object` on.
    #[inline]
    pub fn destination(&self, object: Ref) -> Ref {
        let (block, bit) = locate(object);
        let marked_before = self.bits(block).load(Relaxed) & ((1 << bit) - 1);
        Ref(Ref::load(self.first_destination(block)).0 + marked_before.count_ones())
    }

    /// Forgets all marks and plans, and gives their memory back.
    pub fn clear(&mut self) {
        self.memory.iter_mut().for_each(|part| part.discard(0));
    }
}
