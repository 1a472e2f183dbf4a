//! How many threads there have been, and how much each has waited.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::threads::ThreadStatus;

/// Figures over all threads.
pub struct ThreadCounts {
    /// How many have attached.
    pub started: AtomicUsize,
    /// The most that were attached at once.
    pub peak: AtomicUsize,
    /// The bytes that those which have detached had allocated.
    pub allocated_by_ended: AtomicUsize,
    /// Whether waits are timed as well as counted.
    pub times_contention: AtomicBool,
}

/// The process's.
pub static THREAD_COUNTS: ThreadCounts = ThreadCounts {
    started: AtomicUsize::new(0),
    peak: AtomicUsize::new(0),
    allocated_by_ended: AtomicUsize::new(0),
    times_contention: AtomicBool::new(false),
};

/// Waits of one sort.
#[derive(Clone, Copy, Default)]
pub struct Waits {
    /// How many have begun.
    pub count: u64,
    /// How long the timed ones have taken.
    pub time: Duration,
}

#[derive(Clone, Copy, Default)]
struct Record {
    /// `None` while it is runnable.
    status: Option<ThreadStatus>,
    timed_since: Option<Instant>,
    waits: [Waits; 2],
}

impl Record {
    fn current_waits(&mut self) -> Option<&mut Waits> {
        self.status.map(|status| &mut self.waits[usize::from(status != ThreadStatus::Blocked)])
    }

    fn stop_timing(&mut self) {
        if let Some((since, waits)) = self.timed_since.take().zip(self.current_waits()) {
            waits.time += since.elapsed();
        }
    }
}

/// A thread's status, and its waits so far.
#[derive(Default)]
pub struct Contention(Mutex<Record>);

impl Contention {
    pub(crate) fn change_status(&self, status: ThreadStatus) {
        let mut record = self.0.lock().unwrap();
        record.stop_timing();
        record.status = (status != ThreadStatus::Runnable).then_some(status);
        if let Some(waits) = record.current_waits() {
            waits.count += 1;
            record.timed_since = THREAD_COUNTS.times_contention.load(Relaxed).then(Instant::now);
        }
    }

    pub(crate) fn clear(&self) {
        *self.0.lock().unwrap() = Record::default();
    }

    /// What the thread is doing.
    pub fn status(&self) -> ThreadStatus {
        self.0.lock().unwrap().status.unwrap_or(ThreadStatus::Runnable)
    }

    /// Its waits to enter a monitor, and its other waits, up to now.
    pub fn waits(&self) -> [Waits; 2] {
        let mut record = *self.0.lock().unwrap();
        record.stop_timing();
        record.waits
    }

    /// Has the times start again from zero.
    pub fn reset_times(&self) {
        self.0.lock().unwrap().waits.iter_mut().for_each(|waits| waits.time = Duration::ZERO);
    }
}
