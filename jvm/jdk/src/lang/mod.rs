//! The natives at the bottom of `java.lang`: `Object`, `System`, `Runtime` and `Thread`.

mod absent;
mod continuation;
pub mod inspect;
mod java_thread;
mod platform_string;
mod system;
mod thread_life;
mod thread_natives;
mod virtual_machine;
mod virtual_thread;

use jvm_runtime::{Local, Result, Thread, clock};

use crate::bridge::{Builtins, register_natives};
pub use java_thread::JavaThread;
pub use platform_string::platform_string;
pub use system::SYSTEM;
pub use thread_life::{
    adopt_main_thread, attach_java_thread, await_other_threads, create_main_thread, detach_java_thread, enliven,
    main_thread_and_group,
};
pub use virtual_thread::Scheduler;

/// The natives that programs call often, and those that HotSpot registers itself.
pub const BUILTINS: Builtins = builtins! {
    "java/lang/Object" {
        "getClass" => |thread: &mut Thread, object: Local| Ok(object.obj(thread).class()),
        "hashCode" => Thread::identity_hash,
        "clone" => Thread::clone_object,
        "notify" => |thread: &mut Thread, object: Local| thread.notify(object, false),
        "notifyAll" => |thread: &mut Thread, object: Local| thread.notify(object, true),
        "wait(J)" => thread_natives::wait,
        "wait0" => thread_natives::wait,
    }
    "java/lang/Double" {
        "doubleToRawLongBits" => |_: &mut Thread, value: f64| Ok(value.to_bits() as i64),
        "longBitsToDouble" => |_: &mut Thread, bits: i64| Ok(f64::from_bits(bits as u64)),
    }
    "java/lang/Float" {
        "floatToRawIntBits" => |_: &mut Thread, value: f32| Ok(value.to_bits() as i32),
        "intBitsToFloat" => |_: &mut Thread, bits: i32| Ok(f32::from_bits(bits as u32)),
    }
    "java/lang/StrictMath" {
        "sqrt" => |_: &mut Thread, value: f64| Ok(value.sqrt()),
    }
    "java/lang/String" {
        "intern" => intern,
    }
    "java/lang/System" {
        "arraycopy" => Thread::copy_array,
        "identityHashCode" => system::identity_hash_code,
        "currentTimeMillis" => |_: &mut Thread| Ok(clock::current_time_millis()),
        "nanoTime" => |_: &mut Thread| Ok(clock::nano_time()),
    }
    "java/lang/Thread" {
        "currentThread" => thread_natives::current,
        "currentCarrierThread" => thread_natives::current_carrier,
        "setCurrentThread" => thread_natives::set_current,
        "holdsLock" => Thread::holds_lock,
        "scopedValueCache" => thread_natives::scoped_value_cache,
        "setScopedValueCache" => thread_natives::set_scoped_value_cache,
        // It keeps an argument where `findScopedValueBindings` can see it.
        "ensureMaterializedForStackWalk" => |_: &mut Thread, _: Option<Local>| Ok(()),
        // Only Windows has such an event.
        "clearInterruptEvent" => |_: &mut Thread| Ok(()),
    }
    "java/lang/VirtualThread" {
        "registerNatives" => register_natives,
        "takeVirtualThreadListToUnblock" => virtual_thread::take_unblocked,
        // These tell agents and the flight recorder, and there are none.
        "notifyJvmtiStart" => |_: &mut Thread, _: Local| Ok(()),
        "notifyJvmtiEnd" => |_: &mut Thread, _: Local| Ok(()),
        "notifyJvmtiMount" => |_: &mut Thread, _: Local, _: bool| Ok(()),
        "notifyJvmtiUnmount" => |_: &mut Thread, _: Local, _: bool| Ok(()),
        "notifyJvmtiHideFrames" => |_: &mut Thread, _: Local, _: bool| Ok(()),
        "notifyJvmtiDisableSuspend" => |_: &mut Thread, _: bool| Ok(()),
        "postPinnedEvent" => |_: &mut Thread, _: Local| Ok(()),
    }
    "jdk/internal/vm/Continuation" {
        "registerNatives" => continuation::prepare,
        "enterSpecial" => continuation::enter,
        "doYield" => continuation::leave,
        "isPinned0" => continuation::pinned_within,
        "pin" => |thread: &mut Thread| thread.count_critical_section(1),
        "unpin" => |thread: &mut Thread| thread.count_critical_section(-1),
    }
    "jdk/internal/misc/VM" {
        "getNanoTimeAdjustment" => system::nanos_since,
    }
    "jdk/internal/perf/Perf" {
        "registerNatives" => register_natives,
        "createLong" => virtual_machine::create_counter,
        "highResCounter" => virtual_machine::ticks,
        "highResFrequency" => virtual_machine::ticks_per_second,
    }
    "jdk/internal/vm/vector/VectorSupport" {
        "registerNatives" => |_: &mut Thread| Ok(0),
        // No operation is compiled to vector instructions, so the library picks its smallest shape and its own loops.
        "getMaxLaneCount" => |_: &mut Thread, _: Local| Ok(-1),
        "getCPUFeatures" => |thread: &mut Thread| thread.new_string(""),
    }
};

superseded! {
    JVM_ArrayCopy JVM_CurrentCarrierThread JVM_CurrentThread JVM_CurrentTimeMillis
    JVM_EnsureMaterializedForStackWalk_func JVM_GetNanoTimeAdjustment JVM_HoldsLock JVM_IHashCode JVM_InternString
    JVM_NanoTime JVM_RegisterContinuationMethods JVM_ScopedValueCache JVM_SetCurrentThread JVM_SetScopedValueCache
    JVM_TakeVirtualThreadListToUnblock JVM_VirtualThreadDisableSuspend JVM_VirtualThreadEnd
    JVM_VirtualThreadHideFrames JVM_VirtualThreadMount JVM_VirtualThreadPinnedEvent JVM_VirtualThreadStart
    JVM_VirtualThreadUnmount
}

fn intern(thread: &mut Thread, string: Local) -> Result<Local> {
    Ok(thread.root(thread.intern(string.obj(thread))))
}
