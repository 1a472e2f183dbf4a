//! Getting a monitor that another thread holds, and passing one on.

use std::hint::spin_loop;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use jvm_abi::{LOCKED, PARKED};
use jvm_heap::Ref;

use super::queues::{Monitor, Queued, Sleeper, Waiter, virtual_thread};
use crate::object::Obj;
use crate::threads::{Global, Thread, ThreadStatus};
use crate::vm::vm;

/// A contender looks at the monitor this often before it sleeps, pausing twice as long each time.
const SPIN_ROUNDS: u32 = 7;

impl Thread {
    /// The object whose monitor this stopped thread waits on or for.
    pub fn blocking_object(&self) -> Option<Obj<'_>> {
        self.load(&self.blocked_on)
    }

    pub(super) fn wanted(&self) -> Obj<'_> {
        self.blocking_object().expect("the thread is after a monitor")
    }

    /// Decides how to wait, from inside this many native methods of the monitor's own.
    pub(super) fn new_waiter(&self, own_natives: u32) -> Arc<Waiter> {
        let as_virtual = || {
            let scheduler = vm().library.monitor_scheduler()?;
            let java_thread = self.load(&self.context.java_thread)?;
            (self.pinned_below(own_natives).is_none() && scheduler.can_unmount(java_thread))
                .then(|| Sleeper::Virtual(Global::new(java_thread, false), scheduler))
        };
        Waiter::new(self.is_virtual_thread().then(as_virtual).flatten().unwrap_or(Sleeper::Carrier(self.carrier())))
    }

    /// Tells the library what a waiter's carrier is doing, if it has kept one.
    pub(super) fn publish_waiter(&self, waiter: &Waiter, status: ThreadStatus) {
        if let Sleeper::Carrier(carrier) = waiter.sleeper {
            self.publish_status(carrier, status);
        }
    }

    /// Takes the monitor of `object`, which another thread held just now. Returns where the object is then.
    #[cold]
    pub(super) fn contend(&mut self, object: Ref) -> Ref {
        self.blocked_on.store(object.0, Relaxed);
        if !self.spin_for(LOCKED) {
            let waiter = self.new_waiter(0);
            self.publish_waiter(&waiter, ThreadStatus::Blocked);
            self.queue_if_locked(&waiter);
            self.acquire_in_turn(&waiter);
        }
        Ref(self.blocked_on.swap(0, Relaxed))
    }

    /// Takes the wanted monitor, for a waiter that is blocked and may be queued.
    pub(super) fn acquire_in_turn(&mut self, waiter: &Arc<Waiter>) {
        loop {
            while waiter.is_queued(Queued::ToEnter) {
                match &waiter.sleeper {
                    Sleeper::Carrier(_) => self.await_wakeup(None),
                    Sleeper::Virtual(root, scheduler) => {
                        scheduler.prepare_to_block(virtual_thread(self, root));
                        self.unmount();
                    }
                }
            }
            if self.spin_for(LOCKED | PARKED) {
                return self.publish_waiter(waiter, ThreadStatus::Runnable);
            }
            self.queue_if_locked(waiter);
        }
    }

    fn queue_if_locked(&self, waiter: &Arc<Waiter>) {
        let mut monitor = Monitor::of(self, self.wanted());
        let flag_if_locked = |mark: u32| (mark & LOCKED != 0).then_some(mark | PARKED);
        if self.wanted().mark().fetch_update(SeqCst, SeqCst, flag_if_locked).is_ok() {
            monitor.enqueue(waiter.clone(), Queued::ToEnter);
        }
    }

    fn spin_for(&self, bits: u32) -> bool {
        let mark = self.wanted().mark();
        (0..SPIN_ROUNDS).any(|round| {
            let taken = mark.fetch_update(Acquire, Relaxed, |mark| (mark & LOCKED == 0).then_some(mark | bits));
            if taken.is_err() {
                (0..4 << round).for_each(|_| spin_loop());
            }
            taken.is_ok()
        })
    }

    #[inline]
    pub(super) fn release(&self, object: Obj<'_>) {
        if object.mark().fetch_and(!(LOCKED | PARKED), Release) & PARKED != 0 {
            self.wake_successors(object);
        }
    }

    #[cold]
    fn wake_successors(&self, object: Obj<'_>) {
        let successors = Monitor::of(self, object).take_successors();
        successors.for_each(|waiter| waiter.wake(self));
    }
}
