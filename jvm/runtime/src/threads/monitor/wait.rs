//! `Object.wait` and `notify`.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::queues::{Monitor, Queued, Sleeper, virtual_thread};
use crate::exceptions::INTERRUPTED;
use crate::object::{Local, Result};
use crate::threads::blocking::{deadline_after, has_passed};
use crate::threads::nesting::Departure;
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
        let was_notified = !self.is_interrupted(false) && self.await_notify(object, timeout);
        // A notified thread returns normally, or the notification would be lost (JLS 17.2.4).
        if !was_notified && self.is_interrupted(true) { Err(self.throw_bare(&INTERRUPTED)) } else { Ok(()) }
    }

    fn await_notify(&mut self, object: Local, timeout: Option<Duration>) -> bool {
        let (waiter, deadline) = (self.new_waiter(1), deadline_after(timeout));
        self.blocked_on.store(object.obj(self).raw().0, Relaxed);
        self.publish_waiter(
            &waiter,
            if timeout.is_some() { ThreadStatus::TimedWaiting } else { ThreadStatus::Waiting },
        );
        Monitor::of(self, self.wanted()).enqueue(waiter.clone(), Queued::ForNotify);
        self.release(self.wanted());
        if matches!(waiter.sleeper, Sleeper::Carrier(_)) {
            self.carrier().thread().spin_record.spin_if_promising(|| waiter.is_queued(Queued::No));
        }
        let was_notified = loop {
            let mut monitor = Monitor::of(self, self.wanted());
            if !waiter.is_queued(Queued::ForNotify) {
                break true;
            } else if self.is_interrupted(false) || has_passed(deadline) {
                monitor.withdraw(&waiter);
                self.publish_waiter(&waiter, ThreadStatus::Blocked);
                break false;
            } else if let Sleeper::Virtual(root, scheduler) = &waiter.sleeper {
                let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
                scheduler.prepare_to_wait(virtual_thread(self, root), left);
                drop(monitor);
                self.unmount(Departure::Monitor);
            } else {
                drop(monitor);
                self.await_wakeup(deadline);
            }
        };
        self.acquire_in_turn(&waiter);
        self.blocked_on.store(0, Relaxed);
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
