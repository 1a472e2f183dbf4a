//! A link's own thread. It reads while nobody attends, and tells a slow peer from a silent one.
//!
//! It runs no Java code, so a node answers pings during a long call or collection. It pings only while the link
//! is engaged, so an idle node never wakes.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Instant;

use super::link::Link;
use super::manager::Manager;
use crate::wire::Envelope;

/// Silence is counted in ticks, not read off the clock, so that a pause of our own is not blamed on the peer.
const TICKS_PER_TIMEOUT: u32 = 8;

impl Manager {
    /// Keeps `link` until it closes.
    pub(super) fn keep(&self, link: &Arc<Link>) {
        let (mut last_tick, mut silent_ticks) = (Instant::now(), 0);
        self.route_arrived(link, &mut link.receiver.lock().unwrap());
        while link.is_open() {
            let (timeout, is_dormant) = (self.timeout(), link.is_dormant.load(SeqCst));
            let tick = timeout / TICKS_PER_TIMEOUT;
            link.keeper_sleep((!is_dormant).then(|| tick.saturating_sub(last_tick.elapsed())));
            self.pump(link);
            if is_dormant {
                (last_tick, silent_ticks) = (Instant::now(), 0);
            } else if last_tick.elapsed() >= tick {
                last_tick = Instant::now();
                silent_ticks = if link.was_heard.swap(false, SeqCst) { 0 } else { silent_ticks + 1 };
                // The silence began up to a tick before the count did.
                if silent_ticks + 1 >= TICKS_PER_TIMEOUT {
                    link.close(format_args!("it was silent for {timeout:?}"));
                } else {
                    ping_or_doze(link);
                }
            }
        }
        self.announce_closed(link);
    }
}

fn ping_or_doze(link: &Link) {
    // Set first: whoever engages the link from here on sees it, and rings.
    link.is_dormant.store(true, SeqCst);
    if link.engagements.load(SeqCst) > 0 || link.receiver.lock().unwrap().is_midway() {
        link.is_dormant.store(false, SeqCst);
        link.beat(Envelope::Ping);
    }
}
