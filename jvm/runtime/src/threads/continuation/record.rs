//! What the VM keeps of each continuation that has yielded and is not done.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use jvm_abi::FrameCopy;
use jvm_heap::{CACHE_LINE, OwnerId, prefetch};
use spin::Yield;
use spin::mutex::{SpinMutex, SpinMutexGuard};

use super::monitors::Monitors;
use super::stack::Stack;
use crate::classes::known::{CONTINUATION_FRAMES, CONTINUATION_OWNER, CONTINUATION_RECORD};
use crate::object::Obj;

/// About what the frames of a thread that has called nothing take; and its `Thread`, with the objects next to that.
const PREFETCHED_BYTES: usize = 6 * CACHE_LINE;

/// Asks for the start of a copy, or of a thread's objects.
#[inline]
fn prefetch_from(address: usize) {
    (0..PREFETCHED_BYTES).step_by(CACHE_LINE).for_each(|offset| prefetch(address + offset));
}

#[inline]
fn prefetch_record(address: usize) {
    (0..size_of::<Record>()).step_by(CACHE_LINE).for_each(|offset| prefetch(address + offset));
}

/// Where a continuation's frames are: in one of two places, or in neither while it is mounted.
#[derive(Default)]
pub(in crate::threads) struct Parked {
    pub stack: Option<&'static Stack>,
    pub copy: FrameCopy,
    /// What goes with the copy, once there has been any.
    pub monitors: Option<Box<Monitors>>,
    /// How often threads had been stopped when the copy was made.
    pub stops_seen: u64,
}

pub(in crate::threads) type Locked<'a> = SpinMutexGuard<'a, Parked, Yield>;

/// Records are reused and never freed. They share no cache line, since neighbours run on different carriers.
#[repr(C, align(64))]
pub(in crate::threads) struct Record {
    /// A thread that runs the copy holds the lock, which saves taking it again to yield. Any other holder reaches no
    /// safepoint. Unlike a `Mutex`, its release does not wait for a copy's stores.
    parked: SpinMutex<Parked, Yield>,
    /// What its `Continuation` holds for the collector.
    pub id: OwnerId,
    /// Whether it is among those that may refer to young objects.
    pub is_young: AtomicBool,
    /// Whether the lock is a running thread's.
    is_running: AtomicBool,
    /// The addresses of the record, the copy and the `Thread` of the one that yielded next on the same carrier.
    ///
    /// Queues are mostly fair, so that one tends to be continued next too, and can be fetched from memory meanwhile.
    follower: [AtomicUsize; 3],
}

impl Record {
    pub fn new(id: OwnerId) -> Self {
        let (parked, is_young, is_running, follower) = Default::default();
        Self { parked, id, is_young, is_running, follower }
    }

    /// The record of a `Continuation`.
    #[inline]
    pub fn of(continuation: Obj<'_>) -> Option<&'static Record> {
        // SAFETY: only `Record::assign` writes the field.
        unsafe { (continuation.get::<i64>(&CONTINUATION_RECORD) as *const Record).as_ref() }
    }

    /// Gives a `Continuation` a record, or takes that away.
    pub fn assign(continuation: Obj<'_>, record: Option<&'static Record>) {
        continuation.set(&CONTINUATION_RECORD, record.map_or(0, |record| std::ptr::from_ref(record) as i64));
        continuation.set(&CONTINUATION_OWNER, record.map_or(0, |record| record.id));
    }

    /// Notes in a `Continuation` where its frames have been copied to. 0 says that it has kept its stack instead.
    #[inline]
    pub fn note_copy(continuation: Obj<'_>, address: usize) {
        continuation.set(&CONTINUATION_FRAMES, address as i64);
    }

    /// Takes the stack that a `Continuation` with this record has kept.
    ///
    /// With many threads, neither the record nor a copy is in the processor's caches, so this asks for both at once.
    #[inline]
    pub fn take_stack(&self, continuation: Obj<'_>) -> Option<&'static Stack> {
        let copy = continuation.get::<i64>(&CONTINUATION_FRAMES) as usize;
        if copy == 0 {
            return self.lock().stack.take();
        }
        self.prefetch();
        prefetch_from(copy);
        let [next, next_copy, next_thread] = self.follower.each_ref().map(|address| address.load(Relaxed));
        if next != 0 {
            prefetch_record(next);
            [next_copy, next_thread].into_iter().for_each(prefetch_from);
        }
        None
    }

    #[inline]
    pub fn prefetch(&self) {
        prefetch_record(std::ptr::from_ref(self).addr());
    }

    /// It reads the record, so that is best asked for earlier.
    #[inline]
    pub fn prefetch_copy(&self) {
        self.parked.try_lock().inspect(|parked| prefetch_from(parked.copy.address()));
    }

    /// Notes the continuation that has yielded after this one, with the addresses of its copy and its `Thread`.
    #[inline]
    pub fn set_follower(&self, record: &Record, copy: usize, thread: usize) {
        for (known, address) in self.follower.iter().zip([std::ptr::from_ref(record).addr(), copy, thread]) {
            // A store would take the cache line from a carrier that runs this one already.
            if known.load(Relaxed) != address {
                known.store(address, Relaxed);
            }
        }
    }

    /// For whoever has its continuation to itself, and does not run it.
    #[inline]
    pub fn lock(&self) -> Locked<'_> {
        self.parked.lock()
    }

    /// For whoever else looks at it.
    #[inline]
    pub fn lock_unless_running(&self) -> Option<Locked<'_>> {
        loop {
            match self.parked.try_lock() {
                None if !self.is_running.load(Relaxed) => std::thread::yield_now(),
                outcome => return outcome,
            }
        }
    }

    /// Says, with the lock held, whether that is a running thread's.
    #[inline]
    pub fn set_running(&self, is_running: bool) {
        self.is_running.store(is_running, Relaxed);
    }

    /// Whether it holds a continuation's frames.
    pub fn is_parked(&self) -> bool {
        self.lock_unless_running().is_some_and(|parked| parked.stack.is_some() || !parked.copy.is_empty())
    }
}
