//! The first half of a full collection: finds the live objects and owners.

use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
use std::sync::atomic::Ordering::Relaxed;

use super::references::{self, Discovered, Tracer};
use crate::layout::LARGE_OBJECT_BYTES;
use crate::object::{Object, Ref, Slot};
use crate::roots::Roots;
use crate::shape::{OwnerId, PERMANENT_OWNER, ShapeKind};
use crate::table::marks::Marks;

/// Long arrays are scanned this many elements at a time, which keeps the stack short.
const ARRAY_STEP: usize = 512;
/// How many objects are on their way from memory while one is scanned.
const PREFETCH_DEPTH: usize = 8;

/// Marks all that is live, settles references and weak roots, and has dead owners unloaded.
/// Returns how many references became pending.
pub fn mark_live(marks: &mut Marks, discovered: Discovered, roots: &mut dyn Roots) -> usize {
    let mut marker = Marker {
        marks,
        unscanned: Vec::new(),
        unscanned_elements: Vec::new(),
        live_owners: Vec::new(),
        unscanned_owners: Vec::new(),
        discovered,
    };
    marker.reach(roots.pending_references());
    roots.strong(&mut |slots| marker.reach_all(slots));
    roots.active_owners(&mut |owner| marker.reach_owner(owner));
    marker.trace(roots);
    let notified = references::process(&mut marker, roots);
    roots.weak(&mut |slots| {
        slots.iter().filter(|slot| marker.reached(Ref::load(slot)).is_none()).for_each(|slot| Ref::NULL.store(slot));
    });
    roots.unload(&|owner| marker.is_owner_live(owner));
    notified
}

struct Marker<'a> {
    marks: &'a mut Marks,
    /// Objects whose first word alone is marked so far.
    unscanned: Vec<Ref>,
    unscanned_elements: Vec<&'static [Slot]>,
    live_owners: Vec<bool>,
    unscanned_owners: Vec<OwnerId>,
    discovered: Discovered,
}

impl Marker<'_> {
    #[inline(always)]
    fn reach(&mut self, slot: &Slot) {
        let value = Ref::load(slot);
        if !value.is_null() && self.marks.mark(value) {
            self.unscanned.push(value);
        }
    }

    fn reach_all(&mut self, slots: &[Slot]) {
        slots.iter().for_each(|slot| self.reach(slot));
    }

    #[inline(always)]
    fn is_owner_live(&self, owner: OwnerId) -> bool {
        owner == PERMANENT_OWNER || self.live_owners.get(owner as usize) == Some(&true)
    }

    #[inline(always)]
    fn reach_owner(&mut self, owner: OwnerId) {
        if !self.is_owner_live(owner) {
            self.add_owner(owner);
        }
    }

    #[cold]
    fn add_owner(&mut self, owner: OwnerId) {
        self.live_owners.resize(self.live_owners.len().max(owner as usize + 1), false);
        self.live_owners[owner as usize] = true;
        self.unscanned_owners.push(owner);
    }

    /// Marks everything reachable from what has been reached.
    fn trace(&mut self, roots: &mut dyn Roots) {
        loop {
            self.scan_objects();
            if let Some(elements) = self.unscanned_elements.pop() {
                self.scan_elements(elements);
            } else if let Some(owner) = self.unscanned_owners.pop() {
                roots.owner(owner, &mut |slots| self.reach_all(slots));
            } else {
                return;
            }
        }
    }

    /// Empties the stack. Objects wait in a short queue after leaving it, to hide their cache misses.
    fn scan_objects(&mut self) {
        let mut queue = [Ref::NULL; PREFETCH_DEPTH];
        let (mut entered, mut left) = (0, 0);
        loop {
            while entered - left < PREFETCH_DEPTH
                && let Some(object) = self.unscanned.pop()
            {
                // SAFETY: a prefetch cannot fault, and every x86-64 processor has it.
                unsafe { _mm_prefetch::<_MM_HINT_T0>(object.address() as *const i8) };
                queue[entered % PREFETCH_DEPTH] = object;
                entered += 1;
            }
            if entered == left {
                return;
            }
            // SAFETY: the reference came from a root or from a live object.
            self.scan(unsafe { Object::at(queue[left % PREFETCH_DEPTH].address()) });
            left += 1;
        }
    }

    #[inline(always)]
    fn scan(&mut self, object: Object) {
        let (shape, bytes) = (object.shape(), object.size());
        if bytes < LARGE_OBJECT_BYTES {
            self.marks.mark_extent(object.reference(), bytes);
        }
        self.reach_owner(shape.owner);
        for &offset in shape.references {
            self.reach(object.field(offset));
        }
        match shape.kind {
            ShapeKind::Instance | ShapeKind::PrimitiveArray => {}
            ShapeKind::ReferenceArray => self.scan_elements(object.elements()),
            ShapeKind::OwnerHolder => self.reach_owner(object.field(shape.special_offset).load(Relaxed)),
            ShapeKind::Soft | ShapeKind::Weak | ShapeKind::Final | ShapeKind::Phantom => {
                if !Ref::load(object.referent()).is_null() && !self.discovered.defer(object) {
                    self.reach(object.referent());
                }
            }
        }
    }

    fn scan_elements(&mut self, elements: &'static [Slot]) {
        let (now, later) = elements.split_at(elements.len().min(ARRAY_STEP));
        if !later.is_empty() {
            self.unscanned_elements.push(later);
        }
        self.reach_all(now);
    }
}

impl Tracer for Marker<'_> {
    fn reached(&self, object: Ref) -> Option<Ref> {
        (object.is_null() || self.marks.is_marked(object)).then_some(object)
    }

    fn keep_alive(&mut self, slot: &Slot, roots: &mut dyn Roots) {
        self.reach(slot);
        self.trace(roots);
    }

    fn discovered(&mut self) -> &mut Discovered {
        &mut self.discovered
    }
}
