//! Sleeping and parking.

use std::time::{Duration, Instant};

use super::status::ThreadStatus;
use super::thread::{Peer, Thread};
use crate::exceptions::INTERRUPTED;
use crate::object::Result;
use crate::vm::vm;

/// When `timeout` runs out; `None` if never.
pub(super) fn deadline_after(timeout: Option<Duration>) -> Option<Instant> {
    Instant::now().checked_add(timeout?)
}

pub(super) fn has_passed(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| deadline <= Instant::now())
}

impl Thread {
    /// Tells the library what `peer` is doing.
    pub(super) fn publish_status(&self, peer: Peer, status: ThreadStatus) {
        peer.contention().change_status(status);
        if let Some(java_thread) = peer.java_thread(self) {
            vm().library.set_thread_status(java_thread, status);
        }
    }

    /// Whether its `Thread` is flagged as interrupted. The library copies a virtual thread's flag to the carrier.
    pub fn is_interrupted(&self, clear: bool) -> bool {
        self.platform_thread().is_some_and(|java_thread| vm().library.is_interrupted(java_thread, clear))
    }

    pub(super) fn await_wakeup(&mut self, deadline: Option<Instant>) {
        let wakeup = &self.carrier().thread().wakeup;
        self.blocking(|| wakeup.wait(deadline));
    }

    /// `Thread.sleep`.
    pub fn sleep(&mut self, duration: Duration) -> Result<()> {
        let deadline = deadline_after(Some(duration));
        self.publish_status(self.carrier(), ThreadStatus::Sleeping);
        while !self.is_interrupted(false) && !has_passed(deadline) {
            self.await_wakeup(deadline);
        }
        self.publish_status(self.carrier(), ThreadStatus::Runnable);
        if self.is_interrupted(true) { Err(self.throw(&INTERRUPTED, "sleep interrupted")) } else { Ok(()) }
    }

    /// `LockSupport.park`.
    pub fn park(&mut self, timeout: Option<Duration>) {
        let permit = &self.carrier().thread().permit;
        if permit.take() || self.is_interrupted(false) || timeout == Some(Duration::ZERO) {
            return;
        }
        let status = if timeout.is_some() { ThreadStatus::TimedParked } else { ThreadStatus::Parked };
        self.publish_status(self.carrier(), status);
        self.blocking(|| permit.wait(deadline_after(timeout)));
        self.publish_status(self.carrier(), ThreadStatus::Runnable);
    }
}
