//! Running the collector: the roots, unloading, and handing cleared references to the library.

use std::slice;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex};

use jvm_heap::{Outcome, OwnerId, Request, Roots, Slot};

use crate::classes::forget_constraints;
use crate::console;
use crate::exceptions::OUT_OF_MEMORY;
use crate::frames::forget_reference_maps;
use crate::meta::{Class, Owner, globals};
use crate::object::{Obj, Result};
use crate::statistics::{Footprint, await_more_collections, record_collection};
use crate::threads::{ParkedRoots, STRONG_GLOBALS, Thread, WEAK_GLOBALS, World};
use crate::vm::vm;

/// Unloadable classes may take this much metadata before the first collection on their account.
const METADATA_ALLOWANCE: usize = 32 << 20;
/// This much does not count towards `-XX:MaxMetaspaceSize`, as HotSpot's archive of shared classes does not.
const LIBRARY_METADATA: usize = 16 << 20;

static METADATA_TRIGGER: AtomicUsize = AtomicUsize::new(METADATA_ALLOWANCE);
static PENDING_REFERENCES: (Mutex<()>, Condvar) = (Mutex::new(()), Condvar::new());

struct VmRoots<'a> {
    world: &'a World<'a>,
    dead: Vec<&'static Owner>,
    parked: ParkedRoots,
}

impl Roots for VmRoots<'_> {
    fn strong(&mut self, visit: &mut dyn FnMut(&[Slot])) {
        self.world.threads().for_each(|thread| thread.visit_roots(visit));
        STRONG_GLOBALS.lock().unwrap().visit(visit);
        visit(slice::from_ref(&globals().out_of_memory));
        visit(slice::from_ref(&globals().error_room));
        globals().permanent().visit_roots(visit);
    }

    fn active_owners(&mut self, visit: &mut dyn FnMut(OwnerId)) {
        self.world.threads().for_each(|thread| thread.visit_running_classes(&mut |class| visit(class.owner.id)));
    }

    fn all_owners(&mut self, visit: &mut dyn FnMut(&[Slot])) {
        globals().owners().filter(|owner| !owner.is_permanent()).for_each(|owner| owner.visit_roots(visit));
        self.parked.visit_all(visit);
    }

    fn owner(&mut self, owner: OwnerId, visit: &mut dyn FnMut(&[Slot])) {
        if !self.parked.visit_live(owner, visit) {
            globals().owner(owner).expect("a live owner is registered").visit_roots(visit);
        }
    }

    fn unload(&mut self, is_live: &dyn Fn(OwnerId) -> bool) {
        self.parked.free_dead(self.world.current(), is_live);
        let is_dead = |owner: &Owner| !owner.is_permanent() && !is_live(owner.id);
        self.dead.extend(globals().owners().filter(|owner| is_dead(owner)));
        if self.dead.is_empty() {
            return;
        }
        let is_dead_class = |class: &Class| is_dead(class.owner);
        vm().compiler.inspect(|compiler| compiler.unload(self.world, &is_dead_class));
        vm().library.unload(&is_dead_class);
        forget_reference_maps(&is_dead_class);
        forget_constraints(&is_dead);
        self.dead.iter().for_each(|owner| globals().forget_owner(owner));
    }

    fn weak(&mut self, visit: &mut dyn FnMut(&[Slot])) {
        visit(globals().interned.lock().unwrap().strings());
        WEAK_GLOBALS.lock().unwrap().visit(visit);
    }

    fn pending_references(&self) -> &Slot {
        &globals().pending_references
    }
}

impl World<'_> {
    /// Collects. All threads must be stopped.
    pub fn collect(&self, request: Request) -> Outcome {
        self.threads().for_each(|thread| thread.context.tlab.reset());
        let request = Request { woken_stacks: ParkedRoots::take_woken_count(), ..request };
        let before = Footprint::now();
        let mut roots = VmRoots { world: self, dead: Vec::new(), parked: ParkedRoots::new() };
        // SAFETY: the world is stopped, the buffers are reset, and `VmRoots` names every root.
        let outcome = unsafe { vm().heap.collect(request, &mut roots) };
        // SAFETY: nothing reachable refers to a dead owner, and the plug-ins have forgotten it.
        roots.dead.iter().for_each(|owner| unsafe { owner.free() });
        roots.parked.finish();
        record_collection(before, &outcome, request.full && request.needed_bytes == 0);
        if outcome.was_full {
            let used = globals().metadata_used();
            METADATA_TRIGGER.store(used + METADATA_ALLOWANCE.max(used / 2), Relaxed);
        }
        if outcome.pending_references > 0 {
            let _guard = PENDING_REFERENCES.0.lock().unwrap();
            PENDING_REFERENCES.1.notify_all();
        }
        if vm().logs_collections.load(Relaxed) {
            log_collection(&outcome);
        }
        outcome
    }
}

