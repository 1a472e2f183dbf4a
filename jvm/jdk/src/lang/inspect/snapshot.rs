//! JDK 25's `ThreadSnapshot`, from which the library writes its own dumps of platform and virtual threads.

use jvm_runtime::known::{THREAD_NAME, TRACE_ELEMENT};
use jvm_runtime::{Global, KnownClass, KnownField, KnownMethod, Local, Method, Obj, Result, Thread, ThreadStatus};

use super::scene::{PARK_BLOCKER, entered_monitors};
use super::traces::{mirrors_of, shown_frames};
use crate::lang::thread_natives::with_stopped;
use crate::lang::virtual_thread::VirtualThread;
use crate::stack::stack_trace_of;

static SNAPSHOT: KnownClass = KnownClass::new("jdk/internal/vm/ThreadSnapshot");
static NAME: KnownField = KnownField::new(&SNAPSHOT, "name");
static STATUS: KnownField = KnownField::new(&SNAPSHOT, "threadStatus");
static CARRIER: KnownField = KnownField::new(&SNAPSHOT, "carrierThread");
static STACK_TRACE: KnownField = KnownField::new(&SNAPSHOT, "stackTrace");
static LOCKS: KnownField = KnownField::new(&SNAPSHOT, "locks");
static BLOCKER_TYPE: KnownField = KnownField::new(&SNAPSHOT, "blockerTypeOrdinal");
static BLOCKER: KnownField = KnownField::new(&SNAPSHOT, "blockerObject");
static LOCK: KnownClass = KnownClass::new("jdk/internal/vm/ThreadSnapshot$ThreadLock");
static LOCK_DEPTH: KnownField = KnownField::new(&LOCK, "depth");
static LOCK_OBJECT: KnownField = KnownField::new(&LOCK, "obj");
static FINISH_TRACE: KnownMethod =
    KnownMethod::new(&TRACE_ELEMENT, "of", "([Ljava/lang/StackTraceElement;)[Ljava/lang/StackTraceElement;");

// The ordinals of `BlockerLockType`.
const PARKED_FOR: i32 = 0;
const WAITING_TO_LOCK: i32 = 1;
const WAITING_ON: i32 = 2;

/// What a thread's stack held, with its objects rooted.
#[derive(Default)]
struct Stack {
    frames: Vec<(&'static Method, usize)>,
    _mirrors: Vec<Global>,
    /// Each with the position of its frame.
    monitors: Vec<(Global, usize)>,
}

/// Fills in what takes no allocation, and reads the stack, of a thread that stands still.
fn capture(stopped: &Thread, java_thread: Obj<'_>, snapshot: Obj<'_>) -> Stack {
    let virtual_thread = VirtualThread::of(java_thread);
    let is_mounted = virtual_thread.is_none() || stopped.parent().is_some();
    let carrier_status = || if is_mounted { stopped.carrier().contention().status() } else { ThreadStatus::Runnable };
    let status = virtual_thread.and_then(VirtualThread::status).unwrap_or_else(carrier_status);
    let (blocker_type, blocker) = match status {
        ThreadStatus::Parked | ThreadStatus::TimedParked => (PARKED_FOR, java_thread.get_ref(&PARK_BLOCKER)),
        ThreadStatus::Blocked => (WAITING_TO_LOCK, stopped.blocking_object()),
        _ => (WAITING_ON, stopped.blocking_object()),
    };
    snapshot.set(&STATUS, status as i32);
    snapshot.set(&BLOCKER_TYPE, blocker_type);
    snapshot.set_ref(&BLOCKER, blocker);
    snapshot.set_ref(&CARRIER, virtual_thread.and_then(VirtualThread::carrier));
    let shown: Vec<_> = shown_frames(stopped).collect();
    let entered = entered_monitors(stopped, &shown).into_iter();
    let monitors = entered.filter_map(|(monitor, depth)| depth.map(|depth| (Global::new(monitor, false), depth)));
    let frames: Vec<_> = shown.iter().map(|at| (at.method, at.bci)).collect();
    Stack { _mirrors: mirrors_of(stopped, &frames), frames, monitors: monitors.collect() }
}

/// `None` if the thread has ended.
fn capture_anywhere(thread: &mut Thread, java_thread: Local, snapshot: Local) -> Option<Stack> {
    let read = |stopped: &Thread| capture(stopped, java_thread.obj(stopped), snapshot.obj(stopped));
    loop {
        if let Some(stack) = with_stopped(thread, java_thread, read) {
            return Some(stack);
        }
        let virtual_thread = VirtualThread::of(java_thread.obj(thread))?;
        if let Some(stack) = thread.with_parked(virtual_thread.continuation(), read) {
            return Some(stack);
        }
        match virtual_thread.status() {
            Some(ThreadStatus::Terminated) => return None,
            Some(status) if !virtual_thread.has_run() => {
                snapshot.obj(thread).set(&STATUS, status as i32);
                return Some(Stack::default());
            }
            _ => thread.blocking(std::thread::yield_now),
        }
    }
}

fn take_snapshot(thread: &mut Thread, java_thread: Local) -> Result<Option<Local>> {
    let (class, lock_class) = (SNAPSHOT.initialized(thread)?, LOCK.initialized(thread)?);
    let snapshot = thread.new_instance(class)?;
    let Some(stack) = capture_anywhere(thread, java_thread, snapshot) else { return Ok(None) };
    let trace = stack_trace_of(thread, &stack.frames)?;
    FINISH_TRACE.call(thread, &[trace.into()])?;
    let locks = thread.new_object_array(lock_class, &stack.monitors, |thread, (monitor, depth)| {
        let lock = thread.new_instance(lock_class)?;
        lock.obj(thread).set(&LOCK_DEPTH, *depth as i32);
        lock.obj(thread).set_ref(&LOCK_OBJECT, thread.load(monitor.slot()));
        Ok(Some(lock))
    })?;
    let object = snapshot.obj(thread);
    object.set_ref(&NAME, java_thread.obj(thread).get_ref(&THREAD_NAME));
    object.set_ref(&STACK_TRACE, trace.obj(thread));
    object.set_ref(&LOCKS, locks.obj(thread));
    Ok(Some(snapshot))
}

exports! {
    fn JVM_CreateThreadSnapshot(thread, java_thread: Local) -> Option<Local> {
        take_snapshot(thread, java_thread)
    }
}
