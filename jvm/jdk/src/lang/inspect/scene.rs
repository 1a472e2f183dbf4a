//! Who holds and who waits for which lock, while threads stand still.

use std::time::Duration;

use jvm_classfile::{Instruction, instructions};
use jvm_runtime::clock::time_on;
use jvm_runtime::known::THREAD;
use jvm_runtime::{Activation, KnownClass, KnownField, Method, Obj, Thread, ThreadStatus, World};
use rustc_hash::FxHashMap;

use crate::lang::JavaThread;

pub(super) static PARK_BLOCKER: KnownField = KnownField::new(&THREAD, "parkBlocker");
static SYNCHRONIZER: KnownClass = KnownClass::new("java/util/concurrent/locks/AbstractOwnableSynchronizer");
static SYNCHRONIZER_OWNER: KnownField = KnownField::new(&SYNCHRONIZER, "exclusiveOwnerThread");

/// The low bits of a Linux CPU clock's ID say what it counts.
const CLOCK_SORT_MASK: libc::clockid_t = 3;
const USER_TIME_CLOCK: libc::clockid_t = 1;

/// A stopped platform thread, with its `Thread` object.
pub type Subject<'a> = (&'a Thread, Obj<'a>);

/// The stopped threads that have a `Thread` object, the oldest first, and who holds which monitor.
pub struct Scene<'a> {
    pub threads: Vec<Subject<'a>>,
    monitor_owners: FxHashMap<u32, Obj<'a>>,
}

/// The processor time that an attached thread has taken, with or without that in the system.
pub fn cpu_time(thread: &Thread, counts_system: bool) -> Duration {
    let mut clock = 0;
    // SAFETY: the thread is attached, so its `pthread_t` is valid.
    unsafe { libc::pthread_getcpuclockid(thread.carrier().system_thread(), &mut clock) };
    time_on(if counts_system { clock } else { clock & !CLOCK_SORT_MASK | USER_TIME_CLOCK })
}

fn takes_monitors(method: &Method) -> bool {
    let enters = |(_, instruction)| matches!(instruction, Instruction::MonitorEnter);
    method.is_synchronized() || (!method.is_native() && instructions(method.bytecode()).any(enters))
}

/// What a stopped thread has entered, the newest first, each with the position in `frames` of the method that did.
pub fn entered_monitors<'t>(thread: &'t Thread, frames: &[Activation]) -> Vec<(Obj<'t>, Option<usize>)> {
    let mut first = 0;
    let mut depth_of = |frame: u32| {
        first += frames[first..].iter().position(|at| (at.frame as u32).wrapping_sub(frame) as i32 >= 0)?;
        // Inlined methods share a frame.
        let mut inlined = frames[first..].iter().take_while(|at| at.frame == frames[first].frame);
        Some(first + inlined.position(|at| takes_monitors(at.method)).unwrap_or(0))
    };
    let entries = thread.lock_entries().iter().rev();
    entries.filter_map(|entry| Some((thread.load(&entry.object)?, depth_of(entry.frame_bits())))).collect()
}

/// The `Thread` that holds `object`, if that is an ownable synchronizer.
pub fn synchronizer_owner(object: Obj<'_>) -> Option<Obj<'_>> {
    SYNCHRONIZER.has_instance(object).then(|| object.get_ref(&SYNCHRONIZER_OWNER))?
}

impl<'a> Scene<'a> {
    pub fn of(world: &'a World<'_>) -> Self {
        let mut threads: Vec<_> =
            world.threads().filter_map(|thread| Some((thread, thread.peer().java_thread(thread)?))).collect();
        threads.sort_by_key(|&(_, java_thread)| JavaThread(java_thread).id());
        let mut monitor_owners = FxHashMap::default();
        for &(carrier, owner) in &threads {
            let entered = carrier.nest().flat_map(|thread| entered_monitors(thread, &[]));
            let held = entered.filter(|&(monitor, _)| carrier.innermost().blocking_object() != Some(monitor));
            monitor_owners.extend(held.map(|(monitor, _)| (monitor.raw().0, owner)));
        }
        Scene { threads, monitor_owners }
    }

    /// The monitor or synchronizer that a thread waits on or for, and its owner.
    pub fn awaited(&self, (thread, java_thread): Subject<'a>) -> Option<(Obj<'a>, Option<Obj<'a>>)> {
        match thread.peer().contention().status() {
            ThreadStatus::Parked | ThreadStatus::TimedParked => {
                java_thread.get_ref(&PARK_BLOCKER).map(|blocker| (blocker, synchronizer_owner(blocker)))
            }
            _ => {
                let monitor = thread.innermost().blocking_object()?;
                Some((monitor, self.monitor_owners.get(&monitor.raw().0).copied()))
            }
        }
    }

    /// The cycles of threads that each wait for a lock of the next.
    pub fn deadlocks(&self, counts_synchronizers: bool) -> Vec<Vec<Subject<'a>>> {
        let waits_for = |&subject: &Subject<'a>| {
            let is_stuck = match subject.0.peer().contention().status() {
                ThreadStatus::Blocked => true,
                ThreadStatus::Parked | ThreadStatus::TimedParked => counts_synchronizers,
                _ => false,
            };
            Some((subject.1.raw().0, (subject, self.awaited(subject).filter(|_| is_stuck)?.1?)))
        };
        // Each edge is followed once. A walk that runs into itself has found a cycle.
        let mut edges: FxHashMap<u32, (Subject<'a>, Obj<'a>)> = self.threads.iter().filter_map(waits_for).collect();
        let cycle_from = |&(_, start): &Subject<'a>| {
            let first = edges.remove(&start.raw().0);
            let walk: Vec<_> = std::iter::successors(first, |(_, owner)| edges.remove(&owner.raw().0)).collect();
            let &(_, end) = walk.last()?;
            let entry = walk.iter().position(|&((_, waiter), _)| waiter == end)?;
            Some(walk[entry..].iter().map(|&(subject, _)| subject).collect())
        };
        self.threads.iter().filter_map(cycle_from).collect()
    }
}
