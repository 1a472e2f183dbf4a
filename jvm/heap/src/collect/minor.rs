//! The minor collection: copies what is live in the nursery to a survivor area or to the old space.
//!
//! It works depth first from a stack of slots, which reads the nursery nearly in the order in which
//! it was written and puts children next to their parents.

use std::io;
use std::ops::Range;

use super::references::{self, Discovered, ReferenceFields, SoftPolicy, Tracer};
use crate::layout::{AGE_MASK, AGE_SHIFT, HEAP_START, MB, YOUNG_START};
use crate::memory::Reservation;
use crate::object::{Object, Ref, Slot, address_of, select};
use crate::roots::{Roots, visit_strong_and_owned};
use crate::shape::{Shape, ShapeKind};
use crate::space::{MAX_EDEN_BYTES, Spaces, large};
use crate::table::cards::{self, CARD_BYTES, mark_card};
use crate::table::marks::Marks;
use crate::table::starts::ObjectStarts;

/// Set in the header of an object that has been copied; the upper half is then the copy's reference.
const FORWARDED: u64 = 1;
/// Position of the mark word in a header read as 64 bits.
const MARK_SHIFT: u32 = u32::BITS;
/// The sizes that are copied with one and with two vector moves.
const SMALL_PIECE: usize = 16;
const LARGE_PIECE: usize = 2 * SMALL_PIECE;
/// Roots are pushed in batches of this many, which bounds the stack.
const ROOT_BATCH: usize = 4096;
/// Room for every slot of eden and the survivors, and for a batch of roots.
const STACK_BYTES: usize = 2 * MAX_EDEN_BYTES / size_of::<Slot>() * size_of::<&Slot>();
/// The part of the stack that keeps its memory between collections.
const STACK_KEPT_BYTES: usize = MB / 4;

/// When objects leave the nursery.
#[derive(Clone, Copy)]
pub struct Tenuring {
    /// Objects that have survived this many collections are promoted.
    pub age: u32,
    /// So is whatever does not fit in this much.
    pub survivor_bytes: usize,
}

/// The memory of the stack of slots.
pub struct SlotStack(Reservation);

impl SlotStack {
    pub fn new() -> io::Result<Self> {
        Reservation::anywhere(STACK_BYTES).map(Self)
    }

    pub fn trim(&mut self) {
        self.0.discard(STACK_KEPT_BYTES..STACK_BYTES);
    }
}

/// Collects the nursery and the young large objects. Returns how many references became pending.
pub fn collect(
    spaces: &mut Spaces,
    marks: &mut Marks,
    stack: &mut SlotStack,
    tenuring: Tenuring,
    fields: ReferenceFields,
    roots: &mut dyn Roots,
) -> usize {
    let evacuated = spaces.evacuated_range();
    let stack_base = stack.0.start() as *mut *const Slot;
    let has_young_large = spaces.large.young_bytes > 0;
    let mut minor = Minor {
        cursors: Cursors { stack: stack_base, survivor: spaces.next_survivors.top, old: spaces.old.top },
        stack_base,
        floor: Ref::from_address(if has_young_large { spaces.large.floor() } else { YOUNG_START }),
        evacuated: Ref::from_address(evacuated.start)..Ref::from_address(evacuated.end),
        survivor_end: spaces.next_survivors.top + tenuring.survivor_bytes,
        tenuring_age_bits: u64::from(tenuring.age << AGE_SHIFT) << MARK_SHIFT,
        old_starts: &mut spaces.old_starts,
        marks,
        unscanned_large: Vec::new(),
        discovered: Discovered::new(fields, SoftPolicy::KeepAll),
    };
    minor.scan_old_cards(spaces.old.objects());
    for pages in spaces.large.old_objects() {
        // SAFETY: a large object that has become old has its header.
        minor.scan_large_cards(unsafe { Object::at(pages.start) });
    }
    visit_strong_and_owned(roots, &mut |slots| minor.scan_roots(slots));
    minor.finish_large();
    let notified = references::process(&mut minor, roots);
    roots.weak(&mut |slots| minor.update_weak(slots));

    let cursors = minor.cursors;
    spaces.old.set_top(cursors.old);
    spaces.next_survivors.set_top(cursors.survivor);
    spaces.large.sweep_young(1, |address| marks.unmark(Ref::from_address(address)));
    notified
}

/// What changes with each copy. The copying loop keeps it in registers.
#[derive(Clone, Copy)]
struct Cursors {
    stack: *mut *const Slot,
    survivor: usize,
    old: usize,
}

