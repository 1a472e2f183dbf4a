//! The second half of a full collection: slides the marked objects, young ones too, to the start of the old space.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::crew::{Crew, Tasks};
use crate::layout::{KB, LARGE_OBJECT_BYTES, YOUNG_START};
use crate::memory::prefetch;
use crate::object::{Object, Ref, Slot};
use crate::roots::{Roots, visit_strong_and_owned};
use crate::space::Spaces;
use crate::table::cards;
use crate::table::marks::Marks;
use crate::table::starts::ObjectStarts;

/// More than any object that moves, and little enough to stay in the cache between updating and moving.
const STRETCH_BYTES: usize = LARGE_OBJECT_BYTES;
/// Each object's address depends on the header before it, so the processor does not read far ahead by itself.
const READ_AHEAD_BYTES: usize = 2 * KB;

/// Moves the marked objects and updates every reference to them. Nothing is young afterwards.
pub fn compact(spaces: &mut Spaces, marks: &mut Marks, crew: Crew, roots: &mut dyn Roots) {
    let settled_end = marks.find(spaces.old.objects(), false);
    let sources = [spaces.old.objects(), spaces.survivors.objects(), spaces.eden.objects()];
    let new_top = sources.iter().fold(spaces.old.start, |destination, source| marks.plan(source, destination));
    let plan = Plan { marks, settled_end: Ref::from_address(settled_end), large_floor: spaces.large.floor() };

    let mut update_all = |slots: &[Slot]| plan.update_all(slots);
    visit_strong_and_owned(roots, &mut update_all);
    roots.weak(&mut update_all);

    spaces.large.sweep_all(|address| plan.marks.is_marked(Ref::from_address(address)));
    let (windows, starts) = (Tasks::new(spaces.large.old_windows()), &spaces.old_starts);
    let stretches = Tasks::new(sources.into_iter().flat_map(|source| plan.stretches(source, starts)));
    crew.run(|| {
        for (object, window) in windows.claim() {
            object.for_slots_in(window, |slots| plan.update_all(slots));
        }
        stretches.claim().for_each(|stretch| plan.slide(stretch, &stretches.all, starts));
    });

    spaces.large.old_objects().iter().cloned().for_each(cards::clean_all);
    cards::clean_all(spaces.old.objects());
    spaces.old.set_top(new_top);
    marks.clear();
}

/// Whole objects that one thread moves.
struct Stretch {
    source: Range<usize>,
    is_vacated: AtomicBool,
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

    fn update_all(&self, slots: &[Slot]) {
        slots.iter().for_each(|slot| self.update(slot));
    }

    /// Cuts a space between objects.
    fn stretches(&self, mut space: Range<usize>, starts: &ObjectStarts) -> impl Iterator<Item = Stretch> {
        std::iter::from_fn(move || {
            let end = match (space.start + STRETCH_BYTES).next_multiple_of(cards::CARD_BYTES) {
                near if near >= space.end => space.end,
                near if near < YOUNG_START => starts.covering(near),
                near => self.marks.find(near..space.end, false),
            };
            let source = std::mem::replace(&mut space.start, end)..end;
            (!source.is_empty()).then_some(Stretch { source, is_vacated: AtomicBool::new(false) })
        })
    }

    /// Updates and moves one of `all` stretches. Those before it have been begun.
    fn slide(&self, stretch: &Stretch, all: &[Stretch], starts: &ObjectStarts) {
        let first_destination = self.marks.destination(Ref::from_address(stretch.source.start)).address();
        let mut destination = first_destination;
        for run in self.marks.runs(stretch.source.clone()) {
            // SAFETY: a run of marked words is a run of live objects, which nothing has overwritten yet.
            for object in unsafe { Object::walk(run.clone()) } {
                prefetch(object.address() + READ_AHEAD_BYTES);
                object.for_each_slot(|slot| self.update(slot));
                starts.record(destination + (object.address() - run.start), object.size());
            }
            destination += run.len();
        }

        let later = &all[all.partition_point(|other| other.source.end <= first_destination)..];
        for in_the_way in later.iter().take_while(|other| other.source.start < destination.min(stretch.source.start)) {
            while !in_the_way.is_vacated.load(Acquire) {
                std::thread::yield_now();
            }
        }
        destination = first_destination;
        for run in self.marks.runs(stretch.source.clone()) {
            if destination != run.start {
                // SAFETY: objects only move down, over what is dead or has moved already.
                unsafe { (destination as *mut u8).copy_from(run.start as *const u8, run.len()) };
            }
            destination += run.len();
        }
        stretch.is_vacated.store(true, Release);
    }
}
