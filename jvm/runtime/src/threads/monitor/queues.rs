//! The side table of the threads that wait on or for a monitor.

use std::collections::{BTreeMap, VecDeque};
use std::mem::replace;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use jvm_abi::wake_count;

use crate::object::Obj;
use crate::plugins::MonitorScheduler;
use crate::threads::{Global, Peer, Thread};

const BUCKET_COUNT: usize = 256;

/// An object's hash, and the address of the root that tells it from others with that hash.
type Key = (u32, usize);
/// Sorted, since there may be as many monitors with waiters as there are virtual threads.
type Bucket = BTreeMap<Key, Queues>;

static BUCKETS: [Mutex<Bucket>; BUCKET_COUNT] = [const { Mutex::new(Bucket::new()) }; BUCKET_COUNT];

/// Why a thread is in a queue. It changes only under that queue's lock.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Queued {
    No,
    ToEnter,
    ForNotify,
}

/// How a thread waits.
pub(super) enum Sleeper {
    /// This carrier sleeps.
    Carrier(Peer),
    /// This virtual thread leaves its carrier.
    Virtual(Global, &'static dyn MonitorScheduler),
}

/// A thread that waits on or for a monitor.
pub(super) struct Waiter {
    pub sleeper: Sleeper,
    queued: AtomicU8,
    /// Its place among those that wait to be notified, while it does.
    ticket: AtomicU64,
}

impl Waiter {
    pub fn new(sleeper: Sleeper) -> Arc<Self> {
        Arc::new(Self { sleeper, queued: AtomicU8::new(Queued::No as u8), ticket: AtomicU64::new(0) })
    }

    pub fn is_queued(&self, reason: Queued) -> bool {
        self.queued.load(Acquire) == reason as u8
    }

    fn set_queued(&self, reason: Queued) {
        self.queued.store(reason as u8, Release);
    }

    pub fn wake(&self, current: &Thread) {
        match &self.sleeper {
            Sleeper::Carrier(carrier) => carrier.thread().wakeup.set(),
            Sleeper::Virtual(root, scheduler) => scheduler.unblock(virtual_thread(current, root)),
        }
    }
}

/// What a waiter is after.
#[derive(Clone, Copy)]
pub(super) enum Goal {
    /// The monitor, which it has not held.
    Entry,
    /// A notification, until this deadline.
    Notification(Option<Instant>),
    /// The monitor that it has released to wait on.
    Reentry { was_notified: bool },
}

/// How far a wait on or for a monitor has come. A virtual thread can take it up again on another stack.
pub(in crate::threads) struct Wait {
    pub(super) waiter: Arc<Waiter>,
    pub(super) goal: Goal,
}

pub(super) fn virtual_thread<'t>(current: &'t Thread, root: &Global) -> Obj<'t> {
    current.load(root.slot()).expect("the root is strong")
}

/// Those that wait to be notified, the oldest first. Any may leave, so they are sorted by ticket.
#[derive(Default)]
struct WaitSet(BTreeMap<u64, Arc<Waiter>>);

impl WaitSet {
    fn push(&mut self, waiter: Arc<Waiter>) {
        let ticket = self.0.last_key_value().map_or(0, |(last, _)| last + 1);
        waiter.ticket.store(ticket, Relaxed);
        self.0.insert(ticket, waiter);
    }

    fn pop(&mut self) -> Option<Arc<Waiter>> {
        self.0.pop_first().map(|(_, waiter)| waiter)
    }

    fn remove(&mut self, waiter: &Waiter) {
        self.0.remove(&waiter.ticket.load(Relaxed)).expect("the thread is queued");
    }
}

/// The waiters of one monitor.
struct Queues {
    object: Global,
    is_armed: bool,
    /// Carriers, and virtual threads. A carrier must not wait for a virtual thread's turn: that needs a carrier.
    entering: [VecDeque<Arc<Waiter>>; 2],
    waiting: WaitSet,
}

/// The locked queues of one monitor. Whoever holds them reaches no safepoint.
pub(super) struct Monitor<'t> {
    bucket: MutexGuard<'static, Bucket>,
    object: Obj<'t>,
    hash: u32,
    /// `None` while it has no queues.
    key: Option<Key>,
}

impl<'t> Monitor<'t> {
    pub fn of(thread: &'t Thread, object: Obj<'t>) -> Self {
        let hash = thread.header_hash(object);
        let bucket = BUCKETS[hash as usize % BUCKET_COUNT].lock().unwrap();
        let mut candidates = bucket.range((hash, 0)..=(hash, usize::MAX));
        let key = candidates.find(|(_, queues)| thread.load(queues.object.slot()) == Some(object)).map(|(&key, _)| key);
        Self { bucket, object, hash, key }
    }

    fn existing(&mut self) -> Option<&mut Queues> {
        self.bucket.get_mut(&self.key?)
    }

    pub fn enqueue(&mut self, waiter: Arc<Waiter>, reason: Queued) {
        if self.key.is_none() {
            let (object, (entering, waiting)) = (Global::new(self.object, false), Default::default());
            let key = *self.key.insert((self.hash, object.slot().as_ptr().addr()));
            self.bucket.insert(key, Queues { object, is_armed: false, entering, waiting });
        }
        waiter.set_queued(reason);
        let queues = self.existing().expect("it has queues by now");
        match reason {
            Queued::ForNotify => queues.waiting.push(waiter),
            _ => queues.entering[usize::from(matches!(waiter.sleeper, Sleeper::Virtual(..)))].push_back(waiter),
        }
    }

    /// Has the next release wake a thread, if any waits to enter. Returns whether that is news.
    pub fn arm(&mut self) -> bool {
        let has_entering = |queues: &&mut Queues| !queues.entering.iter().all(VecDeque::is_empty);
        let is_news = self.existing().filter(has_entering).is_some_and(|queues| !replace(&mut queues.is_armed, true));
        if is_news {
            wake_count(self.object.mark().load(Relaxed)).fetch_add(1, SeqCst);
        }
        is_news
    }

    /// Disarms it, and takes the first of each kind that waits to enter. It gives none unless it was armed.
    pub fn take_successors(&mut self) -> impl Iterator<Item = Arc<Waiter>> + use<> {
        let armed = self.existing().and_then(|queues| replace(&mut queues.is_armed, false).then_some(queues));
        let first = armed.map(|queues| queues.entering.each_mut().map(VecDeque::pop_front));
        if first.is_some() {
            wake_count(self.object.mark().load(Relaxed)).fetch_sub(1, SeqCst);
        }
        first.iter().flatten().flatten().for_each(|waiter| waiter.set_queued(Queued::No));
        first.into_iter().flatten().flatten()
    }

    /// Takes the first that waits to be notified. The caller queues it anew.
    pub fn take_waiting(&mut self) -> Option<Arc<Waiter>> {
        self.existing()?.waiting.pop()
    }

    /// Takes out one that no longer waits to be notified.
    pub fn withdraw(&mut self, waiter: &Waiter) {
        self.existing().expect("the thread is queued").waiting.remove(waiter);
        waiter.set_queued(Queued::No);
    }
}

impl Drop for Monitor<'_> {
    fn drop(&mut self) {
        let is_empty = |queues: &Queues| queues.waiting.0.is_empty() && queues.entering.iter().all(VecDeque::is_empty);
        if let Some(key) = self.key.filter(|key| is_empty(&self.bucket[key])) {
            self.bucket.remove(&key);
        }
    }
}
