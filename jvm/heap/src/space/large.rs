//! Objects that never move. Each has whole pages, and the space grows downwards, towards the old space.
//!
//! A large object is young at first, so that a minor collection can free it.

use std::collections::BTreeMap;
use std::ops::Range;

use super::block::Block;
use crate::layout::YOUNG_START;
use crate::memory::{self, HUGE_PAGE, PAGE};
use crate::object::Object;
use crate::shape::ShapeKind;
use crate::table::cards;

/// A large object is old once it has survived this many minor collections.
const TENURED_AGE: u32 = 3;

pub fn is_young(large_object: Object) -> bool {
    large_object.age() < TENURED_AGE
}

/// Disjoint ranges of pages, from start to end; neighbours are joined.
#[derive(Default)]
struct FreePages {
    ranges: BTreeMap<usize, usize>,
    bytes: usize,
}

impl FreePages {
    fn insert(&mut self, pages: Range<usize>) {
        self.bytes += pages.len();
        let end = self.ranges.remove(&pages.end).unwrap_or(pages.end);
        let before = self.ranges.range(..pages.start).next_back().filter(|&(_, &end)| end == pages.start);
        self.ranges.insert(before.map_or(pages.start, |(&start, _)| start), end);
    }

    /// Takes the highest pages that fit.
    fn take(&mut self, bytes: usize) -> Option<Range<usize>> {
        let (&start, end) = self.ranges.iter_mut().rev().find(|(start, end)| **end - **start >= bytes)?;
        *end -= bytes;
        let taken = *end..*end + bytes;
        if taken.start == start {
            self.ranges.remove(&start);
        }
        self.bytes -= bytes;
        Some(taken)
    }

    /// Takes up to `bytes` from the start of the lowest range.
    fn take_lowest(&mut self, bytes: usize) -> Option<Range<usize>> {
        let (start, end) = self.ranges.pop_first()?;
        let cut = end.min(start + bytes);
        if cut < end {
            self.ranges.insert(cut, end);
        }
        self.bytes -= cut - start;
        Some(start..cut)
    }
}

pub struct LargeSpace {
    /// The lowest address in use.
    floor: usize,
    young: Vec<Range<usize>>,
    old: Vec<Range<usize>>,
    /// Free pages that still have their memory: zeroing them is cheaper than faulting them in.
    resident: FreePages,
    released: FreePages,
    pub young_bytes: usize,
    pub old_bytes: usize,
    /// Bytes allocated since the last collection.
    pub fresh_bytes: usize,
}

impl LargeSpace {
    pub fn new() -> Self {
        Self {
            floor: YOUNG_START,
            young: Vec::new(),
            old: Vec::new(),
            resident: FreePages::default(),
            released: FreePages::default(),
            young_bytes: 0,
            old_bytes: 0,
            fresh_bytes: 0,
        }
    }

    pub fn floor(&self) -> usize {
        self.floor
    }

    pub fn used(&self) -> usize {
        self.young_bytes + self.old_bytes
    }

    pub fn committed(&self) -> usize {
        self.used() + self.resident.bytes
    }

    /// The pages of each old object.
    pub fn old_objects(&self) -> &[Range<usize>] {
        &self.old
    }

    /// The old objects that may hold references, each with a part of it that is short enough for one task.
    pub fn old_windows(&self) -> impl Iterator<Item = (Object, Range<usize>)> {
        // SAFETY: a large object that has become old has its header.
        let objects = self.old.iter().map(|pages| unsafe { Object::at(pages.start) });
        objects
            .filter(|object| object.shape().kind != ShapeKind::PrimitiveArray)
            .flat_map(|object| cards::windows(object.extent()).map(move |window| (object, window)))
    }

    /// The pages of each young object.
    pub fn young_objects(&self) -> &[Range<usize>] {
        &self.young
    }

    /// Finds `bytes`, which are whole pages, at or above `lowest`.
    pub fn allocate(&mut self, bytes: usize, lowest: usize) -> Option<Block> {
        let block = match self.resident.take(bytes) {
            Some(pages) => Block { stale_end: pages.end, memory: pages },
            None => {
                // New pages take the place of idle ones, so that those never raise the peak.
                self.trim(self.resident.bytes.saturating_sub(bytes));
                let pages = self.released.take(bytes).or_else(|| self.grow(bytes, lowest))?;
                Block { stale_end: pages.start, memory: pages }
            }
        };
        self.young.push(block.memory.clone());
        self.young_bytes += bytes;
        self.fresh_bytes += bytes;
        Some(block)
    }

    fn grow(&mut self, bytes: usize, lowest: usize) -> Option<Range<usize>> {
        self.floor = self.floor.checked_sub(bytes).filter(|&floor| floor >= lowest)?;
        Some(self.floor..self.floor + bytes)
    }

    /// Gives back all but `kept_bytes` of the free memory.
    pub fn trim(&mut self, kept_bytes: usize) {
        while self.resident.bytes > kept_bytes
            && let Some(pages) = self.resident.take_lowest((self.resident.bytes - kept_bytes).next_multiple_of(PAGE))
        {
            // SAFETY: the pages are free.
            unsafe { memory::release(pages.clone()) };
            self.released.insert(pages);
        }
        if self.released.ranges.contains_key(&self.floor)
            && let Some(pages) = self.released.take_lowest(self.released.bytes)
        {
            // SAFETY: the rest of the lowest huge page is in the gap above the old space.
            unsafe { memory::release(self.floor / HUGE_PAGE * HUGE_PAGE..self.floor) };
            self.floor = pages.end;
        }
    }

    /// Frees the young objects that are dead, and ages the others by `collections`.
    pub fn sweep_young(&mut self, collections: u32, mut is_live: impl FnMut(usize) -> bool) {
        (self.young_bytes, self.fresh_bytes) = (0, 0);
        for pages in std::mem::take(&mut self.young) {
            if !is_live(pages.start) {
                self.free(pages);
                continue;
            }
            // SAFETY: a live object has its header.
            let object = unsafe { Object::at(pages.start) };
            object.set_age(TENURED_AGE.min(object.age() + collections));
            if is_young(object) {
                self.young_bytes += pages.len();
                self.young.push(pages);
            } else {
                self.old_bytes += pages.len();
                self.old.push(pages);
            }
        }
    }

    /// Frees all dead objects, and makes the others old.
    pub fn sweep_all(&mut self, is_live: impl Fn(usize) -> bool) {
        let dead: Vec<_> = self.old.extract_if(.., |pages| !is_live(pages.start)).collect();
        for pages in dead {
            self.old_bytes -= pages.len();
            self.free(pages);
        }
        self.sweep_young(TENURED_AGE, is_live);
    }

    fn free(&mut self, pages: Range<usize>) {
        cards::clean_all(pages.clone());
        self.resident.insert(pages);
    }
}
