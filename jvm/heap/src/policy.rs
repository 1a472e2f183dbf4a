//! How large the spaces are, and when to collect what. This is arithmetic alone; it touches no memory.

use std::time::Duration;

use crate::addresses::max_eden_bytes;
use crate::layout::{KB, LARGE_OBJECT_BYTES, MB};

/// Eden's size for the first `FIRST_COLLECTIONS`, which are all that a short command has.
const FIRST_EDEN_BYTES: usize = 2 * MB;
const FIRST_COLLECTIONS: u64 = 8;
/// Its least size from then on.
const SMALL_EDEN_BYTES: usize = 4 * MB;
/// Eden may grow to this, however little is live, if collections take `HIGH_COST` of the time.
const BUSY_EDEN_BYTES: usize = 32 * MB;
/// Shares of the time spent collecting.
const PRESSING_COST: f64 = 0.25;
const HIGH_COST: f64 = 0.10;
const NOTABLE_COST: f64 = 0.03;
const NEGLIGIBLE_COST: f64 = 0.005;
/// Each megabyte of eden must first be paid for by this much avoidable pause, so that short runs stay small.
/// A quarter of it is enough at `PRESSING_COST`.
const PAUSE_PER_EDEN_MB: Duration = Duration::from_millis(2);
/// Allocating this much takes about ten times as long as scanning a parked stack does.
const EDEN_BYTES_PER_STACK: usize = 2 * KB;
/// Eden does not grow once its pauses are half this long, and shrinks if they are longer.
const LONG_PAUSE: Duration = Duration::from_millis(100);
/// Eden is resized after so many collections, so that one unlucky pause decides nothing.
const SAMPLE_COLLECTIONS: u64 = 4;
const NEARLY_ALL: f64 = 0.9;
/// The old generation may always grow by this much between full collections.
const MIN_OLD_HEADROOM: usize = 16 * MB;
/// It has half its headroom until full collections have taken this long.
const FRUGAL_FULL_PAUSES: Duration = Duration::from_millis(50);
/// A smaller heap is not worth tidying.
const UNTIDY_BYTES: usize = 24 * MB;
/// A heap is tidied after this long without a collection; a large one waits for each megabyte, to bound the cost.
const IDLE_TIME: Duration = Duration::from_secs(5);
const IDLE_TIME_PER_MB: Duration = Duration::from_millis(10);
/// A heap that has minor collections waits this many times as long, from its last full one.
const BUSY_PATIENCE: u32 = 10;
/// Each tidying that frees under a quarter makes the wait four times as long, this many times over.
const MAX_FUTILE_TIDYINGS: u32 = 4;
/// So many fruitless full collections in a row mean that memory has run out.
const MAX_FRUITLESS: u32 = 4;
/// An unused soft reference lasts this long for each free megabyte, as on HotSpot.
const SOFT_MILLIS_PER_FREE_MB: usize = 1000;

/// Time since eden was last sized.
#[derive(Default)]
struct Sample {
    paused: Duration,
    /// The part of that which a larger eden might have saved.
    avoidable: Duration,
    running: Duration,
}

pub struct Policy {
    pub max_bytes: usize,
    initial_bytes: usize,
    /// Whether the user has chosen eden's size.
    is_eden_fixed: bool,
    pub eden_bytes: usize,
    /// The next collection is full once the old generation is larger than this.
    pub old_limit: usize,
    /// What the last full collection left.
    live_bytes: usize,
    /// Of what the old generation took in before the last full collection, the share that this found dead.
    promoted_garbage_share: f64,
    /// Whether nearly all survivors survive again.
    do_survivors_last: bool,
    /// The time that full collections have taken.
    full_pauses: Duration,
    /// How many tidyings in a row have found little.
    futile_tidyings: u32,
    sample: Sample,
    /// The collections that allocation has caused, and their avoidable pauses.
    collections: u64,
    avoidable: Duration,
    fruitless_collections: u32,
    /// Allocation is refused until the next collection, to end a program that only collects.
    pub exhausted: bool,
}

impl Policy {
    pub fn new(max_bytes: usize, initial_bytes: usize, young_bytes: usize) -> Self {
        let mut policy = Self {
            max_bytes,
            initial_bytes,
            is_eden_fixed: false,
            eden_bytes: 0,
            old_limit: 0,
            live_bytes: 0,
            promoted_garbage_share: 0.0,
            do_survivors_last: false,
            full_pauses: Duration::ZERO,
            futile_tidyings: 0,
            sample: Sample::default(),
            collections: 0,
            avoidable: Duration::ZERO,
            fruitless_collections: 0,
            exhausted: false,
        };
        // Each survivor area is a quarter of eden.
        policy.set_eden(if young_bytes == 0 { FIRST_EDEN_BYTES } else { young_bytes / 6 * 4 });
        policy.is_eden_fixed = young_bytes != 0;
        policy.set_live(0, 0);
        policy
    }

