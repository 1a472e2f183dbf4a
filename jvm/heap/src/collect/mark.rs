//! The first half of a full collection: finds the live objects and owners.

use std::sync::atomic::Ordering::Relaxed;

use super::crew::{Crew, Pool};
use super::references::{self, Discovered, Tracer};
use crate::layout::{HEADER_BYTES, LARGE_OBJECT_BYTES};
use crate::memory::{CACHE_LINE, prefetch};
use crate::object::{Object, Ref, Slot};
use crate::roots::Roots;
use crate::shape::{OwnerId, PERMANENT_OWNER, ShapeKind};
use crate::table::marks::Marks;

/// Long arrays are scanned at most this many elements at a time, which keeps the stack short.
const ARRAY_STEP: usize = 512;
/// How many objects are on their way from memory while one is scanned.
const PREFETCH_DEPTH: usize = 16;
/// After each so many objects, a thread sees whether it should share its work.
const TURN_OBJECTS: usize = 4096;

/// Marks all that is live, settles references and weak roots, and has dead owners unloaded.
/// Returns how many references became pending.
pub fn mark_live(marks: &Marks, crew: Crew, discovered: Discovered, roots: &mut dyn Roots) -> usize {
    let mut marker = Marker::new(marks, crew, Vec::new(), discovered);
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

/// What has been reached, but perhaps not marked.
#[derive(Default)]
struct Unscanned {
    objects: Vec<Ref>,
    elements: Vec<&'static [Slot]>,
}

impl Unscanned {
    fn is_empty(&self) -> bool {
        self.objects.is_empty() && self.elements.is_empty()
    }

    /// Takes the older half, which is likely to lead to more.
    fn split(&mut self) -> Self {
        let objects = self.objects.drain(..self.objects.len() / 2).collect();
        Self { objects, elements: self.elements.drain(..self.elements.len().div_ceil(2)).collect() }
    }
}

struct Marker<'a> {
    marks: &'a Marks,
    crew: Crew,
    unscanned: Unscanned,
    live_owners: Vec<bool>,
    unscanned_owners: Vec<OwnerId>,
    discovered: Discovered,
}

impl<'a> Marker<'a> {
    fn new(marks: &'a Marks, crew: Crew, live_owners: Vec<bool>, discovered: Discovered) -> Self {
        Self { marks, crew, unscanned: Unscanned::default(), live_owners, unscanned_owners: Vec::new(), discovered }
    }

    #[inline(always)]
    fn reach(&mut self, slot: &Slot) {
        let value = Ref::load(slot);
        if !value.is_null() && !self.marks.is_marked(value) {
            self.unscanned.objects.push(value);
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
            self.take_turn::<false>();
            if self.unscanned.is_empty() {
                let Some(owner) = self.unscanned_owners.pop() else { return };
                roots.owner(owner, &mut |slots| self.reach_all(slots));
            } else if self.crew.has_helpers() {
                self.scan_with_crew();
            }
        }
    }

    /// Scans all that is unscanned. The owners that are found on the way are left for `trace`.
    fn scan_with_crew(&mut self) {
        let pool = Pool::new(std::mem::take(&mut self.unscanned));
        let members = self.crew.run(|| {
            let mut member = Self::new(self.marks, self.crew, self.live_owners.clone(), self.discovered.fork());
            pool.drain(|task| {
                member.unscanned = task;
                while !member.unscanned.is_empty() {
                    member.take_turn::<true>();
                    if pool.is_wanted() {
                        let half = member.unscanned.split();
                        if !half.is_empty() {
                            pool.give(half);
                        }
                    }
                }
            });
            member
        });
        for member in members {
            member.unscanned_owners.into_iter().for_each(|owner| self.reach_owner(owner));
            self.discovered.join(member.discovered);
        }
    }

    /// Scans some objects. They wait in a short queue after leaving the stack, to hide their cache misses.
    fn take_turn<const IS_SHARED: bool>(&mut self) {
        let mut queue = [Ref::NULL; PREFETCH_DEPTH];
        let (mut entered, mut left) = (0, 0);
        loop {
            while entered < (left + PREFETCH_DEPTH).min(TURN_OBJECTS)
                && let Some(object) = self.unscanned.objects.pop()
            {
                // The usual object is small, but often lies across two lines.
                prefetch(object.address());
                prefetch(object.address() + CACHE_LINE / 2);
                self.marks.prefetch(object);
                queue[entered % PREFETCH_DEPTH] = object;
                entered += 1;
            }
            if entered > left {
                // SAFETY: the reference came from a root or from a live object.
                self.scan(unsafe { Object::at(queue[left % PREFETCH_DEPTH].address()) }, IS_SHARED);
                left += 1;
            } else if entered < TURN_OBJECTS
                && let Some(elements) = self.unscanned.elements.pop()
            {
                self.scan_elements(elements);
            } else {
                return;
            }
        }
    }

    #[inline(always)]
    fn scan(&mut self, object: Object, is_shared: bool) {
        let (shape, bytes) = (object.shape(), object.size());
        let marked_bytes = if bytes < LARGE_OBJECT_BYTES { bytes } else { HEADER_BYTES };
        if !self.marks.mark(object.reference(), marked_bytes, is_shared) {
            return;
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

    /// Leaves a long array in halves, so that other threads can take one.
    fn scan_elements(&mut self, mut elements: &'static [Slot]) {
        while elements.len() > ARRAY_STEP {
            let (now, later) = elements.split_at(elements.len() / 2);
            self.unscanned.elements.push(later);
            elements = now;
        }
        self.reach_all(elements);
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
