//! How large the spaces are, and when to collect what. This is arithmetic alone; it touches no memory.

use std::time::Duration;

use crate::layout::{LARGE_OBJECT_BYTES, MB};
use crate::space::MAX_EDEN_BYTES;

const FIRST_EDEN_BYTES: usize = 4 * MB;
/// Eden may grow to this, however little is live, if collections take `HIGH_COST` of the time.
const BUSY_EDEN_BYTES: usize = 32 * MB;
/// Shares of the time spent collecting.
const HIGH_COST: f64 = 0.10;
const NOTABLE_COST: f64 = 0.03;
const NEGLIGIBLE_COST: f64 = 0.005;
/// Eden is resized after so many collections, so that one unlucky pause decides nothing.
const SAMPLE_COLLECTIONS: u32 = 4;
/// The old generation may always grow by this much between full collections.
const MIN_OLD_HEADROOM: usize = 16 * MB;
/// So many fruitless full collections in a row mean that memory has run out.
const MAX_FRUITLESS: u32 = 4;
/// An unused soft reference lasts this long for each free megabyte, as on HotSpot.
const SOFT_MILLIS_PER_FREE_MB: usize = 1000;

/// Time since eden was last sized.
#[derive(Default)]
struct Sample {
    collections: u32,
    paused: Duration,
    running: Duration,
    old_bytes_at_start: usize,
}

pub struct Policy {
    pub max_bytes: usize,
    initial_bytes: usize,
    pub eden_bytes: usize,
    /// The next collection is full once the old generation is larger than this.
    pub old_limit: usize,
    /// What the last full collection left.
    live_bytes: usize,
    sample: Sample,
    fruitless_collections: u32,
    /// Allocation is refused until the next collection, to end a program that only collects.
    pub exhausted: bool,
}

impl Policy {
    pub fn new(max_bytes: usize, initial_bytes: usize) -> Self {
        let mut policy = Self {
            max_bytes,
            initial_bytes,
            eden_bytes: 0,
            old_limit: 0,
            live_bytes: 0,
            sample: Sample::default(),
            fruitless_collections: 0,
            exhausted: false,
        };
        policy.set_eden(FIRST_EDEN_BYTES);
        policy.set_live(0, 0);
        policy
    }

    fn set_eden(&mut self, bytes: usize) {
        let most =
            (self.max_bytes / 4 / LARGE_OBJECT_BYTES * LARGE_OBJECT_BYTES).clamp(LARGE_OBJECT_BYTES, MAX_EDEN_BYTES);
        self.eden_bytes = bytes.max(FIRST_EDEN_BYTES).min(most);
    }

    pub fn survivor_bytes(&self) -> usize {
        self.eden_bytes / 4
    }

    /// The age of promotion: a crowd of survivors is not worth copying twice.
    pub fn tenuring_age(&self, survivor_bytes: usize) -> u32 {
        if survivor_bytes > self.survivor_bytes() / 8 { 1 } else { 3 }
    }

    /// Whether so little is free that minor collections would follow each other without a break.
    pub fn is_cramped(&self, used_bytes: usize) -> bool {
        self.max_bytes.saturating_sub(used_bytes) < (self.max_bytes / 128).min(FIRST_EDEN_BYTES)
    }

    /// How long an unused soft reference lasts. Not at all, once memory is short.
    pub fn soft_idle_millis(&self) -> i64 {
        let free = self.max_bytes - self.live_bytes;
        if free < self.max_bytes / 8 { 0 } else { (free / MB * SOFT_MILLIS_PER_FREE_MB) as i64 }
    }

