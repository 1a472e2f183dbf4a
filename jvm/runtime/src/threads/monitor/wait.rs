//! `Object.wait` and `notify`.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use jvm_heap::Ref;

use super::queues::{Goal, Monitor, Queued, Sleeper, Wait, virtual_thread};
use crate::exceptions::INTERRUPTED;
use crate::object::{Local, Result};
use crate::threads::blocking::{deadline_after, has_passed};
use crate::threads::{Thread, ThreadStatus};

impl Thread {
    fn require_monitor(&mut self, object: Local) -> Result<()> {
        if self.holds_monitor(object.obj(self)) { Ok(()) } else { Err(self.throw_not_owner()) }
    }

    /// `Object.wait`.
    pub fn wait_on(&mut self, object: Local, timeout: Option<Duration>) -> Result<()> {
        if let Some(hooks) = object.obj(self).hooks() {
            return self.foreign(|thread| hooks.wait(thread, object, timeout));
        }
        self.require_monitor(object)?;
        if self.is_interrupted(true) {
            return Err(self.throw_bare(&INTERRUPTED));
        }
        let (waiter, deadline) = (self.new_waiter(1), deadline_after(timeout));
        self.blocked_on.store(object.obj(self).raw().0, Relaxed);
        self.publish_waiter(
            &waiter,
            if timeout.is_some() { ThreadStatus::TimedWaiting } else { ThreadStatus::Waiting },
        );
        Monitor::of(self, self.wanted()).enqueue(waiter.clone(), Queued::ForNotify);
        self.release(self.wanted());
        if matches!(waiter.sleeper, Sleeper::Carrier(_)) {
            self.spin_if_promising(|| waiter.is_queued(Queued::No));
        }
        self.finish_waiting_on(Wait { waiter, goal: Goal::Notification(deadline) })
    }

    /// Spins until `is_over`, for about as long as being woken takes, unless that has not paid on this carrier.
    pub fn spin_if_promising(&self, is_over: impl Fn() -> bool) {
        self.carrier().thread().spin_record.spin_if_promising(is_over);
    }

    /// Does the rest of an `Object.wait`, or of a `monitorenter` by the frame at this address.
    pub(in crate::threads) fn resume_wait(&mut self, wait: Wait, frame: usize) -> Result<()> {
        let Goal::Entry = wait.goal else { return self.finish_waiting_on(wait) };
        self.acquire_in_turn(wait);
        self.push_lock_entry(Ref(self.blocked_on.swap(0, Relaxed)), frame, false);
        Ok(())
    }

    fn finish_waiting_on(&mut self, mut wait: Wait) -> Result<()> {
        while let Goal::Notification(deadline) = wait.goal {
            let mut monitor = Monitor::of(self, self.wanted());
            if !wait.waiter.is_queued(Queued::ForNotify) {
                wait.goal = Goal::Reentry { was_notified: true };
            } else if self.is_interrupted(false) || has_passed(deadline) {
                monitor.withdraw(&wait.waiter);
                self.publish_waiter(&wait.waiter, ThreadStatus::Blocked);
                wait.goal = Goal::Reentry { was_notified: false };
            } else if let Sleeper::Virtual(root, scheduler) = &wait.waiter.sleeper {
                let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
                scheduler.prepare_to_wait(virtual_thread(self, root), left);
                drop(monitor);
                wait = self.leave_carrier(wait);
            } else {
                drop(monitor);
                self.await_wakeup(deadline);
            }
        }
        let was_notified = matches!(wait.goal, Goal::Reentry { was_notified: true });
        self.acquire_in_turn(wait);
        self.blocked_on.store(0, Relaxed);
        // A notified thread returns normally, or the notification would be lost (JLS 17.2.4).
        if !was_notified && self.is_interrupted(true) { Err(self.throw_bare(&INTERRUPTED)) } else { Ok(()) }
    }

    /// `Object.notify` or `notifyAll`. The waiters wake when the monitor is released.
    pub fn notify(&mut self, object: Local, all: bool) -> Result<()> {
        if let Some(hooks) = object.obj(self).hooks() {
            return hooks.notify(self, object, all);
        }
        self.require_monitor(object)?;
        let object = object.obj(self);
        // Queueing gives an object a hash, so one without has no waiters.
        if !object.has_hash() {
            return Ok(());
        }
        let mut monitor = Monitor::of(self, object);
        for _ in 0..if all { usize::MAX } else { 1 } {
            let Some(waiter) = monitor.take_waiting() else { break };
            self.publish_waiter(&waiter, ThreadStatus::Blocked);
            if let Sleeper::Virtual(root, scheduler) = &waiter.sleeper {
                scheduler.notified(virtual_thread(self, root));
            }
            monitor.enqueue(waiter, Queued::ToEnter);
            monitor.arm();
        }
        Ok(())
    }
}
