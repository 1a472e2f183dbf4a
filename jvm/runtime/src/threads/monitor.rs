//! Monitors.
//!
//! A monitor is two bits in its object's header and entries on its holder's lock stack. Threads that wait on
//! or for one queue in a side table, found by the object's hash, so there is nothing to inflate or reclaim.
//!
//! Releasing clears `PARKED` and wakes one thread. That thread sets the bit again, when it gets the monitor
//! or queues anew, so a busy holder pays for one wake-up at a time.

use std::collections::VecDeque;
use std::hint::spin_loop;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use jvm_abi::{LOCKED, PARKED};
use jvm_heap::Ref;

use super::blocking::{deadline_after, has_passed};
use super::thread::{Peer, Thread, ThreadStatus};
use crate::exceptions::INTERRUPTED;
use crate::meta::Method;
use crate::object::{Local, Obj, Result};

const QUEUE_COUNT: usize = 256;
/// A contender looks at the monitor this often before it sleeps, pausing twice as long each time.
const SPIN_ROUNDS: u32 = 7;

static QUEUES: [Mutex<VecDeque<Peer>>; QUEUE_COUNT] = [const { Mutex::new(VecDeque::new()) }; QUEUE_COUNT];

/// Why a thread is in a queue. It changes only under that queue's lock.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Queued {
    No,
    ToEnter,
    ForNotify,
}

impl Peer {
    fn is_queued(self, reason: Queued) -> bool {
        self.thread().queued.load(Acquire) == reason as u8
    }

    fn set_queued(self, reason: Queued) {
        self.thread().queued.store(reason as u8, Release);
    }
}

impl Thread {
    /// `monitorenter`. `frame` is the address of the frame that takes the lock, for thread dumps.
    ///
    /// # Safety
    /// `object` is a current, non-null reference.
    #[inline]
    pub unsafe fn enter_monitor(&mut self, object: Ref, frame: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        let (mark, hooks) = unsafe { (self.assume(object).mark(), self.assume(object).hooks()) };
        if mark.fetch_or(LOCKED, Acquire) & LOCKED == 0 {
            self.push_lock_entry(object, frame, false);
        } else if let Some(hooks) = hooks {
            // SAFETY: the caller's promise.
            return unsafe { self.with_rooted(object, |thread, object| hooks.lock(thread, object)) };
        } else if self.newest_lock_entry(object).is_some() {
            self.push_lock_entry(object, frame, true);
        } else {
            self.blocked_on.store(object.0, Relaxed);
            let object = self.contend(false);
            self.push_lock_entry(object, frame, false);
        }
        Ok(())
    }

    /// `monitorexit`. It may collect, and keeps an exception in flight unless it throws.
    ///
    /// # Safety
    /// `object` is a current, non-null reference.
    #[inline]
    pub unsafe fn leave_monitor(&mut self, object: Ref) -> Result<()> {
        // SAFETY: the caller's promise.
        let was_held =
            unsafe { self.exit_monitor(self.assume(object)) || self.with_rooted(object, Thread::unlock_hooked) };
        if was_held { Ok(()) } else { Err(self.throw_not_owner()) }
    }

    /// Releases the monitor of a synchronized `method` that has ended with `outcome`, and gives that anew.
    ///
    /// # Safety
    /// `object` is a current, non-null reference, and a result is current and of the method's type.
    pub unsafe fn leave_synchronized(&mut self, object: Ref, method: &Method, outcome: Result<u64>) -> Result<u64> {
        // SAFETY: the caller's promise.
        unsafe {
            if self.exit_monitor(self.assume(object)) {
                return outcome;
            }
            self.scope(|thread| {
                let result = outcome.map(|bits| thread.value_of(method.result, bits));
                thread.leave_monitor(object).and(result).map(|result| result.bits(thread))
            })
        }
    }

    /// `monitorenter`, from Rust.
    pub fn lock(&mut self, object: Local) -> Result<()> {
        // SAFETY: read from a root just now.
        unsafe { self.enter_monitor(object.obj(self).raw(), jvm_abi::stack_pointer()) }
    }

    /// `monitorexit`, from Rust.
    pub fn unlock(&mut self, object: Local) -> Result<()> {
        // SAFETY: read from a root just now.
        unsafe { self.leave_monitor(object.obj(self).raw()) }
    }

    /// `Thread.holdsLock`.
    pub fn holds_lock(&mut self, object: Local) -> Result<bool> {
        match object.obj(self).hooks() {
            Some(hooks) => hooks.holds_lock(self, object),
            None => Ok(self.holds_monitor(object.obj(self))),
        }
    }

    /// Releases a plain object's monitor. Returns false, and throws nothing, if the thread does not hold it.
    #[inline]
    #[must_use]
    pub fn exit_monitor(&self, object: Obj<'_>) -> bool {
        // A hooked object has no entry, and the search for one would pass them all.
        let position = if object.is_hooked() { None } else { self.newest_lock_entry(object.raw()) };
        let Some(position) = position else { return false };
        if !self.remove_lock_entry(position) {
            self.release(object);
        }
        true
    }

    /// Runs `body` while holding the monitor of `object`, which is not hookable.
    pub fn synchronized<R>(&mut self, object: Local, body: impl FnOnce(&mut Thread) -> R) -> R {
        self.lock(object).expect("only a hook can refuse a monitor");
        let result = body(self);
        let _released_by_body = !self.exit_monitor(object.obj(self));
        result
    }

    /// Whether it holds a plain object's monitor. For a stopped thread, a monitor that it waits on is not held.
    pub fn holds_monitor(&self, object: Obj<'_>) -> bool {
        self.peer().blocked_on() != object.raw() && self.newest_lock_entry(object.raw()).is_some()
    }