impl Cursors {
    #[inline(always)]
    fn push(&mut self, slot: &Slot) {
        // SAFETY: each slot of the nursery is pushed at most once, and `STACK_BYTES` has room for all.
        unsafe {
            self.stack.write(slot);
            self.stack = self.stack.add(1);
        }
    }
}

struct Minor<'a> {
    cursors: Cursors,
    stack_base: *mut *const Slot,
    /// Nothing below this is young, so one comparison dismisses null and most old objects.
    floor: Ref,
    evacuated: Range<Ref>,
    survivor_end: usize,
    tenuring_age_bits: u64,
    old_starts: &'a mut ObjectStarts,
    /// Holds the young large objects that have been reached.
    marks: &'a mut Marks,
    unscanned_large: Vec<Object>,
    discovered: Discovered,
}

impl Minor<'_> {
    fn scan_roots(&mut self, slots: &[Slot]) {
        for batch in slots.chunks(ROOT_BATCH) {
            self.push_young(batch);
            self.drain();
        }
    }

    #[inline(always)]
    fn push_young(&mut self, slots: &[Slot]) {
        let floor = self.floor;
        select(slots, |value| value >= floor, |slot| self.cursors.push(slot));
    }

    fn scan_old_cards(&mut self, old: Range<usize>) {
        // Promotion may dirty the last, partly filled card, so that one is cleaned before any happens.
        let last_card = old.end / CARD_BYTES * CARD_BYTES;
        for part in [last_card..old.end, old.start..last_card] {
            cards::for_each_dirty(part, |card| {
                cards::clean(card.start);
                // SAFETY: the old space has no gaps, and the table names the start of an object.
                for object in unsafe { Object::walk(self.old_starts.covering(card.start)..card.end) } {
                    self.scan_window(object, &card);
                }
                self.drain();
            });
        }
    }

    /// Cards serve for young large objects too: every store into them has been marked.
    fn scan_large_cards(&mut self, object: Object) {
        if object.shape().kind != ShapeKind::PrimitiveArray {
            cards::for_each_dirty(object.address()..object.address() + object.size(), |card| {
                cards::clean(card.start);
                self.scan_window(object, &card);
                self.drain();
            });
        }
    }

    #[inline(always)]
    fn scan_window(&mut self, object: Object, window: &Range<usize>) {
        let has_referent = object.shape().kind.is_reference();
        object.for_slots_in(window, |slots| {
            let is_referent = has_referent && std::ptr::eq(slots.as_ptr(), object.referent());
            if !(is_referent && self.defers_referent(object)) {
                self.push_young(slots);
            }
        });
    }

    #[inline]
    fn defers_referent(&mut self, reference: Object) -> bool {
        Ref::load(reference.referent()) >= self.floor && self.discovered.defer(reference)
    }

    fn finish_large(&mut self) {
        while let Some(object) = self.unscanned_large.pop() {
            self.scan_large_cards(object);
        }
    }

    #[inline(always)]
    fn drain(&mut self) {
        if self.cursors.stack != self.stack_base {
            self.copy_all();
        }
    }

    /// The copying loop: updates the slots on the stack, and those of all that it copies on the way.
    #[inline(never)]
    fn copy_all(&mut self) {
        let mut cursors = self.cursors;
        while cursors.stack != self.stack_base {
            // SAFETY: the stack is not empty, and whoever pushes a root drains the stack while it is borrowed.
            let slot = unsafe {
                cursors.stack = cursors.stack.sub(1);
                &**cursors.stack
            };
            let value = Ref::load(slot);
            let stays_young = if self.evacuated.contains(&value) {
                let moved = self.evacuate(value, &mut cursors);
                moved.store(slot);
                moved >= Ref::from_address(YOUNG_START)
            } else {
                self.reach_unmoving(value)
            };
            if (HEAP_START..YOUNG_START).contains(&address_of(slot)) && stays_young {
                mark_card(address_of(slot));
            }
        }
        self.cursors = cursors;
    }

    /// Returns the copy of a nursery object, making it if need be.
    #[inline(always)]
    fn evacuate(&mut self, value: Ref, cursors: &mut Cursors) -> Ref {
        let header = read_header(value);
        if header & FORWARDED != 0 {
            return forwardee(header);
        }
        // SAFETY: the object has not been forwarded, so its header is true.
        let object = unsafe { Object::at(value.address()) };
        let shape = object.shape();
        let is_plain = shape.kind == ShapeKind::Instance;
        let bytes = if is_plain { shape.size as usize } else { object.size() };

        let age_bits = header & u64::from(AGE_MASK) << MARK_SHIFT;
        let (address, new_header);
        if age_bits < self.tenuring_age_bits && cursors.survivor + bytes <= self.survivor_end {
            (address, new_header) = (cursors.survivor, header + (1 << (AGE_SHIFT + MARK_SHIFT)));
            cursors.survivor += bytes;
        } else {
            (address, new_header) = (cursors.old, header);
            cursors.old += bytes;
            self.old_starts.record(address, bytes);
        }
        // SAFETY: the destination is free, and both spaces have slack past their ends.
        let copy = unsafe {
            copy_object(object.address(), address, bytes);
            (address as *mut u64).write(new_header);
            Object::at(address)
        };
        // The original is read, not the copy, whose stores may still be on their way.
        for &offset in shape.references {
            if Ref::load(object.field(offset)) >= self.floor {
                cursors.push(copy.field(offset));
            }
        }
        if !is_plain {
            self.push_special_slots(copy, shape, cursors);
        }
        let moved = copy.reference();
        // SAFETY: the original is dead from now on.
        unsafe { (object.address() as *mut u64).write(u64::from(moved.0) << MARK_SHIFT | FORWARDED) };
        moved
    }

    #[inline(always)]
    fn push_special_slots(&mut self, copy: Object, shape: &Shape, cursors: &mut Cursors) {
        if shape.kind == ShapeKind::ReferenceArray {
            // Backwards, so that the elements are copied in their order.
            for slot in copy.elements().iter().rev().filter(|slot| Ref::load(slot) >= self.floor) {
                cursors.push(slot);
            }
        } else if shape.kind.is_reference() && Ref::load(copy.referent()) >= self.floor && !self.defers_referent(copy) {
            cursors.push(copy.referent());
        }
    }

    /// Notes that a large object, or a copy made earlier, is live. True if it is young.
    #[inline(never)]
    fn reach_unmoving(&mut self, value: Ref) -> bool {
        let Some(object) = self.young_large(value) else { return value.address() >= YOUNG_START };
        if self.marks.mark(value) {
            self.unscanned_large.push(object);
        }
        true
    }

    fn young_large(&self, value: Ref) -> Option<Object> {
        let is_large = value >= self.floor && value.address() < YOUNG_START;
        // SAFETY: large objects are never forwarded.
        is_large.then(|| unsafe { Object::at(value.address()) }).filter(|&object| large::is_young(object))
    }

    fn update_weak(&self, slots: &[Slot]) {
        let update = |slot: &Slot| self.reached(Ref::load(slot)).unwrap_or(Ref::NULL).store(slot);
        select(slots, |value| value >= self.floor, update);
    }
}

