//! The thread dump that SIGQUIT asks for, in HotSpot's layout, which tools read.

use std::ffi::CStr;
use std::fmt::{Result, Write as _};
use std::mem::MaybeUninit;

use jvm_classfile::mutf8;
use jvm_runtime::known::CLASS;
use jvm_runtime::{Activation, Obj, Thread, ThreadStatus, console, vm};

use super::scene::{PARK_BLOCKER, Scene, Subject, cpu_time, entered_monitors};
use crate::lang::JavaThread;
use crate::release::Release;
use crate::stack::module_version;

/// What a thread's first line ends with, and its `Thread.State`.
fn state_names(status: ThreadStatus) -> (&'static str, &'static str) {
    match status {
        ThreadStatus::New | ThreadStatus::Runnable | ThreadStatus::Terminated => ("runnable", "RUNNABLE"),
        ThreadStatus::Sleeping => ("waiting on condition", "TIMED_WAITING (sleeping)"),
        ThreadStatus::Waiting => ("in Object.wait()", "WAITING (on object monitor)"),
        ThreadStatus::TimedWaiting => ("in Object.wait()", "TIMED_WAITING (on object monitor)"),
        ThreadStatus::Parked => ("waiting on condition", "WAITING (parking)"),
        ThreadStatus::TimedParked => ("waiting on condition", "TIMED_WAITING (parking)"),
        ThreadStatus::Blocked => ("waiting for monitor entry", "BLOCKED (on object monitor)"),
    }
}

fn status_of(thread: &Thread) -> ThreadStatus {
    thread.carrier().contention().status()
}

fn is_parked(thread: &Thread) -> bool {
    matches!(status_of(thread), ThreadStatus::Parked | ThreadStatus::TimedParked)
}

fn address(object: Obj<'_>) -> String {
    format!("{:#018x}", object.raw().address())
}

fn write_lock(out: &mut String, verb: &str, object: Obj<'_>) -> Result {
    let mirrored = if CLASS.has_instance(object) { format!(" for {}", object.as_class()) } else { String::new() };
    writeln!(out, "\t- {verb} <{}> (a {}{mirrored})", address(object), object.class())
}

fn write_frame(out: &mut String, thread: &Thread, at: Activation) -> Result {
    let (line, module) = (at.method.describe_frame(at.bci), at.method.class().module());
    let version = module_version(thread, module).map(|version| format!("@{}", version.to_text())).unwrap_or_default();
    let prefix = if module.is_named() { format!("({}{version}/", mutf8::to_string(module.name)) } else { "(".into() };
    writeln!(out, "\tat {}", line.replacen('(', &prefix, 1))
}

/// What the newest frame of `thread`, which runs `java_thread`, waits for.
fn write_awaited(out: &mut String, thread: &Thread, java_thread: Obj<'_>, is_in_native: bool) -> Result {
    match (thread.blocking_object(), java_thread.get_ref(&PARK_BLOCKER)) {
        (Some(monitor), _) => match status_of(thread) {
            ThreadStatus::Waiting | ThreadStatus::TimedWaiting => write_lock(out, "waiting on", monitor),
            _ if is_in_native => write_lock(out, "waiting to re-lock in wait()", monitor),
            _ => write_lock(out, "waiting to lock", monitor),
        },
        (_, Some(blocker)) if is_parked(thread) => write_lock(out, "parking to wait for ", blocker),
        _ => Ok(()),
    }
}

fn write_stack(out: &mut String, thread: &Thread, java_thread: Obj<'_>) -> Result {
    let frames: Vec<_> = thread.activations().take(vm().config.trace_limit()).collect();
    let mut monitors = entered_monitors(thread, &frames).into_iter().peekable();
    for (depth, &at) in frames.iter().enumerate() {
        write_frame(out, thread, at)?;
        if depth == 0 {
            write_awaited(out, thread, java_thread, at.method.is_native())?;
        }
        while let Some((monitor, _)) = monitors.next_if(|&(_, own)| own.is_some_and(|own| own <= depth)) {
            write_lock(out, "locked", monitor)?;
        }
    }
    Ok(())
}

/// The virtual thread that a carrier has mounted.
fn passenger(carrier: &Thread) -> Option<Obj<'_>> {
    carrier.load(&carrier.context.java_thread).filter(|_| carrier.nest().any(Thread::is_virtual_thread))
}