fn log_collection(outcome: &Outcome) {
    let (uptime, pause) = (vm().started.elapsed().as_secs_f64(), outcome.pause.as_secs_f64() * 1e3);
    let (before, after, committed) =
        (outcome.used_before >> 20, outcome.used_after >> 20, vm().heap.usage().committed >> 20);
    let kind = if outcome.was_full { "Full" } else { "Young" };
    console::say(format_args!("[{uptime:.3}s][info][gc] Pause {kind} {before}M->{after}M({committed}M) {pause:.3}ms"));
}

impl Thread {
    /// `System.gc`.
    pub fn collect_all(&mut self) {
        self.stop_world(|world| world.collect(Request { full: true, ..Request::default() }));
    }

    /// Collects ever harder until `bytes` fit, and returns their address.
    #[cold]
    pub(crate) fn collect_and_allocate(&mut self, bytes: usize) -> Option<usize> {
        self.stop_world(|world| {
            // Allocating before the world resumes keeps other threads from taking the room.
            let allocate = || vm().heap.allocate_exact(bytes);
            let attempts = [(false, false), (true, false), (true, true)];
            allocate().or_else(|| {
                attempts.into_iter().find_map(|(full, clear_soft)| {
                    world.collect(Request { full, clear_soft, needed_bytes: bytes, ..Request::default() });
                    allocate()
                })
            })
        })
    }

    /// Only a full collection frees metadata, and the heap alone may never ask for one.
    pub(crate) fn collect_if_metadata_grew(&mut self) {
        if globals().metadata_used() > METADATA_TRIGGER.load(Relaxed) {
            self.collect_all();
        }
    }

    /// Sees to it that `bytes` of metadata are free, by unloading if need be. The JDK's classes may pass the user's limit.
    pub(crate) fn make_metadata_room(&mut self, bytes: usize, is_for_library: bool) -> Result<()> {
        let limit = if is_for_library { usize::MAX } else { vm().config.max_metadata.saturating_add(LIBRARY_METADATA) };
        let has_room = || globals().metadata_room() >= bytes && globals().metadata_used() < limit;
        if !has_room() {
            self.stop_world(|world| world.collect(Request { clear_soft: true, ..Request::default() }));
            globals().reclaim_metadata();
        }
        if has_room() { Ok(()) } else { Err(self.throw(&OUT_OF_MEMORY, "Metaspace")) }
    }

    /// Waits until there have been more than `seen` collections, and returns how many. Weak roots are then cleared.
    pub fn await_collection(&mut self, seen: u64) -> u64 {
        self.blocking(|| await_more_collections(seen))
    }

    /// Waits until the collector has cleared a reference. Meanwhile it tidies the heap when that is due, which
    /// saves having a thread for that.
    pub fn await_pending_references(&mut self) {
        let (lock, changed) = &PENDING_REFERENCES;
        while !has_pending_references() {
            let wait = vm().heap.time_until_tidying();
            if wait.is_zero() {
                self.stop_world(|world| world.collect(Request { is_tidying: true, ..Request::default() }));
                self.blocking(trim_native_heap);
            } else {
                let is_empty = |(): &mut ()| !has_pending_references();
                self.blocking(|| drop(changed.wait_timeout_while(lock.lock().unwrap(), wait, is_empty)));
            }
        }
    }
}

/// Gives the C allocator's free memory back to the kernel.
pub fn trim_native_heap() {
    // SAFETY: it touches only memory that is free.
    unsafe { libc::malloc_trim(0) };
}

/// Whether the collector has cleared references that the library has not taken.
pub fn has_pending_references() -> bool {
    globals().pending_references.load(Relaxed) != 0
}

/// Takes the list of cleared references.
pub fn take_pending_references(thread: &Thread) -> Option<Obj<'_>> {
    thread.load(&Slot::new(globals().pending_references.swap(0, Relaxed)))
}
