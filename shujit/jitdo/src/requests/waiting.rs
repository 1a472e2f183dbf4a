//! How a thread waits for a reply, or for its strand's next request.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::link::Link;
use super::manager::{Manager, Pumped};
use super::strand::Strand;

/// Longer than a sleeping peer takes to wake, so that two sleepers find their way back to spinning.
const SPIN_TIME: Duration = Duration::from_micros(100);
/// After this many spins in vain, as on a busy machine or a slow network, only every so many waits spin.
const PATIENCE: u32 = 4;
const RETRY_PERIOD: u32 = 64;

impl Manager {
    /// Waits until `strand` has news, reading `link` meanwhile if no other thread does.
    pub fn await_news(&self, strand: &Strand, link: &Arc<Link>) {
        if !strand.take_news() && !self.attend(strand, link) {
            strand.sleep();
        }
    }

    /// Returns whether news came. It gives up as soon as a frame is for another thread, which is then the likelier
    /// to get the next one too.
    fn attend(&self, strand: &Strand, link: &Arc<Link>) -> bool {
        let Some(attendance) = link.attend() else { return false };
        let misses = link.missed_spins.load(Relaxed);
        link.missed_spins.store(misses.wrapping_add(1), Relaxed);
        let spins = misses < PATIENCE || misses.is_multiple_of(RETRY_PERIOD);
        let (mut spin_end, mut has_slept) = (spins.then(|| Instant::now() + SPIN_TIME), false);
        while link.is_open() {
            if spin_end.is_none_or(|end| end < Instant::now()) {
                strand.sleep_attending(link, &attendance);
                has_slept = true;
            }
            let pumped = self.pump(link);
            if strand.take_news() {
                if !has_slept {
                    link.missed_spins.store(0, Relaxed);
                }
                return true;
            }
            match pumped {
                Pumped::Nothing => {}
                Pumped::Part => spin_end = spins.then(|| Instant::now() + SPIN_TIME),
                Pumped::Mail => return false,
            }
        }
        false
    }
}