    /// Resizes eden by the cost of the collections that allocation has caused.
    pub fn note_cost(&mut self, paused: Duration, running: Duration, old_bytes: usize) {
        self.sample.collections += 1;
        self.sample.paused += paused;
        self.sample.running += running;
        if self.sample.collections < SAMPLE_COLLECTIONS {
            return;
        }
        let next_sample = Sample { old_bytes_at_start: old_bytes, ..Sample::default() };
        let Sample { paused, running, old_bytes_at_start, .. } = std::mem::replace(&mut self.sample, next_sample);
        // A program that keeps most of what it allocates gains nothing from a larger eden.
        if old_bytes.saturating_sub(old_bytes_at_start) > SAMPLE_COLLECTIONS as usize * self.eden_bytes / 2 {
            return;
        }
        let cost = paused.div_duration_f64(paused + running);
        let doubled = 2 * self.eden_bytes;
        let is_cheap = doubled <= (old_bytes / 4).max(2 * FIRST_EDEN_BYTES);
        if cost > NOTABLE_COST && is_cheap || cost > HIGH_COST && doubled <= BUSY_EDEN_BYTES.max(old_bytes / 2) {
            self.set_eden(doubled);
        } else if cost < NEGLIGIBLE_COST {
            self.set_eden((self.eden_bytes / 2).next_multiple_of(FIRST_EDEN_BYTES));
        }
    }

    /// Sets the old generation's limit from what a full collection has left.
    pub fn set_live(&mut self, small_bytes: usize, large_bytes: usize) {
        self.live_bytes = small_bytes + large_bytes;
        // Headroom pays for the next collection, to which large objects add little.
        let headroom = (small_bytes + large_bytes / 2).max(MIN_OLD_HEADROOM);
        let free = self.max_bytes - self.live_bytes;
        // Leave room for eden, which otherwise dwindles as garbage piles up.
        let ceiling = self.max_bytes - (free / 2).min(self.eden_bytes);
        self.old_limit = (self.live_bytes + headroom).max(self.initial_bytes).min(ceiling);
    }

    /// Goes back to the first eden, for a program that has asked for memory to be given back.
    pub fn shrink_idle_eden(&mut self) {
        if self.eden_bytes > self.live_bytes {
            self.set_eden((self.eden_bytes / 2).next_multiple_of(FIRST_EDEN_BYTES));
        }
    }

    /// Judges a full collection that allocation has caused, `running` after the one before.
    pub fn note_yield(&mut self, paused: Duration, running: Duration, cleared_soft: bool) {
        let is_nearly_full = self.max_bytes - self.live_bytes < self.max_bytes / 50;
        let is_fruitless = self.is_cramped(self.live_bytes) || is_nearly_full && paused > 4 * running;
        self.fruitless_collections = if is_fruitless { self.fruitless_collections + 1 } else { 0 };
        self.exhausted = self.fruitless_collections >= MAX_FRUITLESS;
        if self.exhausted && cleared_soft {
            // An `OutOfMemoryError` follows. Its handler gets what little is left.
            self.fruitless_collections = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Eden's megabytes after many collections that take `percent` of the time and promote `promoted_mb` each.
    fn settle(policy: &mut Policy, percent: u64, old_mb: usize, promoted_mb: usize) -> usize {
        for i in 0..100 {
            let (paused, running) = (Duration::from_millis(percent), Duration::from_millis(100 - percent));
            policy.note_cost(paused, running, (old_mb + i * promoted_mb) * MB);
        }
        policy.eden_bytes / MB
    }

    #[test]
    fn eden_follows_the_cost_of_collecting() {
        let mut policy = Policy::new(8192 * MB, 0);
        assert_eq!(settle(&mut policy, 1, 10, 0), 4);
        assert_eq!(settle(&mut policy, 5, 10, 0), 8);
        assert_eq!(settle(&mut policy, 20, 10, 0), 32);
        assert_eq!(settle(&mut policy, 5, 2000, 0), 256);
        assert_eq!(settle(&mut policy, 0, 2000, 0), 4);
    }

    #[test]
    fn eden_stays_small_when_growth_is_useless_or_the_heap_is_small() {
        assert_eq!(settle(&mut Policy::new(8192 * MB, 0), 50, 0, 4), 4);
        assert_eq!(settle(&mut Policy::new(24 * MB, 0), 50, 0, 0), 6);
    }
}
