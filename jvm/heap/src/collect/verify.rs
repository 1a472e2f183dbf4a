//! Checks of the heap, which find stale references and missing card marks close to their cause.

use std::collections::HashSet;
use std::ops::Range;

use crate::layout::{HEAP_START, OBJECT_ALIGNMENT, YOUNG_START};
use crate::memory;
use crate::object::{Object, Ref, Slot, address_of, select};
use crate::roots::{Roots, visit_strong_and_owned};
use crate::space::area::Area;
use crate::space::{Spaces, large};
use crate::table::cards::{self, CARD_BYTES};

/// Fills vacated memory. Four of them make neither a class id nor a sound reference.
const POISON: u8 = 0xFB;

/// Overwrites the objects of an area that has been evacuated.
pub fn poison(area: &Area) {
    // SAFETY: the live objects have been copied elsewhere.
    unsafe { memory::fill(area.objects(), POISON) };
}

/// Checks the roots, the dirty cards, and the young objects that they lead to. Panics at the first fault.
pub fn check_young(spaces: &Spaces, roots: &mut dyn Roots) {
    let mut verifier = Verifier::new(spaces);
    let old = Ref::from_address(spaces.old.start)..Ref::from_address(spaces.old.top);
    let is_suspect = |value: Ref| (value != Ref::NULL) & (value.0.wrapping_sub(old.start.0) >= old.end.0 - old.start.0);
    let mut check_roots = |slots: &[Slot]| select(slots, is_suspect, |slot| verifier.check(slot, None));
    visit_strong_and_owned(roots, &mut check_roots);
    roots.weak(&mut check_roots);

    let mut check_window = |object: Object, card: &Range<usize>| {
        object.for_slots_in(card, |slots| select(slots, is_suspect, |slot| verifier.check(slot, Some(object))));
    };
    cards::for_each_dirty(spaces.old.objects(), |card| {
        // SAFETY: the old space has no gaps, and the table names the start of an object.
        unsafe { Object::walk(spaces.old_starts.covering(card.start)..card.end) }
            .for_each(|object| check_window(object, &card));
    });
    for pages in spaces.large.old_objects() {
        // SAFETY: a large object that has become old has its header.
        cards::for_each_dirty(pages.clone(), |card| check_window(unsafe { Object::at(pages.start) }, &card));
    }
    verifier.check_reached();
}

/// Checks the roots, all old objects, and the young objects that they lead to. Panics at the first fault.
pub fn check_all(spaces: &Spaces, roots: &mut dyn Roots) {
    let mut verifier = Verifier::new(spaces);
    let mut check_roots = |slots: &[Slot]| slots.iter().for_each(|slot| verifier.check(slot, None));
    visit_strong_and_owned(roots, &mut check_roots);
    roots.weak(&mut check_roots);
    for object in spaces.old_objects() {
        object.for_each_slot(|slot| verifier.check(slot, Some(object)));
    }
    verifier.check_reached();
}

struct Verifier<'a> {
    spaces: &'a Spaces,
    large_objects: HashSet<usize>,
    reached_young: HashSet<Ref>,
    unchecked: Vec<Object>,
}

impl<'a> Verifier<'a> {
    fn new(spaces: &'a Spaces) -> Self {
        let large_pages = spaces.large.old_objects().iter().chain(spaces.large.young_objects());
        let large_objects = large_pages.map(|pages| pages.start).collect();
        Self { spaces, large_objects, reached_young: HashSet::new(), unchecked: Vec::new() }
    }

    fn check_reached(&mut self) {
        while let Some(object) = self.unchecked.pop() {
            object.for_each_slot(|slot| self.check(slot, Some(object)));
        }
    }

    /// Checks a slot of `holder`, or a root.
    fn check(&mut self, slot: &Slot, holder: Option<Object>) {
        let value = Ref::load(slot);
        if value.is_null() {
            return;
        }
        let Some(object) = self.object_at(value.address()) else { fail(slot, holder, "is not an object") };
        let is_young =
            object.address() >= YOUNG_START || object.address() >= self.spaces.large.floor() && large::is_young(object);
        if !is_young {
            return;
        }
        if holder.is_some_and(|holder| holder.address() < YOUNG_START) && !cards::is_dirty(address_of(slot)) {
            fail(slot, holder, "is young, but the card is clean");
        }
        if self.reached_young.insert(value) {
            self.unchecked.push(object);
        }
    }

    fn object_at(&self, address: usize) -> Option<Object> {
        let Spaces { old, eden, survivors, .. } = self.spaces;
        if old.objects().contains(&address) {
            let first = self.spaces.old_starts.covering(address / CARD_BYTES * CARD_BYTES);
            // SAFETY: the old space has no gaps, and the table names the start of an object.
            return unsafe { Object::walk(first..address + 1) }.find(|object| object.address() == address);
        }
        // Eden has gaps, so the most that can be asked of a young object is a likely header.
        let is_allocated = [eden, survivors].iter().any(|area| area.objects().contains(&address))
            || self.large_objects.contains(&address);
        // SAFETY: the memory is mapped, and only the class id is read until that has been checked.
        is_allocated.then(|| unsafe { Object::at(address) }).filter(|object| {
            let class_id = object.class_id() as usize;
            (memory::PAGE..HEAP_START).contains(&class_id) && class_id.is_multiple_of(OBJECT_ALIGNMENT)
        })
    }
}

fn fail(slot: &Slot, holder: Option<Object>, fault: &str) -> ! {
    let place = match holder {
        Some(object) => {
            let offset = address_of(slot) - object.address();
            format!("offset {offset} of the object at {:#x} (class id {:#x})", object.address(), object.class_id())
        }
        None => format!("the root at {:#x}", address_of(slot)),
    };
    panic!("heap verification failed: {place} holds {:#x}, which {fault}", Ref::load(slot).0)
}
