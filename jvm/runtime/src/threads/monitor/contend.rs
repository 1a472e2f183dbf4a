//! Getting a monitor that another thread holds, and passing one on.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::time::Duration;

use jvm_abi::{LOCKED, wake_count};
use jvm_heap::Ref;

use super::queues::{Goal, Monitor, Queued, Sleeper, Wait, Waiter, virtual_thread};
use super::spin::pause;
use crate::object::Obj;
use crate::threads::blocking::deadline_after;
use crate::threads::nesting::Departure;
use crate::threads::system::flush_all_threads;
use crate::threads::{Global, Thread, ThreadStatus};
use crate::vm::vm;

/// A contender looks at the monitor this often before it sleeps, pausing twice as long each time.
const SPIN_ROUNDS: u32 = 4;
/// Each look takes the cache line from the holder, who is quickest when left alone.
const FIRST_PAUSES: u32 = 32;
/// How late a thread can be that a release has missed.
const UNFENCED_SLEEP: Duration = Duration::from_millis(5);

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
        if !self.spin_for_monitor() {
            let waiter = self.new_waiter(0);
            self.publish_waiter(&waiter, ThreadStatus::Blocked);
            self.queue_to_enter(&waiter);
            self.acquire_in_turn(Wait { waiter, goal: Goal::Entry });
        }
        Ref(self.blocked_on.swap(0, Relaxed))
    }

    /// Takes the wanted monitor, for a waiter that is blocked and may be queued.
    pub(super) fn acquire_in_turn(&mut self, mut wait: Wait) {
        loop {
            while wait.waiter.is_queued(Queued::ToEnter) {
                match &wait.waiter.sleeper {
                    Sleeper::Carrier(_) => self.await_wakeup(None),
                    Sleeper::Virtual(root, scheduler) => {
                        scheduler.prepare_to_block(virtual_thread(self, root));
                        wait = self.leave_carrier(wait);
                    }
                }
            }
            if self.try_take() || self.spin_for_monitor() {
                Monitor::of(self, self.wanted()).arm();
                return self.publish_waiter(&wait.waiter, ThreadStatus::Runnable);
            }
            self.queue_to_enter(&wait.waiter);
        }
    }

    /// The callers' frames must own nothing but `wait`. They may be abandoned, for [`Thread::resume_wait`].
    pub(super) fn leave_carrier(&mut self, wait: Wait) -> Wait {
        self.nesting.wait.set(Some(wait));
        self.unmount(Departure::Monitor);
        self.nesting.wait.take().expect("a kept stack keeps its wait")
    }

    /// Queues, and makes sure that a release has not passed unseen.
    fn queue_to_enter(&mut self, waiter: &Arc<Waiter>) {
        let mut monitor = Monitor::of(self, self.wanted());
        monitor.enqueue(waiter.clone(), Queued::ToEnter);
        if !monitor.arm() {
            return;
        }
        drop(monitor);
        pause(FIRST_PAUSES);
        if self.is_still_held(waiter) && matches!(waiter.sleeper, Sleeper::Carrier(_)) {
            // The fence interrupts every processor, and most turns come before it is needed.
            self.await_wakeup(deadline_after(Some(UNFENCED_SLEEP)));
        }
        if self.is_still_held(waiter) {
            flush_all_threads();
            self.is_still_held(waiter);
        }
    }

    /// Whether a waiter is still queued behind a holder. If there is none, this wakes what that has failed to.
    fn is_still_held(&self, waiter: &Waiter) -> bool {
        let is_held = self.wanted().mark().load(SeqCst) & LOCKED != 0;
        if !is_held {
            self.wake_successors(self.wanted());
        }
        is_held && waiter.is_queued(Queued::ToEnter)
    }

    fn try_take(&self) -> bool {
        let mark = self.wanted().mark();
        mark.load(Relaxed) & LOCKED == 0 && mark.fetch_or(LOCKED, Acquire) & LOCKED == 0
    }

    fn spin_for_monitor(&self) -> bool {
        // Leaving a carrier takes less than one pause, and others wait already if the monitor is armed.
        let is_armed = || wake_count(self.wanted().mark().load(Relaxed)).load(Relaxed) != 0;
        let rounds = if self.owns_its_monitors() { u32::from(!is_armed()) } else { SPIN_ROUNDS };
        (0..rounds).any(|round| {
            pause(FIRST_PAUSES << round);
            self.try_take()
        })
    }

    #[inline]
    pub(super) fn release(&self, object: Obj<'_>) {
        if wake_count(object.mark().fetch_and(!LOCKED, SeqCst)).load(SeqCst) != 0 {
            self.wake_successors(object);
        }
    }

    #[cold]
    fn wake_successors(&self, object: Obj<'_>) {
        // Queueing gives an object a hash, so one without has no waiters.
        let successors = object.has_hash().then(|| Monitor::of(self, object).take_successors());
        successors.into_iter().flatten().for_each(|waiter| waiter.wake(self));
    }
}
