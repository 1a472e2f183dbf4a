//! `JmmInterface`, the table of `jmm.h` through which `libmanagement` reaches the VM.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::OnceLock;

use jvm_runtime::exceptions::UNSUPPORTED_OPERATION;

use super::{attributes, flags, memory, notifications, snapshots, threads, thresholds};
use crate::release::Release;

/// `JMM_VERSION_3` and `JMM_VERSION_4`.
const VERSION_OF_17: i32 = 0x2003_0000;
const VERSION_SINCE_21: i32 = 0x2004_0000;

/// Bits of `jmmOptionalSupport`. We lack diagnostic commands.
const LOW_MEMORY_DETECTION: u32 = 1;
const COMPILATION_TIME: u32 = 1 << 1;
const CONTENTION_MONITORING: u32 = 1 << 2;
const CPU_TIMES: u32 = 0b11 << 3;
const LOCK_USAGE: u32 = 0b11 << 5;
const ALLOCATED_MEMORY: u32 = 1 << 7;

macro_rules! addresses {
    ($($function:expr),* $(,)?) => { &[$($function as *const c_void as usize),*] };
}

/// Defines functions that say what the VM lacks.
macro_rules! unsupported {
    ($($name:ident $what:literal,)*) => {
        c_functions! {$(
            fn $name(thread) -> usize {
                Err(thread.throw(&UNSUPPORTED_OPERATION, concat!("this VM does not support ", $what)))
            }
        )*}
    };
}

unsupported! {
    Reserved "this management function",
    InternalThreads "statistics of internal threads",
    DumpHeap "heap dumps",
    DiagnosticCommands "diagnostic commands",
}

c_functions! {
    fn GetVersion(_thread) -> i32 {
        Ok(version())
    }

    fn GetOptionalSupport(_thread, support: &mut MaybeUninit<u32>) -> i32 {
        let of_threads = CONTENTION_MONITORING | CPU_TIMES | LOCK_USAGE | ALLOCATED_MEMORY;
        support.write(LOW_MEMORY_DETECTION | COMPILATION_TIME | of_threads);
        Ok(0)
    }
}

fn version() -> i32 {
    if Release::current() == Release::Jdk17 { VERSION_OF_17 } else { VERSION_SINCE_21 }
}

fn table() -> Vec<usize> {
    let total_allocated: &[usize] = addresses![threads::GetTotalThreadAllocatedMemory];
    // JDK 21 made room for this function. Updates of 17 have it in a reserved place.
    let (early, late): (&[usize], &[usize]) =
        if version() == VERSION_OF_17 { (&[], total_allocated) } else { (total_allocated, addresses![Reserved]) };
    let runs: [&[usize]; _] = [
        addresses![Reserved, Reserved, GetVersion, GetOptionalSupport, snapshots::GetThreadInfo],
        addresses![memory::GetMemoryPools, memory::GetMemoryManagers],
        addresses![memory::GetMemoryPoolUsage, memory::GetPeakMemoryPoolUsage],
        early,
        addresses![threads::GetOneThreadAllocatedMemory, threads::GetThreadAllocatedMemory, memory::GetMemoryUsage],
        addresses![attributes::GetLongAttribute, attributes::GetBoolAttribute, attributes::SetBoolAttribute, Reserved],
        addresses![snapshots::FindCircularBlockedThreads, Reserved, flags::GetVMGlobalNames, flags::get_globals],
        addresses![
            InternalThreads,
            attributes::ResetStatistic,
            notifications::SetPoolSensor,
            thresholds::SetPoolThreshold
        ],
        addresses![memory::GetPoolCollectionUsage, memory::GetGCExtAttributeInfo, memory::GetLastGCStat],
        addresses![threads::GetThreadCpuTimeWithKind, threads::GetThreadCpuTimesWithKind],
        addresses![DumpHeap, snapshots::FindDeadlocks, flags::SetVMGlobal],
        late,
        addresses![snapshots::DumpThreads, notifications::SetGCNotificationEnabled],
        addresses![DiagnosticCommands, DiagnosticCommands, DiagnosticCommands, DiagnosticCommands, DiagnosticCommands],
    ];
    runs.concat()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_GetManagement(wanted: i32) -> *const usize {
    static TABLE: OnceLock<Vec<usize>> = OnceLock::new();
    if wanted == version() { TABLE.get_or_init(table).as_ptr() } else { std::ptr::null() }
}
