//! `Thread.getStackTrace` of other threads.

use jvm_runtime::known::TRACE_ELEMENT;
use jvm_runtime::{Activation, Global, Local, Method, Result, Thread, vm};

use crate::bridge::JObject;
use crate::lang::thread_natives::with_stopped;
use crate::stack::stack_trace_of;

pub fn shown_frames(stopped: &Thread) -> impl Iterator<Item = Activation> {
    stopped.activations().filter(|at| !at.method.is_hidden).take(vm().config.trace_limit())
}

/// Keeps the classes of a stopped thread's frames loaded: it may leave them before the trace is made.
pub fn mirrors_of(stopped: &Thread, frames: &[(&'static Method, usize)]) -> Vec<Global> {
    let unloadable = frames.iter().map(|(method, _)| method.class()).filter(|class| !class.owner.is_permanent());
    unloadable.map(|class| Global::new(class.mirror().obj(stopped), false)).collect()
}

/// The `StackTraceElement[]` of a `Thread`; `None` unless it is running.
fn stack_trace(thread: &mut Thread, java_thread: Local) -> Result<Option<Local>> {
    let snapshot = with_stopped(thread, java_thread, |stopped| {
        let frames: Vec<_> = shown_frames(stopped).map(|at| (at.method, at.bci)).collect();
        (mirrors_of(stopped, &frames), frames)
    });
    snapshot.as_ref().map(|(_, frames)| stack_trace_of(thread, frames)).transpose()
}

exports! {
    fn JVM_GetStackTrace(thread, java_thread: Local) -> Option<Local> {
        stack_trace(thread, java_thread)
    }

    fn JVM_DumpThreads(thread, _class: JObject, threads: Local) -> Local {
        let element = TRACE_ELEMENT.get(thread)?;
        let (trace, count) = (thread.array_class(element)?, thread.array_length(threads)? as i32);
        thread.new_object_array(trace, 0..count, |thread, index| {
            let java_thread = thread.get_element(threads, index)?.reference();
            java_thread.map_or(Ok(None), |java_thread| stack_trace(thread, java_thread))
        })
    }
}
