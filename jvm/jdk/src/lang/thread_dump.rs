//! The stacks of other threads.

use std::fmt::Write as _;

use jvm_runtime::{Activation, Global, KnownClass, Local, Result, Thread, ThreadStatus, console, vm};

use super::java_thread::JavaThread;
use super::thread_natives::with_stopped;
use crate::bridge::JObject;
use crate::reflect;

static STACK_TRACE_ELEMENT: KnownClass = KnownClass::new("java/lang/StackTraceElement");

const STATE_NAMES: [(ThreadStatus, &str); 7] = [
    (ThreadStatus::Runnable, "RUNNABLE"),
    (ThreadStatus::Sleeping, "TIMED_WAITING (sleeping)"),
    (ThreadStatus::Waiting, "WAITING (on object monitor)"),
    (ThreadStatus::TimedWaiting, "TIMED_WAITING (on object monitor)"),
    (ThreadStatus::Parked, "WAITING (parking)"),
    (ThreadStatus::TimedParked, "TIMED_WAITING (parking)"),
    (ThreadStatus::Blocked, "BLOCKED (on object monitor)"),
];

fn shown_frames(stopped: &Thread) -> impl Iterator<Item = Activation> {
    stopped.activations().filter(|at| !at.method.is_hidden).take(vm().config.trace_limit())
}

/// The `StackTraceElement[]` of a `Thread`; `None` unless it is running.
fn stack_trace(thread: &mut Thread, java_thread: Local) -> Result<Option<Local>> {
    let snapshot = with_stopped(thread, java_thread, |stopped| {
        let frames: Vec<_> = shown_frames(stopped).map(|at| (at.method, at.bci)).collect();
        // The thread may leave a method, and its class be unloaded, before the trace is made.
        let unloadable = frames.iter().map(|(method, _)| method.class()).filter(|class| !class.owner.is_permanent());
        let mirrors: Vec<Global> = unloadable.map(|class| Global::new(class.mirror().obj(stopped), false)).collect();
        (frames, mirrors)
    });
    snapshot.as_ref().map(|(frames, _)| reflect::stack_trace_of(thread, frames)).transpose()
}

exports! {
    fn JVM_GetStackTrace(thread, java_thread: Local) -> Option<Local> {
        stack_trace(thread, java_thread)
    }

    fn JVM_DumpThreads(thread, _class: JObject, threads: Local) -> Local {
        let element = STACK_TRACE_ELEMENT.get(thread)?;
        let (trace, count) = (thread.array_class(element)?, thread.array_length(threads)? as i32);
        thread.new_object_array(trace, 0..count, |thread, index| {
            let java_thread = thread.get_element(threads, index)?.reference();
            java_thread.map_or(Ok(None), |java_thread| stack_trace(thread, java_thread))
        })
    }
}

fn describe_thread(stopped: &Thread, out: &mut String) -> std::fmt::Result {
    let Some(java_thread) = stopped.load(&stopped.context.java_thread).map(JavaThread) else { return Ok(()) };
    let daemon = if java_thread.is_daemon() { " daemon" } else { "" };
    writeln!(out, "\n\"{}\" #{}{daemon} prio={}", java_thread.name(), java_thread.id(), java_thread.priority())?;
    let state = STATE_NAMES.iter().find(|(status, _)| *status as i32 == java_thread.status());
    state.map_or(Ok(()), |(_, name)| writeln!(out, "   java.lang.Thread.State: {name}"))?;
    shown_frames(stopped).try_for_each(|at| writeln!(out, "\tat {}", at.method.describe_frame(at.bci)))?;
    let locked = stopped.lock_entries().iter().rev().filter_map(|entry| stopped.load(&entry.object));
    let held = locked.filter(|&object| stopped.holds_monitor(object)).map(|object| ("locked", object));
    let mut monitors = stopped.blocking_object().map(|object| ("waiting on", object)).into_iter().chain(held);
    monitors.try_for_each(|(verb, object)| {
        writeln!(out, "\t- {verb} <{:#018x}> (a {})", object.raw().address(), object.class())
    })
}

/// Prints what every thread is doing, as SIGQUIT asks.
pub fn print_thread_dump(thread: &mut Thread) {
    let mut dump = String::from("Full thread dump shujit:\n");
    let described =
        thread.stop_world(|world| world.threads().try_for_each(|stopped| describe_thread(stopped, &mut dump)));
    described.expect("a string takes any text");
    thread.blocking(|| console::say(dump));
}