fn write_stacks(out: &mut String, (carrier, java_thread): Subject<'_>) -> Result {
    let own = carrier.nest().take_while(|thread| !thread.is_virtual_thread()).last();
    write_stack(out, own.unwrap_or(carrier), java_thread)?;
    let Some(virtual_thread) = passenger(carrier) else { return Ok(()) };
    writeln!(out, "   Mounted virtual thread #{}", JavaThread(virtual_thread).id())?;
    write_stack(out, carrier.innermost(), virtual_thread)
}

fn write_thread(out: &mut String, subject @ (thread, object): Subject<'_>) -> Result {
    let (java_thread, (system_id, attached)) = (JavaThread(object), thread.origin().expect("the thread is attached"));
    let (bracketed_id, nid) = match Release::current() {
        Release::Jdk17 => (String::new(), format!("{system_id:#x}")),
        _ => (format!(" [{system_id}]"), system_id.to_string()),
    };
    let (daemon, priority) = (if java_thread.is_daemon() { " daemon" } else { "" }, java_thread.priority());
    write!(out, "\"{}\" #{}{bracketed_id}{daemon} prio={priority} os_prio=0", java_thread.name(), java_thread.id())?;
    let (cpu, elapsed) = (cpu_time(thread, true).as_secs_f64() * 1e3, attached.elapsed().as_secs_f64());
    write!(out, " cpu={cpu:.2}ms elapsed={elapsed:.2}s tid={:#018x}", thread.peer().address())?;
    let (newest_frame, (doing, state)) =
        (thread.activations().next().map_or(0, |at| at.frame), state_names(status_of(thread)));
    writeln!(out, " nid={nid} {doing}  [{newest_frame:#018x}]")?;
    match passenger(thread) {
        Some(virtual_thread) => writeln!(out, "   Carrying virtual thread #{}", JavaThread(virtual_thread).id())?,
        None => writeln!(out, "   java.lang.Thread.State: {state}")?,
    }
    write_stacks(out, subject)?;
    writeln!(out)
}

fn write_deadlock<'a>(out: &mut String, scene: &Scene<'a>, cycle: &[Subject<'a>]) -> Result {
    writeln!(out, "\nFound one Java-level deadlock:\n=============================")?;
    for &subject in cycle {
        let Some((lock, Some(owner))) = scene.awaited(subject) else { unreachable!("a cycle has no end") };
        let (place, class) = (address(lock), lock.class());
        writeln!(out, "\"{}\":", JavaThread(subject.1).name())?;
        if is_parked(subject.0) {
            writeln!(out, "  waiting for ownable synchronizer {place}, (a {class}),")?;
        } else {
            // A monitor has no address but its object's.
            writeln!(out, "  waiting to lock monitor {place} (object {place}, a {class}),")?;
        }
        writeln!(out, "  which is held by \"{}\"\n", JavaThread(owner).name())?;
    }
    writeln!(out, "Java stack information for the threads listed above:")?;
    writeln!(out, "===================================================")?;
    cycle.iter().try_for_each(|&subject| {
        writeln!(out, "\"{}\":", JavaThread(subject.1).name())?;
        write_stacks(out, subject)
    })
}

fn write_scene(out: &mut String, scene: &Scene<'_>) -> Result {
    scene.threads.iter().try_for_each(|&subject| write_thread(out, subject))?;
    let deadlocks = scene.deadlocks(true);
    deadlocks.iter().try_for_each(|cycle| write_deadlock(out, scene, cycle))?;
    match deadlocks.len() {
        0 => Ok(()),
        1 => writeln!(out, "\nFound 1 deadlock."),
        count => writeln!(out, "\nFound {count} deadlocks."),
    }
}

fn local_time() -> String {
    let (mut parts, mut text) = (MaybeUninit::zeroed(), [0; 64]);
    // SAFETY: each pointer is valid for its call, and `strftime` is told the room.
    unsafe {
        libc::localtime_r(&libc::time(std::ptr::null_mut()), parts.as_mut_ptr());
        libc::strftime(text.as_mut_ptr().cast(), text.len(), c"%F %T".as_ptr(), parts.as_ptr());
    }
    CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy().into()
}

/// Prints what every thread is doing, and names any deadlock.
pub fn print_thread_dump(thread: &mut Thread) {
    let mut dump = format!("{}\nFull thread dump shujit ({}):\n\n", local_time(), env!("CARGO_PKG_VERSION"));
    thread.stop_world(|world| write_scene(&mut dump, &Scene::of(world))).expect("a string takes any text");
    thread.blocking(|| console::say(dump));
}
