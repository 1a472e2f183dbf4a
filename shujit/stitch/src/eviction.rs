//! Making room in a full code cache. A compiler may not stop the world, so a short-lived thread does.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use jvm_runtime::{Thread, spawn};
use shujit_x64::CodeCache;

/// A program whose code does not fit is interpreted in part, rather than stopped all the time.
const LEAST_INTERVAL: Duration = Duration::from_millis(20);

static IS_EVICTING: AtomicBool = AtomicBool::new(false);

/// Returns whether the cache is full. If so, there will soon be room.
pub fn evict_if_full(cache: &'static CodeCache) -> bool {
    let is_full = cache.is_full();
    if is_full && !IS_EVICTING.swap(true, SeqCst) {
        let started = spawn(0, |_| move |thread: &mut Thread| evict(thread, cache));
        if started.is_err() {
            IS_EVICTING.store(false, SeqCst);
        }
    }
    is_full
}

fn evict(thread: &mut Thread, cache: &CodeCache) {
    let held = thread.blocking(|| cache.hold());
    thread.stop_world(|world| cache.evict(world, held));
    thread.blocking(|| std::thread::sleep(LEAST_INTERVAL));
    IS_EVICTING.store(false, SeqCst);
}
