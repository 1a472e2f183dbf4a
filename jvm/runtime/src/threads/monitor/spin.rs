//! Waiting briefly without sleeping.

use std::cell::Cell;
use std::hint::spin_loop;
use std::time::{Duration, Instant};

/// About what it takes to wake a thread, which a partner that spins too then never needs.
const LONGEST_SPIN: Duration = Duration::from_micros(25);
const PAUSES_PER_LOOK: u32 = 8;
const MOST_SKIPPED: u8 = 127;

/// How well spinning for a notification has gone on one system thread.
#[derive(Default)]
pub(in crate::threads) struct SpinRecord {
    /// How many waits the last failure has cost their spin, and how many of those are left.
    penalty: Cell<u8>,
    skips: Cell<u8>,
}

impl SpinRecord {
    pub(super) fn spin_if_promising(&self, is_over: impl Fn() -> bool) {
        if self.skips.replace(self.skips.get().saturating_sub(1)) > 0 {
            return;
        }
        let start = Instant::now();
        while !is_over() && start.elapsed() < LONGEST_SPIN {
            pause(PAUSES_PER_LOOK);
        }
        self.penalty.update(|penalty| if is_over() { 0 } else { (2 * penalty + 1).min(MOST_SKIPPED) });
        self.skips.set(self.penalty.get());
    }
}

pub(super) fn pause(count: u32) {
    (0..count).for_each(|_| spin_loop());
}