impl Tracer for Minor<'_> {
    fn reached(&self, object: Ref) -> Option<Ref> {
        if self.evacuated.contains(&object) {
            let header = read_header(object);
            (header & FORWARDED != 0).then(|| forwardee(header))
        } else {
            (self.young_large(object).is_none() || self.marks.is_marked(object)).then_some(object)
        }
    }

    fn keep_alive(&mut self, slot: &Slot, _: &mut dyn Roots) {
        self.scan_roots(std::slice::from_ref(slot));
        self.finish_large();
    }

    fn discovered(&mut self) -> &mut Discovered {
        &mut self.discovered
    }
}

#[inline(always)]
fn read_header(nursery_object: Ref) -> u64 {
    // SAFETY: the nursery is mapped.
    unsafe { (nursery_object.address() as *const u64).read() }
}

#[inline(always)]
fn forwardee(header: u64) -> Ref {
    Ref((header >> MARK_SHIFT) as u32)
}

/// Copies most objects as two pieces that may overlap, with no call. Reading past the end would be
/// simpler, but stalls on the neighbour's header, which has often just been written.
///
/// # Safety
/// The destination is free for `bytes`, and at least for `SMALL_PIECE`.
#[inline(always)]
unsafe fn copy_object(from: usize, to: usize, bytes: usize) {
    let copy = |offset: usize, bytes: usize| {
        // SAFETY: the caller's promise; and the nursery is mapped well past its last object.
        unsafe { ((to + offset) as *mut u8).copy_from_nonoverlapping((from + offset) as *const u8, bytes) }
    };
    if bytes <= 2 * SMALL_PIECE {
        copy(0, SMALL_PIECE);
        copy(bytes.saturating_sub(SMALL_PIECE), SMALL_PIECE);
    } else if bytes <= 2 * LARGE_PIECE {
        copy(0, LARGE_PIECE);
        copy(bytes - LARGE_PIECE, LARGE_PIECE);
    } else {
        copy(0, bytes);
    }
}