    fn set_eden(&mut self, bytes: usize) {
        if !self.is_eden_fixed {
            let steps = bytes.min(max_eden_bytes(self.max_bytes)) / LARGE_OBJECT_BYTES;
            self.eden_bytes = steps.max(1) * LARGE_OBJECT_BYTES;
        }
    }

    fn halve_eden(&mut self) {
        self.set_eden((self.eden_bytes / 2).next_multiple_of(SMALL_EDEN_BYTES).min(self.eden_bytes));
    }

    pub fn survivor_bytes(&self) -> usize {
        let usual = self.eden_bytes / 4;
        // Enough stay to tell when they begin to die.
        if self.do_survivors_last { usual.min(SMALL_EDEN_BYTES.max(usual / 4)) } else { usual }
    }

    /// The age of promotion: a crowd of survivors is not worth copying twice.
    pub fn tenuring_age(&self, survivor_bytes: usize) -> u32 {
        if survivor_bytes > self.survivor_bytes() / 8 { 1 } else { 3 }
    }

    /// Whether so little is free that minor collections would follow each other without a break.
    pub fn is_cramped(&self, used_bytes: usize) -> bool {
        self.max_bytes.saturating_sub(used_bytes) < (self.max_bytes / 128).min(SMALL_EDEN_BYTES)
    }

    /// How long an unused soft reference lasts. Not at all, once memory is short.
    pub fn soft_idle_millis(&self) -> i64 {
        let free = self.max_bytes - self.live_bytes;
        if free < self.max_bytes / 8 { 0 } else { (free / MB * SOFT_MILLIS_PER_FREE_MB) as i64 }
    }

    /// Resizes eden by the cost of a collection that allocation has caused.
    ///
    /// The `lasting_share` of it went on objects that stay alive, and that an eden of any size would have to copy.
    pub fn note_cost(&mut self, paused: Duration, running: Duration, lasting_share: f64, old_bytes: usize) {
        let avoidable = paused.mul_f64(1.0 - lasting_share * (1.0 - self.promoted_garbage_share));
        self.do_survivors_last = lasting_share > NEARLY_ALL;
        self.collections += 1;
        self.avoidable += avoidable;
        self.sample.paused += paused;
        self.sample.avoidable += avoidable;
        self.sample.running += running;
        if self.collections == FIRST_COLLECTIONS {
            self.set_eden(self.eden_bytes.max(SMALL_EDEN_BYTES));
        }
        if !self.collections.is_multiple_of(SAMPLE_COLLECTIONS) {
            return;
        }
        let Sample { paused, avoidable, running } = std::mem::take(&mut self.sample);
        let (cost, avoidable_cost) =
            (paused.div_duration_f64(paused + running), avoidable.div_duration_f64(paused + running));
        let doubled = 2 * self.eden_bytes;
        let is_cheap = doubled <= (old_bytes / 4).max(2 * SMALL_EDEN_BYTES);
        let is_allowed = doubled <= BUSY_EDEN_BYTES.max(old_bytes / 2);
        let is_wanted = avoidable_cost > NOTABLE_COST && is_cheap || avoidable_cost > HIGH_COST && is_allowed;
        let price = PAUSE_PER_EDEN_MB * (doubled / MB) as u32 / if avoidable_cost > PRESSING_COST { 4 } else { 1 };
        let pause = paused / SAMPLE_COLLECTIONS as u32;
        if is_wanted && 2 * pause < LONG_PAUSE && self.avoidable >= price {
            self.set_eden(doubled);
        } else if cost < NEGLIGIBLE_COST || pause > LONG_PAUSE && self.eden_bytes > BUSY_EDEN_BYTES {
            self.halve_eden();
        }
    }

    /// Grows eden at once for the stacks that a collection had to scan again, which cost the same for an eden of any size.
    pub fn note_stacks(&mut self, count: usize) {
        self.set_eden(self.eden_bytes.max(count * EDEN_BYTES_PER_STACK / SMALL_EDEN_BYTES * SMALL_EDEN_BYTES));
    }

    /// Hears of what a full collection has made of the old generation, before [`Self::set_live`] does.
    pub fn note_full(&mut self, paused: Duration, bytes_before: usize, bytes_after: usize, is_tidying: bool) {
        let (promoted, freed) =
            (bytes_before.saturating_sub(self.live_bytes), bytes_before.saturating_sub(bytes_after));
        self.promoted_garbage_share = (freed as f64 / promoted.max(1) as f64).min(1.0);
        self.full_pauses += paused;
        let is_futile = is_tidying && freed < bytes_before / 4;
        self.futile_tidyings = if is_futile { MAX_FUTILE_TIDYINGS.min(self.futile_tidyings + 1) } else { 0 };
    }

