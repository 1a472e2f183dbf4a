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

/// What one of the system's clocks shows; zero if there is no such clock.
#[inline]
pub fn time_on(clock: libc::clockid_t) -> Duration {
    Duration::from_nanos(read(clock) as u64)
}

/// The time of day. Linux does not let it be set before 1970.
#[inline]
pub fn since_epoch() -> Duration {
    time_on(libc::CLOCK_REALTIME)
}

/// How long the current thread has run.
pub fn processor_time() -> Duration {
    time_on(libc::CLOCK_THREAD_CPUTIME_ID)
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
