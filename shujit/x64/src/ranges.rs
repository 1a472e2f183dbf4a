//! Handing out parts of a range of addresses.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// A best-fit allocator that keeps nothing in the memory that it manages.
pub(crate) struct Ranges {
    untouched: Range<usize>,
    used: usize,
    /// The holes below `untouched`, none next to another: each start with its end.
    by_start: BTreeMap<usize, usize>,
    /// The same holes: each size with its start.
    by_size: BTreeSet<(usize, usize)>,
}

impl Ranges {
    pub const fn new(whole: Range<usize>) -> Self {
        Self { untouched: whole, used: 0, by_start: BTreeMap::new(), by_size: BTreeSet::new() }
    }

    /// The bytes that are taken.
    pub fn used(&self) -> usize {
        self.used
    }

    /// The start of `bytes` free bytes.
    pub fn take(&mut self, bytes: usize) -> Option<usize> {
        self.find(bytes).inspect(|_| self.used += bytes)
    }

    fn find(&mut self, bytes: usize) -> Option<usize> {
        if let Some(&(size, start)) = self.by_size.range((bytes, 0)..).next() {
            self.remove_hole(start..start + size);
            self.add_hole(start + bytes..start + size);
            return Some(start);
        }
        let start = self.untouched.start;
        (bytes <= self.untouched.len()).then(|| {
            self.untouched.start += bytes;
            start
        })
    }

    /// Frees what `take` gave.
    pub fn give_back(&mut self, mut range: Range<usize>) {
        self.used -= range.len();
        if let Some((&start, &end)) = self.by_start.range(..range.start).next_back()
            && end == range.start
        {
            self.remove_hole(start..end);
            range.start = start;
        }
        if let Some(&end) = self.by_start.get(&range.end) {
            self.remove_hole(range.end..end);
            range.end = end;
        }
        if range.end == self.untouched.start { self.untouched.start = range.start } else { self.add_hole(range) }
    }

    fn add_hole(&mut self, hole: Range<usize>) {
        if !hole.is_empty() {
            self.by_start.insert(hole.start, hole.end);
            self.by_size.insert((hole.len(), hole.start));
        }
    }

    fn remove_hole(&mut self, hole: Range<usize>) {
        self.by_start.remove(&hole.start);
        self.by_size.remove(&(hole.len(), hole.start));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbouring_holes_join() {
        let mut ranges = Ranges::new(100..200);
        let starts = [30, 30, 30, 10].map(|bytes| ranges.take(bytes));
        assert_eq!(starts, [100, 130, 160, 190].map(Some));
        assert_eq!(ranges.take(1), None);
        ranges.give_back(100..130);
        ranges.give_back(160..190);
        assert_eq!(ranges.take(40), None);
        ranges.give_back(130..160);
        assert_eq!(ranges.take(80), Some(100));
        ranges.give_back(190..200);
        assert_eq!(ranges.take(20), Some(180));
        assert_eq!(ranges.used(), 100);
    }
}
