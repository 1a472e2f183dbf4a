//! State that a plug-in keeps for one thread.

use std::sync::Arc;

use super::thread::{Companion, Peer, Thread};

impl Thread {
    /// Its companion.
    pub fn companion(&self) -> Option<Arc<dyn Companion>> {
        self.companion.lock().unwrap().clone()
    }

    /// Gives it a companion for the rest of its life.
    pub fn set_companion(&self, companion: Arc<dyn Companion>) {
        *self.companion.lock().unwrap() = Some(companion);
        self.has_companion.set(true);
        if self.parent().is_some() {
            self.show_companion_to_carrier(true);
        }
    }

    /// Interrupts go to the carrier, which passes them on while this continuation is mounted.
    #[inline]
    pub(super) fn show_companion_to_carrier(&self, is_mounted: bool) {
        if self.has_companion.get() {
            *self.carrier().thread().mounted_companion.lock().unwrap() = self.companion().filter(|_| is_mounted);
        }
    }

    pub(super) fn part_from_companion(&mut self) {
        if self.has_companion.get() {
            let companion = self.companion.lock().unwrap().take();
            companion.inspect(|companion| companion.ended(self));
        }
    }
}

impl Peer {
    pub(super) fn interrupt_companion(self) {
        let mounted = self.thread().mounted_companion.lock().unwrap().clone();
        self.thread().companion().into_iter().chain(mounted).for_each(|companion| companion.interrupted());
    }
}
