//! The second half of a full collection: slides the marked objects, young ones too, to the start of the old space.

use crate::layout::YOUNG_START;
use crate::object::{Object, Ref, Slot};
use crate::roots::{Roots, visit_strong_and_owned};
use crate::space::Spaces;
use crate::table::cards;
use crate::table::marks::Marks;

/// Moves the marked objects and updates every reference to them. Nothing is young afterwards.
pub fn compact(spaces: &mut Spaces, marks: &mut Marks, roots: &mut dyn Roots) {
    let settled_end = marks.find(spaces.old.objects(), false);
    let sources = [spaces.old.objects(), spaces.survivors.objects(), spaces.eden.objects()];
    let new_top = sources.iter().fold(spaces.old.start, |destination, source| marks.plan(source, destination));
    let plan = Plan { marks, settled_end: Ref::from_address(settled_end), large_floor: spaces.large.floor() };

    let mut update_all = |slots: &[Slot]| slots.iter().for_each(|slot| plan.update(slot));
    visit_strong_and_owned(roots, &mut update_all);
    roots.weak(&mut update_all);

    spaces.large.sweep_all(|address| plan.marks.is_marked(Ref::from_address(address)));
    for pages in spaces.large.old_objects() {
        // SAFETY: the object has survived the sweep.
        unsafe { Object::at(pages.start) }.for_each_slot(|slot| plan.update(slot));
        cards::clean_all(pages.clone());
    }

    let mut destination = spaces.old.start;
    for mut source in sources {
        while !source.is_empty() {
            let start = plan.marks.find(source.clone(), true);
            let run = start..plan.marks.find(start..source.end, false);
            // SAFETY: a run of marked words is a run of live objects, which nothing has overwritten yet.
            for object in unsafe { Object::walk(run.clone()) } {
                object.for_each_slot(|slot| plan.update(slot));
                spaces.old_starts.record(destination + (object.address() - run.start), object.size());
            }
            if destination != run.start {
                // SAFETY: objects only move down, over what is dead or has moved already.
                unsafe { (destination as *mut u8).copy_from(run.start as *const u8, run.len()) };
            }
            destination += run.len();
            source.start = run.end;
        }
    }
    debug_assert_eq!(destination, new_top);

    cards::clean_all(spaces.old.objects());
    spaces.old.set_top(new_top);
    marks.clear();
}

/// Where each live object goes.
struct Plan<'a> {
    marks: &'a Marks,
    /// Below this there is no garbage, so nothing moves.
    settled_end: Ref,
    large_floor: usize,
}

impl Plan<'_> {
    #[inline(always)]
    fn update(&self, slot: &Slot) {
        let value = Ref::load(slot);
        if value >= self.settled_end && !(self.large_floor..YOUNG_START).contains(&value.address()) {
            self.marks.destination(value).store(slot);
        }
    }
}
