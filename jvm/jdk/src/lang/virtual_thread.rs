//! The fields of a `VirtualThread`, and what JDK 25's expects of the VM when it waits on or for a monitor.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, fence};
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use jvm_runtime::{Global, KnownClass, KnownField, Local, MonitorScheduler, Obj, Result, Thread, ThreadStatus};

static VIRTUAL_THREAD: KnownClass = KnownClass::new("java/lang/VirtualThread");
static STATE: KnownField = KnownField::new(&VIRTUAL_THREAD, "state");
static CARRIER: KnownField = KnownField::new(&VIRTUAL_THREAD, "carrierThread");
static CONTINUATION: KnownField = KnownField::new(&VIRTUAL_THREAD, "cont");
static TIMEOUT_MILLIS: KnownField = KnownField::new(&VIRTUAL_THREAD, "timeout");
static IS_NOTIFIED: KnownField = KnownField::new(&VIRTUAL_THREAD, "notified");
static IS_LISTED: KnownField = KnownField::new(&VIRTUAL_THREAD, "onWaitingList");
static NEXT_LISTED: KnownField = KnownField::new(&VIRTUAL_THREAD, "next");

// The values of `state`, in JDK 25.
const NEW: i32 = 0;
const STARTED: i32 = 1;
const RUNNING: i32 = 2;
const PARKED: i32 = 4;
const PINNED: i32 = 5;
const TIMED_PARKED: i32 = 7;
const TIMED_PINNED: i32 = 8;
const BLOCKING: i32 = 12;
const BLOCKED: i32 = 13;
const WAITING: i32 = 15;
const WAIT: i32 = 16;
const TIMED_WAITING: i32 = 17;
const TIMED_WAIT: i32 = 18;
const TERMINATED: i32 = 99;
/// Added while a stack trace is taken.
const SUSPENDED: i32 = 1 << 8;

const NANOS_PER_MILLI: u128 = 1_000_000;

/// The threads whose turn has come. A thread of the library's takes them, and hands each to its scheduler.
static UNBLOCKED: (Mutex<Vec<Global>>, Condvar) = (Mutex::new(Vec::new()), Condvar::new());

/// A `java.lang.VirtualThread`.
#[derive(Clone, Copy)]
pub struct VirtualThread<'t>(Obj<'t>);

impl<'t> VirtualThread<'t> {
    pub fn of(java_thread: Obj<'t>) -> Option<Self> {
        VIRTUAL_THREAD.has_instance(java_thread).then_some(Self(java_thread))
    }

    fn state(self) -> &'t AtomicI32 {
        // SAFETY: the object has that field, which is a volatile int, and stays put for `'t`.
        unsafe { AtomicI32::from_ptr((self.0.raw().address() + STATE.field().offset as usize) as _) }
    }

    /// The `Thread` that it is mounted on.
    pub fn carrier(self) -> Option<Obj<'t>> {
        self.0.get_ref(&CARRIER)
    }

    pub fn continuation(self) -> Obj<'t> {
        self.0.get_ref(&CONTINUATION).expect("the constructor makes it")
    }

    /// Whether a carrier has ever taken it up, on JDK 25.
    pub fn has_run(self) -> bool {
        !matches!(self.state().load(SeqCst), NEW | STARTED)
    }

    /// What it is doing, on JDK 25. `None` while that is up to its carrier.
    pub fn status(self) -> Option<ThreadStatus> {
        Some(match self.state().load(SeqCst) & !SUSPENDED {
            NEW => ThreadStatus::New,
            RUNNING => return None,
            PARKED | PINNED => ThreadStatus::Parked,
            TIMED_PARKED | TIMED_PINNED => ThreadStatus::TimedParked,
            BLOCKED => ThreadStatus::Blocked,
            WAIT => ThreadStatus::Waiting,
            TIMED_WAIT => ThreadStatus::TimedWaiting,
            TERMINATED => ThreadStatus::Terminated,
            _ => ThreadStatus::Runnable,
        })
    }
}

/// `VirtualThread.afterYield` acts on the state that this leaves.
pub struct Scheduler;

impl MonitorScheduler for Scheduler {
    fn can_unmount(&self, java_thread: Obj<'_>) -> bool {
        VirtualThread::of(java_thread).is_some_and(|thread| thread.state().load(SeqCst) == RUNNING)
    }

    fn prepare_to_block(&self, virtual_thread: Obj<'_>) {
        VirtualThread(virtual_thread).state().store(BLOCKING, SeqCst);
    }

    fn prepare_to_wait(&self, virtual_thread: Obj<'_>, timeout: Option<Duration>) {
        let millis = timeout.map_or(0, |left| left.as_nanos().div_ceil(NANOS_PER_MILLI).clamp(1, i64::MAX as u128));
        virtual_thread.set(&TIMEOUT_MILLIS, millis as i64);
        virtual_thread.set(&IS_NOTIFIED, false);
        VirtualThread(virtual_thread).state().store(if timeout.is_some() { TIMED_WAITING } else { WAITING }, SeqCst);
    }

    fn notified(&self, virtual_thread: Obj<'_>) {
        virtual_thread.set(&IS_NOTIFIED, true);
        fence(SeqCst);
        let block = |state| matches!(state, WAIT | TIMED_WAIT).then_some(BLOCKED);
        let _else_it_sees_the_flag = VirtualThread(virtual_thread).state().fetch_update(SeqCst, SeqCst, block);
    }

    fn unblock(&self, virtual_thread: Obj<'_>) {
        UNBLOCKED.0.lock().unwrap().push(Global::new(virtual_thread, false));
        UNBLOCKED.1.notify_one();
    }
}

/// `takeVirtualThreadListToUnblock`: waits for some, and links them.
pub fn take_unblocked(thread: &mut Thread) -> Result<Option<Local>> {
    let (list, changed) = &UNBLOCKED;
    thread.spin_if_promising(|| list.try_lock().is_ok_and(|list| !list.is_empty()));
    let roots = thread
        .blocking(|| std::mem::take(&mut *changed.wait_while(list.lock().unwrap(), |list| list.is_empty()).unwrap()));
    let mut first = None;
    for unblocked in roots.iter().rev().filter_map(|root| thread.load(root.slot())) {
        if !unblocked.get::<bool>(&IS_LISTED) {
            unblocked.set(&IS_LISTED, true);
            unblocked.set_ref(&NEXT_LISTED, first.replace(unblocked));
        }
    }
    Ok(first.map(|first| thread.root(first)))
}
