//! What threads are doing at one moment: their stacks, their locks, and any deadlock.

use std::sync::atomic::Ordering::Relaxed;

use jvm_heap::{Ref, Request};
use jvm_runtime::known::{OBJECT, THREAD};
use jvm_runtime::statistics::{THREAD_COUNTS, Waits};
use jvm_runtime::{KnownClass, KnownField, Local, Method, Obj, Result, Thread, ThreadStatus, Value, World, vm};
use rustc_hash::FxHashMap;

use super::threads::id_of;
use crate::reflect::stack_trace_of;

static THREAD_INFO: KnownClass = KnownClass::new("java/lang/management/ThreadInfo");
static PARK_BLOCKER: KnownField = KnownField::new(&THREAD, "parkBlocker");
static SYNCHRONIZER: KnownClass = KnownClass::new("java/util/concurrent/locks/AbstractOwnableSynchronizer");
static SYNCHRONIZER_OWNER: KnownField = KnownField::new(&SYNCHRONIZER, "exclusiveOwnerThread");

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

/// The stopped threads that have a `Thread` object, and who holds which monitor.
struct Scene<'a> {
    threads: Vec<(&'a Thread, Obj<'a>)>,
    monitor_owners: FxHashMap<u32, Obj<'a>>,
}

/// The monitors that a stopped thread holds, the newest first, each with the low bits of its frame's address.
fn held_monitors(thread: &Thread) -> impl Iterator<Item = (Obj<'_>, u32)> {
    let entries = thread.lock_entries().iter().rev();
    let frame = |entry: &jvm_abi::LockEntry| entry.frame.get() & !jvm_abi::LockEntry::RECURSIVE;
    let monitors = entries.filter_map(move |entry| Some((thread.load(&entry.object)?, frame(entry))));
    monitors.filter(|&(object, _)| thread.blocking_object() != Some(object))
}

fn synchronizer_owner(object: Obj<'_>) -> Option<Obj<'_>> {
    SYNCHRONIZER.has_instance(object).then(|| object.get_ref(&SYNCHRONIZER_OWNER))?
}

impl<'a> Scene<'a> {
    fn of(world: &'a World<'_>) -> Self {
        let threads: Vec<_> =
            world.threads().filter_map(|thread| Some((thread, thread.peer().java_thread(thread)?))).collect();
        let owned = |&(thread, owner): &(&'a Thread, Obj<'a>)| {
            held_monitors(thread).map(move |(monitor, _)| (monitor.raw().0, owner))
        };
        Scene { monitor_owners: threads.iter().flat_map(owned).collect(), threads }
    }

    /// The monitor or synchronizer that a thread waits on or for, and its owner.
    fn awaited(&self, (thread, java_thread): (&'a Thread, Obj<'a>)) -> Option<(Obj<'a>, Option<Obj<'a>>)> {
        match thread.peer().contention().status() {
            ThreadStatus::Parked | ThreadStatus::TimedParked => {
                java_thread.get_ref(&PARK_BLOCKER).map(|blocker| (blocker, synchronizer_owner(blocker)))
            }
            _ => thread.blocking_object().map(|monitor| (monitor, self.monitor_owners.get(&monitor.raw().0).copied())),
        }
    }

    fn snapshot(&self, current: &Thread, subject: (&'a Thread, Obj<'a>), detail: Detail) -> Snapshot {
        let (thread, java_thread) = subject;
        let visible = thread.activations().filter(|activation| !activation.method.is_hidden);
        let activations: Vec<_> = visible.take(detail.max_depth).collect();
        // The thread may move on, and no longer keep these classes loaded.
        for activation in activations.iter().filter(|activation| !activation.method.class().owner.is_permanent()) {
            current.root(activation.method.class().mirror().obj(current));
        }
        let depth_of = |frame: u32| {
            let depth =
                activations.iter().position(|activation| (activation.frame as u32).wrapping_sub(frame) as i32 >= 0);
            depth.map_or(UNKNOWN, |depth| depth as i32)
        };
        let monitors = held_monitors(thread).filter(|_| detail.has_monitors);
        let (status, awaited) = (thread.peer().contention().status(), self.awaited(subject));
        let is_in_native = status == ThreadStatus::Runnable
            && thread.peer() != current.peer()
            && thread.activations().next().is_some_and(|activation| activation.method.is_native());
        Snapshot {
            java_thread: current.root(java_thread),
            status: status as i32 | if is_in_native { IN_NATIVE } else { 0 },
            lock: awaited.map(|(lock, _)| current.root(lock)),
            lock_owner: awaited.and_then(|(_, owner)| owner).map(|owner| current.root(owner)),
            waits: thread.peer().contention().waits(),
            monitors: monitors.map(|(monitor, frame)| (current.root(monitor), depth_of(frame))).collect(),
            frames: activations.iter().map(|activation| (activation.method, activation.bci)).collect(),
            synchronizers: Vec::new(),
        }
    }

    /// The threads that are on a cycle of waiting for each other's locks.
    fn deadlocked(&self, counts_synchronizers: bool) -> Vec<Obj<'a>> {
        let waits_for = |&subject: &(&'a Thread, Obj<'a>)| {
            let is_stuck = match subject.0.peer().contention().status() {
                ThreadStatus::Blocked => true,
                ThreadStatus::Parked | ThreadStatus::TimedParked => counts_synchronizers,
                _ => false,
            };
            Some((subject.1.raw().0, self.awaited(subject).filter(|_| is_stuck)?.1?))
        };
        // Each edge is followed once. A walk that runs into itself has found a cycle.
        let mut edges: FxHashMap<u32, Obj<'a>> = self.threads.iter().filter_map(waits_for).collect();
        let mut found = Vec::new();
        for &(_, start) in &self.threads {
            let walk: Vec<_> = std::iter::successors(Some(start), |at| edges.remove(&at.raw().0)).collect();
            let (end, path) = walk.split_last().expect("a walk has a start");
            found.extend(path.iter().skip_while(|&step| step != end));
        }
        found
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
        let ids = ids.unwrap_or_else(|| {
            let mut all: Vec<i64> = by_id.keys().copied().collect();
            all.sort_unstable();
            all
        });
        let take = |id: &i64| {
            let synchronizers = owned.get(id).cloned().unwrap_or_default();
            Some(Snapshot { synchronizers, ..scene.snapshot(world.current(), *by_id.get(id)?, detail) })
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
        let deadlocked = Scene::of(world).deadlocked(counts_synchronizers);
        deadlocked.into_iter().map(|java_thread| world.current().root(java_thread)).collect()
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
