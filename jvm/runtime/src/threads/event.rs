//! Sleeping on a word of memory.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::{Duration, Instant};

use rustix::thread::futex;

/// Sleeps while `word` holds `expected`, for `timeout` at most. It may return early.
pub(super) fn futex_wait(word: &AtomicU32, expected: u32, timeout: Option<Duration>) {
    let timeout = timeout.and_then(|left| futex::Timespec::try_from(left).ok());
    let _the_caller_looks_again = futex::wait(word, futex::Flags::PRIVATE, expected, timeout.as_ref());
}

/// Wakes all that sleep on `word`.
pub(super) fn futex_wake(word: &AtomicU32) {
    futex::wake(word, futex::Flags::PRIVATE, i32::MAX as u32).expect("the word is mapped");
}

const CLEAR: u32 = 0;
const SET: u32 = 1;
const AWAITED: u32 = 2;

/// A permit that any thread can give and one thread waits for.
#[derive(Default)]
pub(super) struct Event(AtomicU32);

impl Event {
    pub fn set(&self) {
        if self.0.swap(SET, SeqCst) == AWAITED {
            futex_wake(&self.0);
        }
    }

    /// Takes the permit, if it is there.
    pub fn take(&self) -> bool {
        self.0.swap(CLEAR, SeqCst) == SET
    }

    /// Takes the permit, or gives up at `deadline`. It may return early.
    pub fn wait(&self, deadline: Option<Instant>) {
        if self.0.compare_exchange(CLEAR, AWAITED, SeqCst, SeqCst).is_ok() {
            futex_wait(&self.0, AWAITED, deadline.map(|deadline| deadline.saturating_duration_since(Instant::now())));
        }
        self.take();
    }
}
