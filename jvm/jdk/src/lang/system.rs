//! `System` and `Runtime`: clocks, memory and processors.

use std::time::{Duration, SystemTime};

use jvm_runtime::{KnownClass, Local, Result, Thread, vm};

use crate::bridge::{JObject, enter_vm_here};
use crate::machine;
use crate::settings::settings;

/// `java.lang.System`.
pub static SYSTEM: KnownClass = KnownClass::new("java/lang/System");

pub const NANOS_PER_SECOND: i64 = 1_000_000_000;

pub fn identity_hash_code(thread: &mut Thread, object: Option<Local>) -> Result<i32> {
    object.map_or(Ok(0), |object| thread.identity_hash(object))
}

fn since_epoch() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

pub fn current_time_millis(_: &mut Thread) -> Result<i64> {
    Ok(since_epoch().as_millis() as i64)
}

pub fn nano_time(_: &mut Thread) -> Result<i64> {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: only writes `now`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    Ok(now.tv_sec * NANOS_PER_SECOND + now.tv_nsec)
}

exports! {
    /// The nanoseconds since `offset` seconds after the epoch; -1 if that is too far off.
    fn JVM_GetNanoTimeAdjustment(_thread, _class: JObject, offset: i64) -> i64 {
        let now = since_epoch();
        let seconds = (now.as_secs() as i64).saturating_sub(offset);
        let is_near = seconds.unsigned_abs() <= u32::MAX.into();
        Ok(if is_near { seconds * NANOS_PER_SECOND + i64::from(now.subsec_nanos()) } else { -1 })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_GC() {
    if !settings().ignores_explicit_gc {
        // SAFETY: a native method calls this.
        unsafe {
            enter_vm_here(|thread| {
                thread.collect_all();
                Ok(())
            })
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_TotalMemory() -> usize {
    vm().heap.usage().committed
}

#[unsafe(no_mangle)]
extern "C" fn JVM_FreeMemory() -> usize {
    let usage = vm().heap.usage();
    usage.committed.saturating_sub(usage.used)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_MaxMemory() -> usize {
    vm().heap.usage().max
}

#[unsafe(no_mangle)]
pub extern "C" fn JVM_ActiveProcessorCount() -> u32 {
    settings().processor_count.map_or_else(|| machine::processor_count() as u32, u32::from)
}