    /// The object whose monitor this stopped thread waits on or for.
    pub fn blocking_object(&self) -> Option<Obj<'_>> {
        self.load(&self.blocked_on)
    }

    pub(super) fn release_all_monitors(&self) {
        while let Some(object) = self.lock_entries().last().and_then(|entry| self.load(&entry.object)) {
            assert!(self.exit_monitor(object));
        }
    }

    fn queue_of(&self, object: Obj<'_>) -> MutexGuard<'static, VecDeque<Peer>> {
        QUEUES[self.header_hash(object) as usize % QUEUE_COUNT].lock().unwrap()
    }

    fn wanted(&self) -> Obj<'_> {
        self.blocking_object().expect("the thread is after a monitor")
    }

    /// Takes the monitor of `blocked_on`, and clears that.
    #[cold]
    fn contend(&mut self, mut was_queued: bool) -> Ref {
        let mut is_blocked = was_queued;
        while !self.spin_for(self.wanted(), if was_queued { LOCKED | PARKED } else { LOCKED }) {
            if !std::mem::replace(&mut is_blocked, true) {
                self.publish_status(self.peer(), ThreadStatus::Blocked);
            }
            let mut queue = self.queue_of(self.wanted());
            let flag_if_locked = |mark: u32| (mark & LOCKED != 0).then_some(mark | PARKED);
            if self.wanted().mark().fetch_update(SeqCst, SeqCst, flag_if_locked).is_ok() {
                self.peer().set_queued(Queued::ToEnter);
                queue.push_back(self.peer());
                drop(queue);
                self.await_turn();
                was_queued = true;
            }
        }
        if is_blocked {
            self.publish_status(self.peer(), ThreadStatus::Runnable);
        }
        Ref(self.blocked_on.swap(0, Relaxed))
    }

    fn spin_for(&self, object: Obj<'_>, bits: u32) -> bool {
        (0..SPIN_ROUNDS).any(|round| {
            let taken =
                object.mark().fetch_update(Acquire, Relaxed, |mark| (mark & LOCKED == 0).then_some(mark | bits));
            if taken.is_err() {
                (0..4 << round).for_each(|_| spin_loop());
            }
            taken.is_ok()
        })
    }

    fn await_turn(&mut self) {
        while self.peer().is_queued(Queued::ToEnter) {
            self.await_wakeup(None);
        }
    }

    #[inline]
    fn release(&self, object: Obj<'_>) {
        if object.mark().fetch_and(!(LOCKED | PARKED), Release) & PARKED != 0 {
            self.wake_one(object);
        }
    }

    #[cold]
    fn wake_one(&self, object: Obj<'_>) {
        let mut queue = self.queue_of(object);
        let next = queue.iter().position(|peer| peer.is_queued(Queued::ToEnter) && peer.blocked_on() == object.raw());
        if let Some(peer) = next.and_then(|position| queue.remove(position)) {
            peer.set_queued(Queued::No);
            drop(queue);
            peer.thread().wakeup.set();
        }
    }

    fn require_monitor(&mut self, object: Local) -> Result<()> {
        if self.holds_monitor(object.obj(self)) { Ok(()) } else { Err(self.throw_not_owner()) }
    }

    /// `Object.wait`.
    pub fn wait_on(&mut self, object: Local, timeout: Option<Duration>) -> Result<()> {
        if let Some(hooks) = object.obj(self).hooks() {
            return hooks.wait(self, object, timeout);
        }
        self.require_monitor(object)?;
        let was_notified = !self.is_interrupted(false) && self.await_notify(object, timeout);
        // A notified thread returns normally, or the notification would be lost (JLS 17.2.4).
        if !was_notified && self.is_interrupted(true) { Err(self.throw_bare(&INTERRUPTED)) } else { Ok(()) }
    }

    fn await_notify(&mut self, object: Local, timeout: Option<Duration>) -> bool {
        let (this, deadline) = (self.peer(), deadline_after(timeout));
        self.blocked_on.store(object.obj(self).raw().0, Relaxed);
        self.publish_status(this, if timeout.is_some() { ThreadStatus::TimedWaiting } else { ThreadStatus::Waiting });
        this.set_queued(Queued::ForNotify);
        self.queue_of(self.wanted()).push_back(this);
        self.release(self.wanted());
        while this.is_queued(Queued::ForNotify) && !self.is_interrupted(false) && !has_passed(deadline) {
            self.await_wakeup(deadline);
        }
        let mut queue = self.queue_of(self.wanted());
        let was_notified = !this.is_queued(Queued::ForNotify);
        if !was_notified {
            queue.retain(|&peer| peer != this);
            this.set_queued(Queued::No);
            self.publish_status(this, ThreadStatus::Blocked);
        }
        drop(queue);
        self.await_turn();
        self.contend(true);
        was_notified
    }

    /// `Object.notify` or `notifyAll`. The waiters wake when the monitor is released.
    pub fn notify(&mut self, object: Local, all: bool) -> Result<()> {
        if let Some(hooks) = object.obj(self).hooks() {
            return hooks.notify(self, object, all);
        }
        self.require_monitor(object)?;
        let object = object.obj(self);
        // Queueing gives an object a hash, so one without has no waiters.
        if object.has_hash() {
            let queue = self.queue_of(object);
            let waiters =
                queue.iter().filter(|peer| peer.is_queued(Queued::ForNotify) && peer.blocked_on() == object.raw());
            for &peer in waiters.take(if all { usize::MAX } else { 1 }) {
                self.publish_status(peer, ThreadStatus::Blocked);
                peer.set_queued(Queued::ToEnter);
                object.mark().fetch_or(PARKED, SeqCst);
            }
        }
        Ok(())
    }
}
