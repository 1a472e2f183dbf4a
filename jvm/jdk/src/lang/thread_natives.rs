//! What a running thread does to itself and to others: sleeping, waiting, interrupting.

use std::ffi::CString;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Duration;

use jvm_abi::stack_pointer;
use jvm_runtime::exceptions::ILLEGAL_ARGUMENT;
use jvm_runtime::meta::globals;
use jvm_runtime::{Local, Obj, Result, Thread};

use super::java_thread::JavaThread;
use super::virtual_thread::VirtualThread;
use crate::bridge::JObject;
use crate::release::Release;

/// The bytes that Linux keeps of a thread's name.
const LONGEST_NATIVE_NAME: usize = 15;

pub fn current(thread: &mut Thread) -> Result<Option<Local>> {
    Ok(Local::in_root(&thread.context.java_thread))
}

pub fn current_carrier(thread: &mut Thread) -> Result<Option<Local>> {
    Ok(thread.platform_thread().map(|carrier| thread.root(carrier)))
}

pub fn set_current(thread: &mut Thread, carrier: Local, current: Local) -> Result<()> {
    thread.set_current_thread(carrier.obj(thread), current.obj(thread));
    Ok(())
}

pub fn scoped_value_cache(thread: &mut Thread) -> Result<Option<Local>> {
    Ok(Local::in_root(&thread.scoped_value_cache))
}

pub fn set_scoped_value_cache(thread: &mut Thread, cache: Option<Local>) -> Result<()> {
    let cache = Obj::bits(cache.map(|cache| cache.obj(thread)));
    thread.scoped_value_cache.store(cache as u32, Relaxed);
    Ok(())
}

/// Runs `block` for a timeout that must not be negative. What `Thread.stop` sends wins over its interrupt.
fn block_for(thread: &mut Thread, timeout: i64, block: impl FnOnce(&mut Thread, u64) -> Result<()>) -> Result<()> {
    let timeout = u64::try_from(timeout).map_err(|_| thread.throw(&ILLEGAL_ARGUMENT, "timeout value is negative"))?;
    block(thread, timeout).or_else(|thrown| thread.poll(stack_pointer()).and(Err(thrown)))
}

pub fn wait(thread: &mut Thread, object: Local, millis: i64) -> Result<()> {
    block_for(thread, millis, |thread, millis| {
        thread.wait_on(object, (millis != 0).then(|| Duration::from_millis(millis)))
    })
}

/// The innermost of a stopped carrier's threads that runs `java_thread`, which may be virtual.
pub fn running<'t>(carrier: &'t Thread, java_thread: Obj<'_>) -> Option<&'t Thread> {
    let is_platform = carrier.platform_thread()?.raw() == java_thread.raw();
    let own = carrier.nest().take_while(|thread| !thread.is_virtual_thread());
    let is_mounted = carrier.nest().any(Thread::is_virtual_thread)
        && carrier.context.java_thread.load(Relaxed) == java_thread.raw().0;
    if is_platform { own.last() } else { is_mounted.then(|| carrier.innermost()) }
}

/// Runs `work` on a `Thread`'s own thread, while that is stopped. `None` if it is not running, or not mounted.
pub fn with_stopped<R>(thread: &mut Thread, java_thread: Local, work: impl FnOnce(&Thread) -> R) -> Option<R> {
    let mut work = Some(work);
    loop {
        let object = java_thread.obj(thread);
        let peer = JavaThread(VirtualThread::of(object).map_or(Some(object), VirtualThread::carrier)?).peer()?;
        // The peer may have gone on to serve another thread meanwhile.
        let if_same =
            |carrier: &Thread| running(carrier, java_thread.obj(carrier)).and_then(|own| Some(work.take()?(own)));
        match thread.stop_one(peer, if_same) {
            Some(Some(result)) => return Some(result),
            // It has ended or left just now, or has yet to run.
            _ => thread.blocking(std::thread::yield_now),
        }
    }
}

/// Gives the current system thread the name that `top` and `perf` show.
pub fn set_native_name(name: Obj<'_>) {
    let mut name = name.to_mutf8();
    name.truncate(LONGEST_NATIVE_NAME);
    let name = CString::new(name).expect("modified UTF-8 has no NUL");
    let _is_best_effort = rustix::thread::set_name(&name);
}

exports! {
    /// JDK 17 gives milliseconds, and JDK 21 nanoseconds.
    fn JVM_Sleep(thread, _class: JObject, time: i64) {
        let in_units = if Release::current() == Release::Jdk17 { Duration::from_millis } else { Duration::from_nanos };
        block_for(thread, time, |thread, time| thread.sleep(in_units(time)))
    }

    fn JVM_SleepNanos(thread, _class: JObject, nanos: i64) {
        block_for(thread, nanos, |thread, nanos| thread.sleep(Duration::from_nanos(nanos)))
    }

    fn JVM_Interrupt(thread, java_thread: Local) {
        JavaThread(java_thread.obj(thread)).peer().inspect(|peer| peer.interrupt());
        Ok(())
    }

    /// Early updates of JDK 17 ask the VM.
    fn JVM_IsThreadAlive(thread, java_thread: Local) -> bool {
        Ok(JavaThread(java_thread.obj(thread)).peer().is_some())
    }

    /// As on HotSpot, a priority means nothing to the system's scheduler.
    fn JVM_SetThreadPriority(thread, java_thread: Local, priority: i32) {
        JavaThread(java_thread.obj(thread)).set_priority(Some(priority));
        Ok(())
    }

    /// The library calls this only for the current thread.
    fn JVM_SetNativeThreadName(thread, _java_thread: JObject, name: Local) {
        set_native_name(name.obj(thread));
        Ok(())
    }

    fn JVM_StopThread(thread, java_thread: Local, exception: Local) {
        if thread.load(&thread.context.java_thread) == Some(java_thread.obj(thread)) {
            return Err(thread.throw_object(exception.obj(thread)));
        }
        JavaThread(java_thread.obj(thread)).set_stillborn();
        let send = |stopped: &Thread| {
            stopped.send_exception(exception.obj(stopped));
            JavaThread(java_thread.obj(stopped)).set_interrupted(true);
            stopped.peer().interrupt();
        };
        with_stopped(thread, java_thread, send);
        Ok(())
    }

    fn JVM_SuspendThread(thread, java_thread: Local) {
        with_stopped(thread, java_thread, |stopped| stopped.set_suspended(true));
        // It may have suspended itself.
        thread.poll(stack_pointer())
    }

    fn JVM_ResumeThread(thread, java_thread: Local) {
        with_stopped(thread, java_thread, |stopped| stopped.set_suspended(false));
        Ok(())
    }

    /// The address of the counter of thread ids. The library asks once, on the first thread.
    fn JVM_GetNextThreadIdOffset(thread) -> *const AtomicI64 {
        let first = thread.load(&thread.context.java_thread).map_or(0, |first| JavaThread(first).id());
        Ok(globals().permanent().keep(AtomicI64::new(first + 1)))
    }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_Yield() {
    std::thread::yield_now();
}
