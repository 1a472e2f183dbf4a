//! `ThreadInfo`s, and the threads that are deadlocked.

use std::sync::atomic::Ordering::Relaxed;

use jvm_heap::{Ref, Request};
use jvm_runtime::known::{OBJECT, THREAD};
use jvm_runtime::statistics::{THREAD_COUNTS, Waits};
use jvm_runtime::{KnownClass, Local, Method, Result, Thread, ThreadStatus, Value, World, vm};
use rustc_hash::FxHashMap;

use super::threads::id_of;
use crate::lang::inspect::{Scene, Subject, entered_monitors, synchronizer_owner};
use crate::stack::stack_trace_of;

static THREAD_INFO: KnownClass = KnownClass::new("java/lang/management/ThreadInfo");

const INFO_CONSTRUCTOR: &str = "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ\
    [Ljava/lang/StackTraceElement;[Ljava/lang/Object;[I[Ljava/lang/Object;)V";
/// `JMM_THREAD_STATE_FLAG_NATIVE`.
const IN_NATIVE: i32 = 0x0040_0000;
/// The time of waits that are not timed, and the depth of a monitor that no frame took.
const UNKNOWN: i32 = -1;

/// How much to record.
#[derive(Clone, Copy)]
struct Detail {
    max_depth: usize,
    has_monitors: bool,
    has_synchronizers: bool,
}

/// One thread, with its objects rooted in the thread that took the snapshot.
struct Snapshot {
    java_thread: Local,
    status: i32,
    lock: Option<Local>,
    lock_owner: Option<Local>,
    waits: [Waits; 2],
    frames: Vec<(&'static Method, usize)>,
    /// Each with the position of the frame that took it.
    monitors: Vec<(Local, i32)>,
    synchronizers: Vec<Local>,
}

impl Snapshot {
    fn of<'a>(scene: &Scene<'a>, current: &Thread, subject: Subject<'a>, detail: Detail) -> Snapshot {
        let (thread, java_thread) = subject;
        let visible = thread.activations().filter(|activation| !activation.method.is_hidden);
        let activations: Vec<_> = visible.take(detail.max_depth).collect();
        // The thread may move on, and no longer keep these classes loaded.
        for activation in activations.iter().filter(|activation| !activation.method.class().owner.is_permanent()) {
            current.root(activation.method.class().mirror().obj(current));
        }
        let entered = entered_monitors(thread, &activations).into_iter();
        let monitors = entered.filter(|&(monitor, _)| detail.has_monitors && thread.blocking_object() != Some(monitor));
        let (status, awaited) = (thread.peer().contention().status(), scene.awaited(subject));
        let is_in_native = status == ThreadStatus::Runnable
            && thread.peer() != current.peer()
            && thread.activations().next().is_some_and(|activation| activation.method.is_native());
        Snapshot {
            java_thread: current.root(java_thread),
            status: status as i32 | if is_in_native { IN_NATIVE } else { 0 },
            lock: awaited.map(|(lock, _)| current.root(lock)),
            lock_owner: awaited.and_then(|(_, owner)| owner).map(|owner| current.root(owner)),
            waits: thread.peer().contention().waits(),
            monitors: monitors
                .map(|(monitor, depth)| (current.root(monitor), depth.map_or(UNKNOWN, |depth| depth as i32)))
                .collect(),
            frames: activations.iter().map(|activation| (activation.method, activation.bci)).collect(),
            synchronizers: Vec::new(),
        }
    }
}

/// The owned synchronizers, by their owners' IDs. Only a walk over the heap can find them.
fn owned_synchronizers(world: &World<'_>) -> FxHashMap<i64, Vec<Local>> {
    let (current, mut owned) = (world.current(), FxHashMap::<_, Vec<_>>::default());
    world.collect(Request { full: true, ..Request::default() });
    let visit = |reference: Ref| {
        // SAFETY: the heap lists current objects.
        let object = unsafe { current.assume(reference) };
        if let Some(owner) = synchronizer_owner(object) {
            owned.entry(id_of(owner)).or_default().push(current.root(object));
        }
    };
    // SAFETY: the world has been stopped since the collection.
    unsafe { vm().heap.for_each_object(visit) };
    owned
}

