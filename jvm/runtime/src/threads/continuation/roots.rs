//! Parked stacks, as the collector and the compilers see them.
//!
//! A full collection takes a stack for an owner, which lives while its `Continuation` does. A minor one scans only
//! those that may refer to young objects.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use jvm_heap::layout::YOUNG_START;
use jvm_heap::{OwnerId, Ref, Slot};

use super::pool;
use super::stack::Stack;
use crate::threads::{Thread, World};
use crate::vm::vm;

static YOUNG: Mutex<Vec<&Stack>> = Mutex::new(Vec::new());

/// Notes that a stack's thread has just left its parent.
#[inline]
pub(super) fn note_parked(stack: &'static Stack) {
    if !stack.is_young.load(Relaxed) {
        stack.is_young.store(true, Relaxed);
        YOUNG.lock().unwrap().push(stack);
    }
    stack.park();
}

/// The parked stacks' part in one collection.
#[derive(Default)]
pub(crate) struct ParkedRoots {
    is_full: bool,
}

impl ParkedRoots {
    /// Visits the roots of the stack with this id, which is live, and what keeps its classes loaded. Returns false
    /// if the id is no stack's.
    pub fn visit_live(&self, id: OwnerId, visit: &mut dyn FnMut(&[Slot])) -> bool {
        let Some(stack) = pool::find(id) else { return false };
        stack.visit_roots(visit);
        stack.visit_mirrors(visit);
        true
    }

    /// Ends the continuations that a full collection has not reached.
    pub fn free_dead(&mut self, is_live: &dyn Fn(OwnerId) -> bool) {
        self.is_full = true;
        pool::all().filter(|stack| !is_live(stack.id) && stack.is_suspended()).for_each(pool::give_back);
    }

    /// Visits the roots that the collection can change.
    pub fn visit_all(&self, visit: &mut dyn FnMut(&[Slot])) {
        let visit = |stack: &Stack| stack.visit_roots(visit);
        if self.is_full { pool::all().for_each(visit) } else { YOUNG.lock().unwrap().iter().copied().for_each(visit) }
    }

    pub fn finish(self) {
        // A large object does not show its age.
        let may_be_young = |object: Ref| object.address() >= YOUNG_START || vm().heap.never_moves(object);
        YOUNG.lock().unwrap().retain(|stack| {
            let mut is_young = false;
            if !self.is_full {
                stack.visit_roots(&mut |slots| {
                    let mut objects = slots.iter().map(|slot| Ref(slot.load(Relaxed)));
                    is_young |= objects.any(|object| !object.is_null() && may_be_young(object));
                });
            }
            stack.is_young.store(is_young, Relaxed);
            is_young
        });
        if self.is_full {
            pool::evict_unused();
        }
    }
}

impl World<'_> {
    /// Visits where each compiled frame goes on, in the threads and in the parked continuations.
    pub fn visit_return_addresses(&self, visit: &mut dyn FnMut(usize)) {
        self.threads().flat_map(Thread::compiled_frames).for_each(|frame| visit(frame.return_address()));
        pool::all().for_each(|stack| stack.visit_return_addresses(visit));
    }
}
