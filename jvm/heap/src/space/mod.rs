//! The spaces that objects live in, and allocation from them.

pub mod area;
pub mod block;
pub mod large;

use std::io;
use std::ops::Range;

use self::area::Area;
use self::block::Block;
use self::large::LargeSpace;
use crate::addresses::{Addresses, EDEN_BASE, GAP_BYTES, SURVIVOR_BASES};
use crate::layout::{HEAP_END, HEAP_START, KB, YOUNG_START};
use crate::memory::{self, HUGE_PAGE, Reservation};
use crate::object::Object;
use crate::table::cards;
use crate::table::starts::ObjectStarts;

/// Until the first collection, eden takes its memory in batches of small pages: many commands need little of it.
const FIRST_PAGES: Range<usize> = EDEN_BASE..EDEN_BASE + HUGE_PAGE;
const PAGE_BATCH_BYTES: usize = 64 * KB;

pub struct Spaces {
    pub old: Area,
    pub old_starts: ObjectStarts,
    /// Restored objects that `old_starts` has yet to hear of. Many runs end before they collect.
    pub unrecorded: Range<usize>,
    pub large: LargeSpace,
    pub eden: Area,
    /// What the last minor collection kept young.
    pub survivors: Area,
    /// Where the next one will put what it keeps young.
    pub next_survivors: Area,
    lowest_large: usize,
    has_first_pages: bool,
    _memory: (Vec<Reservation>, Reservation),
}

impl Spaces {
    pub fn new(addresses: &Addresses) -> io::Result<Self> {
        let reservations = (addresses.reserve(0, 1)?, cards::reserve()?);
        // The large-object space and the survivor areas often hold little, so they begin with small pages.
        memory::prefer_huge_pages(HEAP_START..YOUNG_START - HUGE_PAGE);
        memory::prefer_huge_pages(SURVIVOR_BASES[0] + HUGE_PAGE..EDEN_BASE);
        memory::prefer_huge_pages(FIRST_PAGES.end..SURVIVOR_BASES[1]);
        memory::prefer_huge_pages(SURVIVOR_BASES[1] + HUGE_PAGE..HEAP_END);
        Ok(Self {
            old: Area::new(HEAP_START),
            old_starts: ObjectStarts::new(addresses)?,
            unrecorded: 0..0,
            large: LargeSpace::new(),
            eden: Area::new(EDEN_BASE),
            survivors: Area::new(SURVIVOR_BASES[0]),
            next_survivors: Area::new(SURVIVOR_BASES[1]),
            lowest_large: addresses.lowest_large,
            has_first_pages: true,
            _memory: reservations,
        })
    }

    pub fn young_bytes(&self) -> usize {
        self.eden.used() + self.survivors.used() + self.large.young_bytes
    }

    pub fn old_bytes(&self) -> usize {
        self.old.used() + self.large.old_bytes
    }

    pub fn used(&self) -> usize {
        self.young_bytes() + self.old_bytes()
    }

    /// One range that covers eden and the survivors, but not the next survivors.
    pub fn evacuated_range(&self) -> Range<usize> {
        self.eden.base.min(self.survivors.base)..self.eden.top.max(self.survivors.top)
    }

    /// How far the old space would reach if the whole nursery were promoted. Keeping the large
    /// objects above this is why a collection cannot fail.
    fn old_reach(&self) -> usize {
        self.old.touched_end().max(self.old.top + self.survivors.used() + self.eden.used()) + GAP_BYTES
    }

    /// The addresses that are left between the old space and the large objects.
    pub fn spare_addresses(&self) -> usize {
        self.large.floor().saturating_sub(self.old_reach())
    }

    /// Takes up to `bytes.end` from eden, or nothing if there is no room for `bytes.start`.
    pub fn allocate_small(&mut self, bytes: Range<usize>) -> Option<Block> {
        let taken = bytes.end.min(self.spare_addresses());
        (taken >= bytes.start).then(|| {
            let block = Block { memory: self.eden.top..self.eden.top + taken, stale_end: self.eden.touched_end() };
            self.eden.top += taken;
            if self.has_first_pages {
                let batch_end = |address: usize| address.next_multiple_of(PAGE_BATCH_BYTES).min(FIRST_PAGES.end);
                memory::populate(batch_end(block.memory.start)..batch_end(block.memory.end));
            }
            block
        })
    }

    /// Takes `bytes`, which are whole pages, from the large-object space.
    pub fn allocate_large(&mut self, bytes: usize) -> Option<Block> {
        self.large.allocate(bytes, self.old_reach().max(self.lowest_large))
    }

    /// Brings `old_starts` up to date.
    pub fn record_restored_objects(&mut self) {
        // SAFETY: they were whole objects when they were restored, and only a collection moves any.
        unsafe { Object::walk(std::mem::take(&mut self.unrecorded)) }
            .for_each(|object| self.old_starts.record(object.address(), object.size()));
    }

    /// Trades eden's small pages for a huge one. Eden is empty.
    pub fn drop_first_pages(&mut self) {
        if std::mem::take(&mut self.has_first_pages) {
            // SAFETY: eden holds nothing.
            unsafe { memory::release(FIRST_PAGES) };
            memory::prefer_huge_pages(FIRST_PAGES);
        }
    }

    /// The old objects, small and large. Some may be dead, but their references are still sound.
    pub fn old_objects(&self) -> impl Iterator<Item = Object> {
        // SAFETY: the old space has no gaps.
        let small = unsafe { Object::walk(self.old.objects()) };
        // SAFETY: a large object that has become old has its header.
        small.chain(self.large.old_objects().iter().map(|pages| unsafe { Object::at(pages.start) }))
    }
}