/// A `ThreadInfo[]` for the threads with these IDs, with null for one that is not alive, or for all threads.
fn thread_infos(thread: &mut Thread, ids: Option<Local>, detail: Detail) -> Result<Local> {
    let class = THREAD_INFO.get(thread)?;
    let ids = ids.map(|ids| thread.plain_array(ids)).transpose()?;
    let ids = ids.map(|ids| ids.obj(thread).elements::<i64>().to_vec());
    let snapshots: Vec<Option<Snapshot>> = thread.stop_world(|world| {
        let owned = if detail.has_synchronizers { owned_synchronizers(world) } else { FxHashMap::default() };
        let scene = Scene::of(world);
        let by_id: FxHashMap<i64, _> = scene.threads.iter().map(|&subject| (id_of(subject.1), subject)).collect();
        let ids = ids.unwrap_or_else(|| scene.threads.iter().map(|subject| id_of(subject.1)).collect());
        let take = |id: &i64| {
            let synchronizers = owned.get(id).cloned().unwrap_or_default();
            Some(Snapshot { synchronizers, ..Snapshot::of(&scene, world.current(), *by_id.get(id)?, detail) })
        };
        ids.iter().map(take).collect()
    });
    thread.new_object_array(class, &snapshots, |thread, snapshot| {
        snapshot.as_ref().map(|snapshot| snapshot.to_info(thread)).transpose()
    })
}

impl Snapshot {
    fn to_info(&self, thread: &mut Thread) -> Result<Local> {
        let mut arguments: Vec<Value> =
            vec![self.java_thread.into(), self.status.into(), self.lock.into(), self.lock_owner.into()];
        for Waits { count, time } in self.waits {
            let millis =
                if THREAD_COUNTS.times_contention.load(Relaxed) { time.as_millis() as i64 } else { UNKNOWN.into() };
            arguments.extend([Value::Long(count as i64), millis.into()]);
        }
        let (monitors, depths): (Vec<Local>, Vec<i32>) = self.monitors.iter().copied().unzip();
        let arrays = [
            stack_trace_of(thread, &self.frames)?,
            thread.new_object_array(OBJECT.loaded(), &monitors, |_, &monitor| Ok(Some(monitor)))?,
            thread.new_array_of(&depths)?,
            thread.new_object_array(OBJECT.loaded(), &self.synchronizers, |_, &owned| Ok(Some(owned)))?,
        ];
        arguments.extend(arrays.map(Value::from));
        thread.construct(THREAD_INFO.loaded(), INFO_CONSTRUCTOR, &arguments)
    }
}

fn find_deadlocks(thread: &mut Thread, counts_synchronizers: bool) -> Result<Option<Local>> {
    let found: Vec<Local> = thread.stop_world(|world| {
        let deadlocked = Scene::of(world).deadlocks(counts_synchronizers);
        deadlocked.into_iter().flatten().map(|(_, java_thread)| world.current().root(java_thread)).collect()
    });
    (!found.is_empty())
        .then(|| thread.new_object_array(THREAD.loaded(), &found, |_, &stuck| Ok(Some(stuck))))
        .transpose()
}

/// A negative depth means no limit.
fn depth_limit(max_depth: i32) -> usize {
    max_depth.try_into().unwrap_or(usize::MAX)
}

c_functions! {
    fn GetThreadInfo(thread, ids: Local, max_depth: i32, infos: Local) -> i32 {
        let detail = Detail { max_depth: depth_limit(max_depth), has_monitors: false, has_synchronizers: false };
        let made = thread_infos(thread, Some(ids), detail)?;
        thread.copy_array(made, 0, infos, 0, made.obj(thread).length() as i32).map(|()| 0)
    }

    fn DumpThreads(thread, ids: Option<Local>, has_monitors: bool, has_synchronizers: bool, max_depth: i32) -> Local {
        thread_infos(thread, ids, Detail { max_depth: depth_limit(max_depth), has_monitors, has_synchronizers })
    }

    fn FindCircularBlockedThreads(thread) -> Option<Local> {
        find_deadlocks(thread, false)
    }

    fn FindDeadlocks(thread, is_for_monitors_only: bool) -> Option<Local> {
        find_deadlocks(thread, !is_for_monitors_only)
    }
}
