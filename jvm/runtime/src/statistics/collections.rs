//! The latest collections, and the most memory that was in use.

use std::sync::{Condvar, LazyLock, Mutex, MutexGuard};
use std::time::Duration;

use jvm_heap::Outcome;

use crate::meta::globals;
use crate::vm::vm;

static HISTORY: LazyLock<Mutex<History>> = LazyLock::new(Mutex::default);
static COLLECTED: Condvar = Condvar::new();

/// The bytes of one part of the VM's memory.
#[derive(Clone, Copy, Default)]
pub struct MemoryUse {
    /// In use.
    pub used: usize,
    /// In use, or held ready.
    pub committed: usize,
}

/// The young generation, the old one, and metadata.
#[derive(Clone, Copy, Default)]
pub struct Footprint(pub [MemoryUse; 3]);

impl Footprint {
    /// As it is now.
    pub fn now() -> Self {
        let (heap, metadata) = (vm().heap.usage(), globals().metadata_used());
        let parts =
            [(heap.young_used, heap.young_committed), (heap.old_used, heap.old_committed), (metadata, metadata)];
        Self(parts.map(|(used, committed)| MemoryUse { used, committed }))
    }
}

/// One collection.
#[derive(Clone, Copy, Default)]
pub struct Collection {
    /// How many of its sort there have been, itself included.
    pub number: u64,
    /// The VM's uptime when it began.
    pub start: Duration,
    /// The VM's uptime when it ended.
    pub end: Duration,
    /// Whether something other than a failed allocation asked for it.
    pub was_requested: bool,
    /// Memory before.
    pub before: Footprint,
    /// Memory after.
    pub after: Footprint,
}

/// What is remembered of collections.
#[derive(Default)]
pub struct History {
    /// The last minor collection and the last full one.
    pub last: [Collection; 2],
    /// The largest sizes seen. Only a collection lowers a size, so that is when they are looked at.
    pub peak: Footprint,
}

impl History {
    /// Takes `footprint` into the peak, and returns that.
    pub fn raise_peak(&mut self, footprint: Footprint) -> Footprint {
        for (peak, part) in self.peak.0.iter_mut().zip(footprint.0) {
            *peak = MemoryUse { used: peak.used.max(part.used), committed: peak.committed.max(part.committed) };
        }
        self.peak
    }
}

/// The history. No collection may pass while it is held.
pub fn collection_history() -> MutexGuard<'static, History> {
    HISTORY.lock().unwrap()
}

/// Waits until the last collections no longer have these numbers, and returns them.
pub fn await_collection(numbers: [u64; 2]) -> [Collection; 2] {
    let is_unchanged = |history: &mut History| history.last.map(|collection| collection.number) == numbers;
    COLLECTED.wait_while(collection_history(), is_unchanged).unwrap().last
}

/// Waits until there have been more than `seen` collections of either sort, and returns how many.
pub(crate) fn await_more_collections(seen: u64) -> u64 {
    let count = |history: &History| history.last.iter().map(|collection| collection.number).sum::<u64>();
    count(&COLLECTED.wait_while(collection_history(), |history| count(history) <= seen).unwrap())
}

pub(crate) fn record_collection(before: Footprint, outcome: &Outcome, was_requested: bool) {
    let (after, end) = (Footprint::now(), vm().started.elapsed());
    let mut history = collection_history();
    history.raise_peak(before);
    let last = &mut history.last[usize::from(outcome.was_full)];
    *last = Collection {
        number: last.number + 1,
        start: end.saturating_sub(outcome.pause),
        end,
        was_requested,
        before,
        after,
    };
    COLLECTED.notify_all();
}
