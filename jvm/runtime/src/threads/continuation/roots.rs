//! Parked continuations, as the collector and the compilers see them.
//!
//! A full collection takes a record for an owner, which lives while its `Continuation` does. A minor one scans only
//! those that may refer to young objects.

use std::slice;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use jvm_abi::CompiledFrame;
use jvm_heap::{OwnerId, Ref, Slot};

use super::pool;
use super::record::{Parked, Record};
use crate::frames::{code_of, visit_classes_of};
use crate::threads::{Thread, World};
use crate::vm::vm;

static YOUNG: Mutex<Vec<&Record>> = Mutex::new(Vec::new());

/// Notes that a record's continuation has run.
#[inline]
pub(super) fn note_young(record: &'static Record) {
    if !record.is_young.load(Relaxed) {
        record.is_young.store(true, Relaxed);
        YOUNG.lock().unwrap().push(record);
    }
}

/// The world is stopped for all of these.
impl Parked {
    fn copied_frames(&mut self) -> impl Iterator<Item = CompiledFrame> {
        std::iter::successors(self.copy.exit().and_then(|exit| exit.caller()), CompiledFrame::caller)
    }

    fn visit_roots(&mut self, visit: &mut dyn FnMut(&[Slot])) {
        self.stack.inspect(|stack| stack.visit_roots(visit));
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

    /// Visits the roots of the record with this id, which is live, and what keeps its classes loaded. Returns false
    /// if the id is no record's.
    pub fn visit_live(&self, id: OwnerId, visit: &mut dyn FnMut(&[Slot])) -> bool {
        let Some(mut parked) = Record::find(id).map(Record::lock) else { return false };
        parked.visit_roots(visit);
        parked.visit_mirrors(visit);
        true
    }

    /// Ends the continuations that a full collection has not reached.
    pub fn free_dead(&mut self, is_live: &dyn Fn(OwnerId) -> bool) {
        self.is_full = true;
        let dead = Record::all().filter(|record| !is_live(record.id) && record.is_parked());
        dead.filter_map(Record::give_back).for_each(pool::give_back);
    }

    /// Visits the roots that the collection can change. A record stays young until a visit finds nothing young in it.
    pub fn visit_all(&self, visit: &mut dyn FnMut(&[Slot])) {
        if self.is_full {
            return Record::all().for_each(|record| record.lock().visit_roots(visit));
        }
        YOUNG.lock().unwrap().retain(|record| {
            let mut is_young = false;
            record.lock().visit_roots(&mut |slots| {
                is_young |= slots.iter().any(|slot| Ref(slot.load(Relaxed)).address() >= self.old_limit);
                visit(slots);
            });
            record.is_young.store(is_young, Relaxed);
            is_young
        });
    }

    pub fn finish(self) {
        if self.is_full {
            YOUNG.lock().unwrap().drain(..).for_each(|record| record.is_young.store(false, Relaxed));
            pool::evict_unused();
        }
    }
}

impl World<'_> {
    /// Visits where each compiled frame goes on, in the threads and in the parked continuations.
    pub fn visit_return_addresses(&self, visit: &mut dyn FnMut(usize)) {
        self.threads().flat_map(Thread::compiled_frames).for_each(|frame| visit(frame.return_address()));
        Record::all().for_each(|record| record.lock().visit_return_addresses(visit));
    }
}
