//! Entries for the native methods that every switch of virtual threads passes.

use std::arch::naked_asm;

use jvm_abi::ThreadContext;
use jvm_runtime::{Thread, current_thread};

use super::leaf::{Entry, Intrinsic, nothing};

pub const THREAD: &[Intrinsic] = &[
    ("currentCarrierThread", "(", Entry::of(current_carrier)),
    ("setCurrentThread", "(", Entry::of(set_current)),
    ("scopedValueCache", "(", Entry::of(scoped_value_cache)),
    ("setScopedValueCache", "(", Entry::of(set_scoped_value_cache)),
    ("ensureMaterializedForStackWalk", "(", Entry::of(nothing)),
];

pub const VIRTUAL_THREAD: &[Intrinsic] = &[
    ("notifyJvmtiStart", "(", Entry::of(nothing)),
    ("notifyJvmtiEnd", "(", Entry::of(nothing)),
    ("notifyJvmtiMount", "(", Entry::of(nothing)),
    ("notifyJvmtiUnmount", "(", Entry::of(nothing)),
    ("notifyJvmtiHideFrames", "(", Entry::of(nothing)),
    ("notifyJvmtiDisableSuspend", "(", Entry::of(nothing)),
];

pub const CONTINUATION: &[Intrinsic] = &[
    ("pin", "(", leaf!(native || count_critical_section(1))),
    ("unpin", "(", leaf!(native || count_critical_section(-1))),
];

fn count_critical_section(change: i32) -> Option<i32> {
    // SAFETY: the thread is this one.
    unsafe { current_thread()?.as_ref() }.try_count_critical_section(change).then_some(0)
}

#[unsafe(naked)]
unsafe extern "C" fn current_carrier() {
    naked_asm!(
        "mov eax, [r15 + {platform}]",
        "test eax, eax",
        "cmovz eax, [r15 + {current}]",
        "ret",
        platform = const Thread::PLATFORM_THREAD,
        current = const ThreadContext::JAVA_THREAD,
    )
}

#[unsafe(naked)]
unsafe extern "C" fn set_current() {
    naked_asm!(
        "mov [r15 + {platform}], edi",
        "mov [r15 + {current}], esi",
        "ret",
        platform = const Thread::PLATFORM_THREAD,
        current = const ThreadContext::JAVA_THREAD,
    )
}

#[unsafe(naked)]
unsafe extern "C" fn scoped_value_cache() {
    naked_asm!("mov eax, [r15 + {cache}]", "ret", cache = const Thread::SCOPED_VALUE_CACHE)
}

#[unsafe(naked)]
unsafe extern "C" fn set_scoped_value_cache() {
    naked_asm!("mov [r15 + {cache}], edi", "ret", cache = const Thread::SCOPED_VALUE_CACHE)
}
