//! How a thread waits for a reply, or for its strand's next request.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::link::{Attendance, Link};
use super::manager::{Manager, Pumped};
use super::strand::Strand;

/// Longer than a sleeping peer takes to wake, so that two sleepers find their way back to spinning.
const SPIN_TIME: Duration = Duration::from_micros(100);
/// After this many spins in vain, as on a busy machine or a slow network, only every so many waits spin.
const PATIENCE: u32 = 4;
const RETRY_PERIOD: u32 = 64;

/// A frame that is held back until its sender is ready to read the answer.
pub struct Outgoing {
    /// Where it goes.
    pub link: Arc<Link>,
    /// The frame.
    pub frame: Vec<u8>,
}

impl Outgoing {
    /// Sends it now.
    pub fn send(self) {
        self.link.send(&self.frame);
    }
}

impl Manager {
    /// Sends `unsent`, and waits until `strand` has news, reading `link` meanwhile if no other thread does.
    pub fn await_news(&self, strand: &Strand, link: &Arc<Link>, unsent: Option<Outgoing>) {
        // Attending comes first, or a quick answer would wake the keeper. But somebody must read while we wait
        // for room, or two nodes that both write would wait for each other.
        let mut attendance = link.attend();
        if let Some(Outgoing { link, frame }) = unsent {
            link.send_with(&frame, || attendance = None);
        }
        let attend = || attendance.or_else(|| link.attend()).is_some_and(|held| self.attend(strand, link, &held));
        if !strand.take_news() && !attend() {
            strand.sleep();
        }
    }

    /// Returns whether news came. It gives up as soon as a frame is for another thread, which is then the likelier
    /// to get the next one too.
    fn attend(&self, strand: &Strand, link: &Arc<Link>, attendance: &Attendance<'_>) -> bool {
        let misses = link.missed_spins.load(Relaxed);
        let spins = misses < PATIENCE || misses.is_multiple_of(RETRY_PERIOD);
        let mut spin_end = spins.then(|| Instant::now() + SPIN_TIME);
        // An answer that is there at once, as from a peer on the same processor, says nothing about spinning.
        let (mut has_spun, mut has_slept) = (false, false);
        while link.is_open() {
            if spin_end.is_none_or(|end| end < Instant::now()) {
                strand.sleep_attending(link, attendance);
                has_slept = true;
            }
            let pumped = self.pump(link);
            if strand.take_news() {
                if has_spun || has_slept {
                    link.missed_spins.store(if has_slept { misses.wrapping_add(1) } else { 0 }, Relaxed);
                }
                return true;
            }
            match pumped {
                Pumped::Nothing => has_spun = true,
                Pumped::Part => spin_end = spins.then(|| Instant::now() + SPIN_TIME),
                Pumped::Mail => return false,
            }
        }
        false
    }
}
