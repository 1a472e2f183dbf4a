//! The clocks that Java programs read.

use std::time::Duration;

/// How many nanoseconds a second has.
pub const NANOS_PER_SECOND: i64 = 1_000_000_000;
const NANOS_PER_MILLI: i64 = 1_000_000;

#[inline]
fn read(clock: libc::clockid_t) -> i64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: only writes `now`.
    unsafe { libc::clock_gettime(clock, &mut now) };
    now.tv_sec * NANOS_PER_SECOND + now.tv_nsec
}

/// The time of day. Linux does not let it be set before 1970.
#[inline]
pub fn since_epoch() -> Duration {
    Duration::from_nanos(read(libc::CLOCK_REALTIME) as u64)
}

/// `System.currentTimeMillis`.
#[inline]
pub fn current_time_millis() -> i64 {
    read(libc::CLOCK_REALTIME) / NANOS_PER_MILLI
}

/// `System.nanoTime`.
#[inline]
pub fn nano_time() -> i64 {
    read(libc::CLOCK_MONOTONIC)
}
