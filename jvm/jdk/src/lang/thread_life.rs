//! Starting and ending Java threads, and the list of those that are alive.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex, OnceLock};

use jvm_runtime::exceptions::OUT_OF_MEMORY;
use jvm_runtime::known::{THREAD, THREAD_NAME};
use jvm_runtime::{
    Global, KnownClass, KnownMethod, Local, Obj, Peer, Result, Thread, ThreadStatus, Unstarted, console,
};

use super::java_thread::JavaThread;
use super::thread_natives::set_native_name;
use crate::boot::image;
use crate::release::Release;

const IN_GROUP_WITH_NAME: &str = "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V";

static GROUP: KnownClass = KnownClass::new("java/lang/ThreadGroup");
static ILLEGAL_THREAD_STATE: KnownClass = KnownClass::new("java/lang/IllegalThreadStateException");
static ADD_TO_GROUP: KnownMethod = KnownMethod::new(&GROUP, "add", "(Ljava/lang/Thread;)V");
static NEW_NAMED: KnownMethod = KnownMethod::new(&THREAD, "<init>", IN_GROUP_WITH_NAME);
static NEW_UNNAMED: KnownMethod = KnownMethod::new(&THREAD, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V");
static RUN: KnownMethod = KnownMethod::new(&THREAD, "run", "()V");
static DISPATCH_UNCAUGHT: KnownMethod =
    KnownMethod::new(&THREAD, "dispatchUncaughtException", "(Ljava/lang/Throwable;)V");
static EXIT: KnownMethod = KnownMethod::new(&THREAD, "exit", "()V");

/// The threads that are alive. Whoever holds the lock must not wait for the world to resume.
struct Living {
    by_peer: BTreeMap<usize, Global>,
    /// How many are no daemons, and so keep the VM running.
    user_count: usize,
}

static LIVING: Mutex<Living> = Mutex::new(Living { by_peer: BTreeMap::new(), user_count: 0 });
static LAST_USER_ENDED: Condvar = Condvar::new();
/// Where attached threads go by default.
static MAIN_GROUP: OnceLock<Global> = OnceLock::new();

fn enlist(java_thread: JavaThread<'_>, peer: Peer) {
    java_thread.set_peer(Some(peer));
    java_thread.set_status(ThreadStatus::Runnable);
    let mut living = LIVING.lock().unwrap();
    living.by_peer.insert(peer.address(), Global::new(java_thread.0, false));
    living.user_count += usize::from(!java_thread.is_daemon());
}

fn delist(java_thread: JavaThread<'_>) {
    let mut living = LIVING.lock().unwrap();
    living.by_peer.remove(&java_thread.peer().expect("the thread is alive").address());
    java_thread.set_peer(None);
    if !java_thread.is_daemon() {
        living.user_count -= 1;
        if living.user_count == 0 {
            LAST_USER_ENDED.notify_all();
        }
    }
}

/// The threads that are alive, the oldest first.
pub fn living_threads(thread: &Thread) -> Vec<Local> {
    let living = LIVING.lock().unwrap();
    let mut threads: Vec<Obj<'_>> = living.by_peer.values().filter_map(|root| thread.load(root.slot())).collect();
    threads.sort_by_key(|&java_thread| JavaThread(java_thread).id());
    threads.into_iter().map(|java_thread| thread.root(java_thread)).collect()
}

/// Waits until all threads are daemons. The current one has no `Thread`.
pub fn await_other_threads(thread: &mut Thread) {
    thread.blocking(|| drop(LAST_USER_ENDED.wait_while(LIVING.lock().unwrap(), |living| living.user_count > 0)));
}

/// Makes the first thread groups, and the `Thread` of the first thread.
pub fn create_main_thread(thread: &mut Thread) -> Result<()> {
    let class = GROUP.get(thread)?;
    let (system, name) = (thread.construct(class, "()V", &[])?, thread.new_string("main")?);
    let group = thread.construct(class, IN_GROUP_WITH_NAME, &[system.into(), name.into()])?;
    MAIN_GROUP.get_or_init(|| Global::new(group.obj(thread), false));
    construct_current(thread, Some(name), group, false).map(drop)
}

/// The first thread's `Thread`, which is the current one, and its group.
pub fn main_thread_and_group(thread: &Thread) -> (Obj<'_>, Obj<'_>) {
    let group = MAIN_GROUP.get().and_then(|group| thread.load(group.slot()));
    thread.load(&thread.context.java_thread).zip(group).expect("the library has booted")
}

/// Makes the first thread the one that an image has saved.
pub fn adopt_main_thread(thread: &Thread, java_thread: Local, group: Local) {
    MAIN_GROUP.get_or_init(|| Global::new(group.obj(thread), false));
    thread.context.java_thread.store(java_thread.obj(thread).raw().0, Relaxed);
    enlist(JavaThread(java_thread.obj(thread)), thread.peer());
}

/// Gives the current thread a `Thread`, by default in the main group. The name is in modified UTF-8.
pub fn attach_java_thread(
    thread: &mut Thread,
    name: Option<&[u8]>,
    group: Option<Local>,
    is_daemon: bool,
) -> Result<()> {
    let group = group.or_else(|| Local::in_root(MAIN_GROUP.get()?.slot())).expect("the library has booted");
    let name = name.map(|name| thread.new_string_of_mutf8(name)).transpose()?;
    let java_thread = construct_current(thread, name, group, is_daemon)?;
    if Release::current() == Release::Jdk17 {
        ADD_TO_GROUP.call(thread, &[group.into(), java_thread.into()]).inspect_err(|_| detach_java_thread(thread))?;
    }
    Ok(())
}

fn construct_current(thread: &mut Thread, name: Option<Local>, group: Local, is_daemon: bool) -> Result<Local> {
    let class = THREAD.initialized(thread)?;
    let object = thread.new_instance(class)?;
    // The constructor takes the current thread for the new one's parent, and copies from it.
    JavaThread(object.obj(thread)).set_priority(None);
    thread.context.java_thread.store(object.obj(thread).raw().0, Relaxed);
    let constructor = if name.is_some() { &NEW_NAMED } else { &NEW_UNNAMED }.get(thread)?;
    let constructed = thread.call(constructor, &[object.into(), group.into(), name.into()]);
    constructed.inspect_err(|_| thread.context.java_thread.store(0, Relaxed))?;
    JavaThread(object.obj(thread)).set_daemon(is_daemon);
    enlist(JavaThread(object.obj(thread)), thread.peer());
    Ok(object)
}

/// Ends the current thread's `Thread`, after handing any exception in flight to its handler.
pub fn detach_java_thread(thread: &mut Thread) {
    thread.scope(|thread| {
        let Some(object) = thread.load(&thread.context.java_thread).map(|object| thread.root(object)) else { return };
        if thread.pending_exception().is_some() {
            let exception = thread.catch();
            if DISPATCH_UNCAUGHT.call(thread, &[object.into(), exception.into()]).is_err() {
                let (class, name) = (thread.take_exception().class(), JavaThread(object.obj(thread)).name());
                console::warn(format_args!(
                    "\nException: {class} thrown from the UncaughtExceptionHandler in thread \"{name}\""
                ));
            }
        }
        if EXIT.call(thread, &[object.into()]).is_err() {
            thread.take_exception();
        }
        thread.synchronized(object, |thread| {
            JavaThread(object.obj(thread)).set_status(ThreadStatus::Terminated);
            delist(JavaThread(object.obj(thread)));
            thread.notify(object, true).expect("the thread holds the monitor");
        });
        thread.context.java_thread.store(0, Relaxed);
    });
}

fn run_started(thread: &mut Thread, root: Global) {
    thread.context.java_thread.store(root.slot().load(Relaxed), Relaxed);
    let object = Local::in_root(root.slot()).expect("the root holds the thread");
    object.obj(thread).get_ref(&THREAD_NAME).into_iter().for_each(set_native_name);
    if !JavaThread(object.obj(thread)).is_stillborn() {
        let _dispatched_below = thread.scope(|thread| RUN.call(thread, &[object.into()]));
    }
    detach_java_thread(thread);
}

/// Makes a new `Thread` alive. It runs once the result is started.
pub fn enliven(object: Obj<'_>) -> Unstarted {
    Unstarted::new(JavaThread(object).stack_size(), |peer| {
        enlist(JavaThread(object), peer);
        let root = Global::new(object, false);
        |thread: &mut Thread| run_started(thread, root)
    })
}

/// `Thread.start`.
fn start_thread(thread: &mut Thread, object: Local) -> Result<()> {
    let java_thread = JavaThread(object.obj(thread));
    if java_thread.peer().is_some() {
        return Err(thread.throw_bare(&ILLEGAL_THREAD_STATE));
    }
    if enliven(java_thread.0).start().is_err() {
        java_thread.set_status(ThreadStatus::New);
        delist(java_thread);
        let message = "unable to create native thread: possibly out of memory or process/resource limits reached";
        return Err(thread.throw(&OUT_OF_MEMORY, message));
    }
    Ok(())
}

exports! {
    fn JVM_StartThread(thread, object: Local) {
        if image::defer_start(object.obj(thread)) { Ok(()) } else { start_thread(thread, object) }
    }

    fn JVM_GetAllThreads(thread) -> Local {
        let threads = living_threads(thread);
        thread.new_object_array(THREAD.loaded(), threads, |_, java_thread| Ok(Some(java_thread)))
    }
}