    /// How long until a collection is due by the clock, given the time since the last one and the last full one.
    pub fn time_until_tidying(
        &self,
        small_bytes: usize,
        committed: usize,
        since_any: Duration,
        since_full: Duration,
    ) -> Duration {
        if committed < UNTIDY_BYTES.max(self.initial_bytes) {
            return IDLE_TIME;
        }
        let wait = IDLE_TIME.max(IDLE_TIME_PER_MB * (small_bytes / MB) as u32) * 4u32.pow(self.futile_tidyings);
        // A full collection may shorten the wait, so the question comes up again soon.
        wait.saturating_sub(since_any).min((wait * BUSY_PATIENCE).saturating_sub(since_full)).min(IDLE_TIME)
    }

    /// Sets the old generation's limit from what a full collection has left.
    pub fn set_live(&mut self, small_bytes: usize, large_bytes: usize) {
        self.live_bytes = small_bytes + large_bytes;
        // Headroom pays for the next collection, to which large objects add little.
        let headroom = (small_bytes + large_bytes / 2).max(MIN_OLD_HEADROOM);
        let headroom = if self.full_pauses < FRUGAL_FULL_PAUSES { headroom / 2 } else { headroom };
        let free = self.max_bytes - self.live_bytes;
        // Leave room for eden, which otherwise dwindles as garbage piles up.
        let ceiling = self.max_bytes - (free / 2).min(self.eden_bytes);
        self.old_limit = (self.live_bytes + headroom).max(self.initial_bytes).min(ceiling);
    }

    /// Goes back towards a small eden, for a program that has asked for memory to be given back.
    pub fn shrink_idle_eden(&mut self, is_tidying: bool) {
        if is_tidying {
            self.set_eden(self.eden_bytes.min(SMALL_EDEN_BYTES));
        } else if self.eden_bytes > self.live_bytes {
            self.halve_eden();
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

    /// Eden's megabytes after 100 collections, each of which takes `percent` of its `period`.
    fn settle(policy: &mut Policy, percent: u32, period: Duration, lasting_share: f64, old_mb: usize) -> usize {
        for _ in 0..100 {
            policy.note_cost(period * percent / 100, period * (100 - percent) / 100, lasting_share, old_mb * MB);
        }
        policy.eden_bytes / MB
    }

    const LONG: Duration = Duration::from_millis(100);

    #[test]
    fn eden_follows_the_cost_of_collecting() {
        let mut policy = Policy::new(8192 * MB, 0, 0);
        assert_eq!(settle(&mut policy, 1, LONG, 0.0, 10), 4);
        assert_eq!(settle(&mut policy, 5, LONG, 0.0, 10), 8);
        assert_eq!(settle(&mut policy, 20, LONG, 0.0, 10), 32);
        assert_eq!(settle(&mut policy, 5, LONG, 0.0, 2000), 256);
        assert_eq!(settle(&mut policy, 0, LONG, 0.0, 2000), 4);
    }

    #[test]
    fn eden_stays_small_in_a_short_run_and_in_a_small_heap() {
        assert_eq!(settle(&mut Policy::new(8192 * MB, 0, 0), 50, Duration::from_micros(50), 0.0, 0), 4);
        assert_eq!(settle(&mut Policy::new(24 * MB, 0, 0), 40, LONG, 0.0, 0), 6);
    }

    #[test]
    fn lasting_survivors_grow_eden_only_if_they_then_die_in_the_old_generation() {
        let mut policy = Policy::new(8192 * MB, 0, 0);
        assert_eq!(settle(&mut policy, 50, LONG, 1.0, 0), 4);
        policy.note_full(LONG, 20 * MB, 2 * MB, false);
        assert_eq!(settle(&mut policy, 40, LONG, 1.0, 0), 32);
    }

    #[test]
    fn tidying_waits_for_idleness_and_backs_off() {
        let mut policy = Policy::new(8192 * MB, 0, 0);
        let is_due = |policy: &Policy, megabytes: usize, idle: u64, since_full: u64| {
            let [idle, since_full] = [idle, since_full].map(Duration::from_secs);
            policy.time_until_tidying(megabytes * MB, megabytes * MB, idle, since_full).is_zero()
        };
        assert!(!is_due(&policy, 10, 1000, 1000));
        assert!(!is_due(&policy, 100, 4, 49) && is_due(&policy, 100, 5, 5) && is_due(&policy, 100, 0, 50));
        assert!(!is_due(&policy, 2000, 19, 19) && is_due(&policy, 2000, 20, 20));
        policy.note_full(LONG, 100 * MB, 90 * MB, true);
        assert!(!is_due(&policy, 100, 19, 19) && is_due(&policy, 100, 20, 20));
    }

    #[test]
    fn eden_grows_with_the_stacks_that_run() {
        let mut policy = Policy::new(8192 * MB, 0, 0);
        let sizes = [100, 10_000, 100_000, 10_000_000].map(|count| {
            policy.note_stacks(count);
            policy.eden_bytes / MB
        });
        assert_eq!(sizes, [2, 16, 192, 256]);
    }

    #[test]
    fn a_chosen_eden_keeps_its_size() {
        let mut policy = Policy::new(8192 * MB, 0, 24 * MB);
        assert_eq!([50, 0].map(|percent| settle(&mut policy, percent, LONG, 0.0, 0)), [16, 16]);
    }
}
