//! Counters and switches, by their numbers in `jmm.h`.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use jvm_runtime::clock::since_epoch;
use jvm_runtime::exceptions::UNSUPPORTED_OPERATION;
use jvm_runtime::meta::globals;
use jvm_runtime::statistics::THREAD_COUNTS;
use jvm_runtime::{Local, Result, Thread, Thrown, vm};

use super::memory::{self, Manager};
use super::threads;
use crate::bridge::{FromC, JObject};
use crate::machine;

const CLASSES_LOADED: i32 = 1;
const CLASSES_UNLOADED: i32 = 2;
const THREADS_STARTED: i32 = 3;
const THREADS_LIVE: i32 = 4;
const THREADS_PEAK: i32 = 5;
const THREADS_DAEMON: i32 = 6;
const START_TIME: i32 = 7;
const COMPILATION_TIME: i32 = 8;
const COLLECTION_TIME: i32 = 9;
const COLLECTION_COUNT: i32 = 10;
const UPTIME: i32 = 11;
const FLAG_COUNT: i32 = 104;
const PROCESS_ID: i32 = 201;
const PHYSICAL_MEMORY: i32 = 202;
const COLLECTOR_ATTRIBUTE_COUNT: i32 = 401;

const VERBOSE_GC: i32 = 21;
const VERBOSE_CLASS: i32 = 22;
const CONTENTION_MONITORING: i32 = 23;
const CPU_TIME: i32 = 24;
const ALLOCATED_MEMORY: i32 = 25;

const RESET_PEAK_THREADS: i32 = 801;
const RESET_CONTENTION_TIME: i32 = 803;
const RESET_PEAK_USAGE: i32 = 805;

/// These cost nothing, so only the library minds whether they are on.
static MEASURES_CPU_TIME: AtomicBool = AtomicBool::new(true);
static MEASURES_ALLOCATION: AtomicBool = AtomicBool::new(true);

fn unsupported(thread: &mut Thread, number: i32) -> Thrown {
    thread.throw(&UNSUPPORTED_OPERATION, format_args!("this VM does not support management attribute {number}"))
}

fn switch(thread: &mut Thread, number: i32) -> Result<&'static AtomicBool> {
    match number {
        VERBOSE_GC => Ok(&vm().logs_collections),
        VERBOSE_CLASS => Ok(crate::loading::logs_classes()),
        CONTENTION_MONITORING => Ok(&THREAD_COUNTS.times_contention),
        CPU_TIME => Ok(&MEASURES_CPU_TIME),
        ALLOCATED_MEMORY => Ok(&MEASURES_ALLOCATION),
        _ => Err(unsupported(thread, number)),
    }
}

c_functions! {
    fn GetLongAttribute(thread, manager: Option<Local>, number: i32) -> i64 {
        let uptime = vm().started.elapsed();
        Ok(match (number, manager) {
            (CLASSES_LOADED, _) => globals().classes_loaded.load(Relaxed).into(),
            (CLASSES_UNLOADED, _) => globals().classes_unloaded.load(Relaxed).into(),
            (THREADS_STARTED, _) => THREAD_COUNTS.started.load(Relaxed) as i64,
            (THREADS_LIVE, _) => threads::live(thread).len() as i64,
            (THREADS_PEAK, _) => THREAD_COUNTS.peak.load(Relaxed) as i64,
            (THREADS_DAEMON, _) => threads::daemon_count(thread),
            (START_TIME, _) => since_epoch().saturating_sub(uptime).as_millis() as i64,
            (COMPILATION_TIME, _) => vm().compiler.map_or(0, |compiler| compiler.time_spent().as_millis() as i64),
            (UPTIME, _) => uptime.as_millis() as i64,
            (FLAG_COUNT, _) => super::flags::flags().len() as i64,
            (PROCESS_ID, _) => std::process::id().into(),
            (PHYSICAL_MEMORY, _) => machine::physical_memory() as i64,
            (COLLECTION_COUNT, Some(bean)) => Manager::of(thread, bean).totals().0 as i64,
            (COLLECTION_TIME, Some(bean)) => Manager::of(thread, bean).totals().1.as_millis() as i64,
            (COLLECTOR_ATTRIBUTE_COUNT, _) => 1,
            _ => return Err(unsupported(thread, number)),
        })
    }

    fn GetBoolAttribute(thread, number: i32) -> bool {
        switch(thread, number).map(|switch| switch.load(Relaxed))
    }

    fn SetBoolAttribute(thread, number: i32, is_on: bool) -> bool {
        switch(thread, number).map(|switch| switch.swap(is_on, Relaxed))
    }

    /// `subject` is a pool, or a thread's ID, where 0 means all.
    fn ResetStatistic(thread, subject: usize, number: i32) -> bool {
        match number {
            RESET_PEAK_THREADS => THREAD_COUNTS.peak.store(thread.peers().len(), Relaxed),
            RESET_CONTENTION_TIME => {
                let chosen = threads::live(thread).into_iter().filter(|live| subject == 0 || live.id == subject as i64);
                chosen.for_each(|live| live.peer.contention().reset_times());
            }
            RESET_PEAK_USAGE => {
                // SAFETY: for this statistic the library passes a handle.
                let pool = thread.non_null(unsafe { Local::from_c(thread, JObject(subject)) })?;
                memory::reset_peak(thread, pool);
            }
            _ => return Err(unsupported(thread, number)),
        }
        Ok(true)
    }
}
