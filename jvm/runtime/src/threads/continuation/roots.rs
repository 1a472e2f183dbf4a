//! Parked continuations, as the collector and the compilers see them.
//!
//! A full collection takes a record for an owner, which lives while its `Continuation` does. A minor one scans only
//! those that may refer to young objects.

use std::slice;
use std::sync::atomic::Ordering::Relaxed;

use jvm_abi::CompiledFrame;
use jvm_heap::{OwnerId, Ref, Slot};

use super::record::{Locked, Parked, Record};
use super::{pool, records};
use crate::frames::{code_of, visit_classes_of};
use crate::threads::{Thread, World};
use crate::vm::vm;

/// A minor collection asks for a copy this many records ahead, and for a record twice as many.
const PREFETCH_DISTANCE: usize = 8;

fn all_parked() -> impl Iterator<Item = Locked<'static>> {
    records::all().filter_map(Record::lock_unless_running)
}

/// The world is stopped for all of these.
impl Parked {
    fn copied_frames(&mut self) -> impl Iterator<Item = CompiledFrame> {
        std::iter::successors(self.copy.exit().and_then(|exit| exit.caller()), CompiledFrame::caller)
    }

    fn visit_roots(&mut self, visit: &mut dyn FnMut(&[Slot])) {
        self.stack.inspect(|stack| stack.visit_roots(visit));
        self.monitors.iter().for_each(|monitors| monitors.visit_roots(visit));
        self.copied_frames().for_each(|frame| code_of(frame).references(frame, visit));
    }

    /// Visits the mirrors of the unloadable classes that it is running.
    fn visit_mirrors(&mut self, visit: &mut dyn FnMut(&[Slot])) {
        self.stack.inspect(|stack| stack.visit_mirrors(visit));
        for frame in self.copied_frames() {
            visit_classes_of(frame, &mut |class| visit(slice::from_ref(class.mirror_slot())));
        }
    }

    fn visit_return_addresses(&mut self, visit: &mut dyn FnMut(usize)) {
        self.stack.inspect(|stack| stack.visit_return_addresses(visit));
        self.copied_frames().for_each(|frame| visit(frame.return_address()));
    }
}

/// The parked continuations' part in one collection.
pub(crate) struct ParkedRoots {
    is_full: bool,
    old_limit: usize,
}

impl ParkedRoots {
    /// For a collection that is about to start.
    pub fn new() -> Self {
        Self { is_full: false, old_limit: vm().heap.old_limit() }
    }

    /// For [`jvm_heap::Request::woken_stacks`].
    pub fn take_woken_count() -> usize {
        records::take_woken_count()
    }

    /// Visits the roots of the record with this id, which is live, and what keeps its classes loaded. Returns false
    /// if the id is no record's.
    pub fn visit_live(&self, id: OwnerId, visit: &mut dyn FnMut(&[Slot])) -> bool {
        let Some(record) = records::find(id) else { return false };
        if let Some(mut parked) = record.lock_unless_running() {
            parked.visit_roots(visit);
            parked.visit_mirrors(visit);
        }
        true
    }

    /// Ends the continuations that a full collection has not reached.
    pub fn free_dead(&mut self, collector: &Thread, is_live: &dyn Fn(OwnerId) -> bool) {
        self.is_full = true;
        let dead = records::all().filter(|record| !is_live(record.id) && record.is_parked());
        dead.filter_map(|record| records::give_back(collector, record)).for_each(pool::give_back);
    }

    /// Visits the roots that the collection can change. A record stays young until a visit leaves nothing young in it.
    pub fn visit_all(&self, visit: &mut dyn FnMut(&[Slot])) {
        if self.is_full {
            return all_parked().for_each(|mut parked| parked.visit_roots(visit));
        }
        records::retain_young(|record, later| {
            later.get(2 * PREFETCH_DISTANCE).inspect(|far| far.prefetch());
            later.get(PREFETCH_DISTANCE).inspect(|near| near.prefetch_copy());
            let Some(mut parked) = record.lock_unless_running() else { return false };
            let mut is_young = false;
            parked.visit_roots(&mut |slots| {
                visit(slots);
                is_young |= slots.iter().any(|slot| Ref(slot.load(Relaxed)).address() >= self.old_limit);
            });
            is_young
        });
    }

    pub fn finish(self) {
        if self.is_full {
            records::retain_young(|_, _| false);
            records::trim();
            pool::evict_unused();
        }
    }
}

impl World<'_> {
    /// Visits where each compiled frame goes on, in the threads and in the parked continuations.
    pub fn visit_return_addresses(&self, visit: &mut dyn FnMut(usize)) {
        self.threads().flat_map(Thread::compiled_frames).for_each(|frame| visit(frame.return_address()));
        all_parked().for_each(|mut parked| parked.visit_return_addresses(visit));
    }
}
