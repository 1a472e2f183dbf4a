//! The minor collection: copies what is live in the nursery to a survivor area or to the old space.
//!
//! A crew shares what the dirty cards lead to, which is most of the work in a large heap.

use std::ops::Range;

use super::buffers::{Filler, Supply};
use super::crew::{Crew, Tasks};
use super::evacuate::{Evacuator, Ground, Harvest, Supplies};
use super::references::{self, Discovered, ReferenceFields, SoftPolicy, Tracer};
use super::stack::SlotStack;
use crate::layout::YOUNG_START;
use crate::object::{Object, Ref, Slot, select};
use crate::roots::{Roots, visit_strong_and_owned};
use crate::space::Spaces;
use crate::table::cards::{self, CARD_BYTES};
use crate::table::marks::Marks;

/// How to collect.
#[derive(Clone, Copy)]
pub struct Orders {
    /// Objects that have survived this many collections are promoted.
    pub tenuring_age: u32,
    /// So is whatever does not fit in this much.
    pub survivor_bytes: usize,
    pub crew: Crew,
    pub fields: ReferenceFields,
}

/// What a minor collection found.
pub struct Findings {
    /// How many references became pending.
    pub pending_references: usize,
    /// How much of the last collection's survivors has survived again.
    pub lasting_bytes: usize,
    pub dirty_cards: usize,
}

/// Collects the nursery and the young large objects.
pub fn collect(
    spaces: &mut Spaces,
    marks: &mut Marks,
    stack: &mut SlotStack,
    orders: Orders,
    roots: &mut dyn Roots,
) -> Findings {
    let (evacuated, old) = (spaces.evacuated_range(), spaces.old.objects());
    let floor = Ref::from_address(if spaces.large.young_bytes > 0 { spaces.large.floor() } else { YOUNG_START });
    let ground = Ground {
        floor,
        evacuated: Ref::from_address(evacuated.start)..Ref::from_address(evacuated.end),
        tenuring_age: orders.tenuring_age,
        old_starts: &spaces.old_starts,
        marks,
    };
    let harvest = Harvest::new(Discovered::new(orders.fields, SoftPolicy::KeepAll));
    let mut own = Evacuator::<false>::new(ground.clone(), stack, None, harvest);
    let survivor_top = spaces.next_survivors.top;
    own.set_room([survivor_top..survivor_top + orders.survivor_bytes, old.end..spaces.large.floor()]);

    // Promotion may dirty the last, partly filled card, so that one is cleaned before any happens.
    let last_card = old.end / CARD_BYTES * CARD_BYTES;
    own.scan_cards(last_card..old.end, None);
    let small = cards::windows(old.start..last_card).map(|window| (None, window));
    let windows = small.chain(spaces.large.old_windows().map(|(object, window)| (Some(object), window)));
    if orders.crew.has_helpers() {
        let tasks = Tasks::new(windows);
        scan_with_crew(&mut own, &ground, orders.crew, &tasks, spaces.young_bytes());
        tasks.claim().for_each(|(object, window)| own.scan_cards(window.clone(), *object));
    } else {
        windows.for_each(|(object, window)| own.scan_cards(window, object));
    }
    visit_strong_and_owned(roots, &mut |slots| own.scan_roots(slots));
    own.finish_large();
    let pending_references = references::process(&mut own, roots);
    let update = |slot: &Slot| own.reached(Ref::load(slot)).unwrap_or(Ref::NULL).store(slot);
    roots.weak(&mut |slots| select(slots, |value| value >= floor, update));

    let ([survivor_room, old_room], Harvest { lasting_bytes, dirty_cards, .. }) = (own.room(), own.harvest);
    spaces.old.set_top(old_room.start);
    spaces.next_survivors.set_top(survivor_room.start);
    spaces.large.sweep_young(1, |address| marks.unmark(Ref::from_address(address)));
    Findings { pending_references, lasting_bytes, dirty_cards }
}

/// Scans the cards of `windows`, unless no member can have a stack.
fn scan_with_crew(
    own: &mut Evacuator<'_, false>,
    ground: &Ground<'_>,
    crew: Crew,
    windows: &Tasks<(Option<Object>, Range<usize>)>,
    young_bytes: usize,
) {
    let ([survivor, old], discovered) = (own.room(), &own.harvest.discovered);
    let supplies =
        Supplies { survivor: Supply::new(survivor.clone()), old: Supply::new(old.clone()), filler: Filler::new() };
    let harvests = crew.run(|| {
        let mut stack = SlotStack::new(young_bytes).ok()?;
        let harvest = Harvest::new(discovered.fork());
        let mut member = Evacuator::<true>::new(ground.clone(), &mut stack, Some(&supplies), harvest);
        windows.claim().for_each(|(object, window)| member.scan_cards(window.clone(), *object));
        let [_, old_gap] = member.room();
        supplies.filler.fill(old_gap, ground.old_starts);
        Some(member.harvest)
    });
    harvests.into_iter().flatten().for_each(|harvest| own.harvest.join(harvest));
    own.set_room([supplies.survivor.top()..survivor.end, supplies.old.top()..old.end]);
}
