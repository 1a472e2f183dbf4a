//! `System` and `Runtime`: clocks, memory and processors.

use jvm_runtime::clock::{NANOS_PER_SECOND, since_epoch};
use jvm_runtime::statistics::collection_history;
use jvm_runtime::{KnownClass, Local, Result, Thread, vm};

use crate::bridge::enter_vm_here;
use crate::machine;
use crate::settings::settings;

/// `java.lang.System`.
pub static SYSTEM: KnownClass = KnownClass::new("java/lang/System");

pub fn identity_hash_code(thread: &mut Thread, object: Option<Local>) -> Result<i32> {
    object.map_or(Ok(0), |object| thread.identity_hash(object))
}

/// `VM.getNanoTimeAdjustment`: the nanoseconds since `offset` seconds after the epoch; -1 if that is too far off.
pub fn nanos_since(_: &mut Thread, offset: i64) -> Result<i64> {
    let now = since_epoch();
    let seconds = (now.as_secs() as i64).saturating_sub(offset);
    let is_near = seconds.unsigned_abs() <= u32::MAX.into();
    Ok(if is_near { seconds * NANOS_PER_SECOND + i64::from(now.subsec_nanos()) } else { -1 })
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

/// The milliseconds since the whole heap was last collected. RMI asks for a collection when that is long ago.
#[unsafe(no_mangle)]
extern "C" fn JVM_MaxObjectInspectionAge() -> i64 {
    let [_, full] = collection_history().last;
    vm().started.elapsed().saturating_sub(full.end).as_millis() as i64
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
