//! One thread's copying in a minor collection.
//!
//! It works depth first from a stack of slots, which reads the nursery nearly in the order in which
//! it was written and puts children next to their parents.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::buffers::{Filler, Supply};
use super::references::{Discovered, Tracer};
use super::stack::SlotStack;
use crate::layout::{AGE_MASK, AGE_SHIFT, HEADER_BYTES, HEAP_START, YOUNG_START};
use crate::memory::{CACHE_LINE, prefetch};
use crate::object::{Object, Ref, Slot, address_of, select};
use crate::roots::Roots;
use crate::shape::{Shape, ShapeKind};
use crate::space::large;
use crate::table::cards::{self, mark_card};
use crate::table::marks::Marks;
use crate::table::starts::ObjectStarts;

/// Set in the header of an object that has been copied; the upper half is then the copy's reference,
/// or null while another thread is making the copy.
const FORWARDED: u64 = 1;
/// Position of the mark word in a header read as 64 bits.
const MARK_SHIFT: u32 = u32::BITS;
/// The sizes that are copied with one and with two vector moves.
const SMALL_PIECE: usize = 16;
const LARGE_PIECE: usize = 2 * SMALL_PIECE;
/// Roots are pushed in batches of this many, which bounds the stack.
const ROOT_BATCH: usize = 4096;
/// So many dirty cards are fetched from memory together, and then the objects that they refer to.
const CARD_BATCH: usize = 16;

/// What is the same for all threads of a collection.
#[derive(Clone)]
pub struct Ground<'a> {
    /// Nothing below this is young, so one comparison dismisses null and most old objects.
    pub floor: Ref,
    pub evacuated: Range<Ref>,
    /// Objects that have survived this many collections are promoted.
    pub tenuring_age: u32,
    pub old_starts: &'a ObjectStarts,
    /// Holds the young large objects that have been reached.
    pub marks: &'a Marks,
}

/// Where a crew's buffers come from.
pub struct Supplies {
    pub survivor: Supply,
    pub old: Supply,
    pub filler: Filler,
}

/// What a thread has come across.
pub struct Harvest {
    pub discovered: Discovered,
    pub unscanned_large: Vec<Object>,
    /// How much of the last collection's survivors has survived again.
    pub lasting_bytes: usize,
    pub dirty_cards: usize,
}

impl Harvest {
    pub fn new(discovered: Discovered) -> Self {
        Self { discovered, unscanned_large: Vec::new(), lasting_bytes: 0, dirty_cards: 0 }
    }

    pub fn join(&mut self, other: Self) {
        self.discovered.join(other.discovered);
        self.unscanned_large.extend(other.unscanned_large);
        self.lasting_bytes += other.lasting_bytes;
        self.dirty_cards += other.dirty_cards;
    }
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
        // SAFETY: each slot of the nursery is pushed at most once, and the stack has room for all.
        unsafe {
            self.stack.write(slot);
            self.stack = self.stack.add(1);
        }
    }
}

/// Copies objects. If `IS_SHARED`, other threads do so at the same time.
pub struct Evacuator<'a, const IS_SHARED: bool> {
    ground: Ground<'a>,
    cursors: Cursors,
    stack_base: *mut *const Slot,
    survivor_end: usize,
    old_end: usize,
    supplies: Option<&'a Supplies>,
    pub harvest: Harvest,
}

impl<'a, const IS_SHARED: bool> Evacuator<'a, IS_SHARED> {
    /// One that has no room yet. A shared one takes that from `supplies`.
    pub fn new(ground: Ground<'a>, stack: &'a mut SlotStack, supplies: Option<&'a Supplies>, harvest: Harvest) -> Self {
        let stack_base = stack.base();
        let cursors = Cursors { stack: stack_base, survivor: 0, old: 0 };
        Self { ground, cursors, stack_base, survivor_end: 0, old_end: 0, supplies, harvest }
    }

    /// What is left of its room in the survivor area, and in the old space.
    pub fn room(&self) -> [Range<usize>; 2] {
        [self.cursors.survivor..self.survivor_end, self.cursors.old..self.old_end]
    }

    pub fn set_room(&mut self, [survivor, old]: [Range<usize>; 2]) {
        (self.cursors.survivor, self.survivor_end) = (survivor.start, survivor.end);
        (self.cursors.old, self.old_end) = (old.start, old.end);
    }

    pub fn scan_roots(&mut self, slots: &[Slot]) {
        for batch in slots.chunks(ROOT_BATCH) {
            self.push_young(batch);
            self.drain();
        }
    }

    #[inline(always)]
    fn push_young(&mut self, slots: &[Slot]) {
        let floor = self.ground.floor;
        let push = |slot: &Slot| {
            prefetch(Ref::load(slot).address());
            self.cursors.push(slot);
        };
        select(slots, |value| value >= floor, push);
    }

    /// Scans the dirty cards of a part of `large_object`, or else of the old space.
    pub fn scan_cards(&mut self, window: Range<usize>, large_object: Option<Object>) {
        let (mut batch, mut count) = ([0; CARD_BATCH], 0);
        cards::for_each_dirty(window.clone(), |card| {
            card.clone().step_by(CACHE_LINE).for_each(prefetch);
            self.ground.old_starts.prefetch(card.start);
            batch[count] = card.start;
            count += 1;
            if count == CARD_BATCH {
                self.scan_batch(&batch[..std::mem::take(&mut count)], window.end, large_object);
            }
        });
        self.scan_batch(&batch[..count], window.end, large_object);
    }

    fn scan_batch(&mut self, card_starts: &[usize], end: usize, large_object: Option<Object>) {
        self.harvest.dirty_cards += card_starts.len();
        for card in card_starts.iter().map(|&start| start..end.min(start + cards::CARD_BYTES)) {
            cards::clean(card.start);
            match large_object {
                Some(object) => self.scan_window(object, &card),
                // SAFETY: the old space has no gaps, and the table names the start of an object.
                None => unsafe { Object::walk(self.ground.old_starts.covering(card.start)..card.end) }
                    .for_each(|object| self.scan_window(object, &card)),
            }
        }
        self.drain();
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
        Ref::load(reference.referent()) >= self.ground.floor && self.harvest.discovered.defer(reference)
    }

    /// Cards serve for young large objects too: every store into them has been marked.
    pub fn finish_large(&mut self) {
        while let Some(object) = self.harvest.unscanned_large.pop() {
            if object.shape().kind != ShapeKind::PrimitiveArray {
                self.scan_cards(object.extent(), Some(object));
            }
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
            let stays_young = if self.ground.evacuated.contains(&value) {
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
        let place = header_of(value);
        let header = place.load(Acquire);
        if header & FORWARDED != 0 || IS_SHARED && place.compare_exchange(header, FORWARDED, Relaxed, Relaxed).is_err()
        {
            return if IS_SHARED { await_forwardee(place) } else { forwardee(header) };
        }
        // SAFETY: the header was true when it was read, and nothing else of the object changes.
        let (shape, object) = unsafe { (&*(header as u32 as usize as *const Shape), Object::at(value.address())) };
        let is_plain = shape.kind == ShapeKind::Instance;
        let bytes =
            if is_plain || !shape.kind.is_array() { shape.size as usize } else { shape.array_bytes(object.length()) };

        let age = ((header >> MARK_SHIFT) as u32 & AGE_MASK) >> AGE_SHIFT;
        self.harvest.lasting_bytes += if age == 0 { 0 } else { bytes };
        let (address, new_header) = if age < self.ground.tenuring_age
            && let Some(address) = self.take_survivor_room(bytes, cursors)
        {
            (address, header + (1 << (AGE_SHIFT + MARK_SHIFT)))
        } else {
            let address = self.take_old_room(bytes, cursors);
            self.ground.old_starts.record(address, bytes);
            (address, header)
        };
        // SAFETY: the destination is free, and has slack past its end.
        let copy = unsafe {
            copy_object(object.address(), address, bytes);
            (address as *mut u64).write(new_header);
            Object::at(address)
        };
        // The original is read, not the copy, whose stores may still be on their way.
        for &offset in shape.references {
            if Ref::load(object.field(offset)) >= self.ground.floor {
                cursors.push(copy.field(offset));
            }
        }
        if !is_plain {
            self.push_special_slots(copy, shape, cursors);
        }
        let moved = copy.reference();
        place.store(u64::from(moved.0) << MARK_SHIFT | FORWARDED, Release);
        moved
    }

    #[inline(always)]
    fn take_survivor_room(&mut self, bytes: usize, cursors: &mut Cursors) -> Option<usize> {
        if cursors.survivor + bytes + SMALL_PIECE <= self.survivor_end {
            cursors.survivor += bytes;
            return Some(cursors.survivor - bytes);
        }
        let mut buffer = cursors.survivor..self.survivor_end;
        let address = self.supplies.filter(|_| IS_SHARED)?.survivor.take(bytes, &mut buffer, drop)?;
        (cursors.survivor, self.survivor_end) = (buffer.start, buffer.end);
        Some(address)
    }

    #[inline(always)]
    fn take_old_room(&mut self, bytes: usize, cursors: &mut Cursors) -> usize {
        if !IS_SHARED || cursors.old + bytes + SMALL_PIECE <= self.old_end {
            cursors.old += bytes;
            return cursors.old - bytes;
        }
        let (supplies, mut buffer) = (self.supplies.expect("a crew has supplies"), cursors.old..self.old_end);
        let address = supplies.old.take(bytes, &mut buffer, |gap| supplies.filler.fill(gap, self.ground.old_starts));
        (cursors.old, self.old_end) = (buffer.start, buffer.end);
        address.expect("the old space has room for the nursery")
    }

    #[inline(always)]
    fn push_special_slots(&mut self, copy: Object, shape: &Shape, cursors: &mut Cursors) {
        if shape.kind == ShapeKind::ReferenceArray {
            // Backwards, so that the elements are copied in their order.
            for slot in copy.elements().iter().rev().filter(|slot| Ref::load(slot) >= self.ground.floor) {
                cursors.push(slot);
            }
        } else if shape.kind.is_reference()
            && Ref::load(copy.referent()) >= self.ground.floor
            && !self.defers_referent(copy)
        {
            cursors.push(copy.referent());
        }
    }

    /// Notes that a large object, or a copy made earlier, is live. True if it is young.
    #[inline(never)]
    fn reach_unmoving(&mut self, value: Ref) -> bool {
        let Some(object) = self.young_large(value) else { return value.address() >= YOUNG_START };
        if self.ground.marks.mark(value, HEADER_BYTES, IS_SHARED) {
            self.harvest.unscanned_large.push(object);
        }
        true
    }

    fn young_large(&self, value: Ref) -> Option<Object> {
        let is_large = value >= self.ground.floor && value.address() < YOUNG_START;
        // SAFETY: large objects are never forwarded.
        is_large.then(|| unsafe { Object::at(value.address()) }).filter(|&object| large::is_young(object))
    }
}

impl Tracer for Evacuator<'_, false> {
    fn reached(&self, object: Ref) -> Option<Ref> {
        if self.ground.evacuated.contains(&object) {
            let header = header_of(object).load(Relaxed);
            (header & FORWARDED != 0).then(|| forwardee(header))
        } else {
            (self.young_large(object).is_none() || self.ground.marks.is_marked(object)).then_some(object)
        }
    }

    fn keep_alive(&mut self, slot: &Slot, _: &mut dyn Roots) {
        self.scan_roots(std::slice::from_ref(slot));
        self.finish_large();
    }

    fn discovered(&mut self) -> &mut Discovered {
        &mut self.harvest.discovered
    }
}

#[inline(always)]
fn header_of(nursery_object: Ref) -> &'static AtomicU64 {
    // SAFETY: the nursery is mapped.
    unsafe { &*(nursery_object.address() as *const AtomicU64) }
}

#[inline(always)]
fn await_forwardee(header: &AtomicU64) -> Ref {
    loop {
        match forwardee(header.load(Acquire)) {
            Ref::NULL => std::thread::yield_now(),
            moved => return moved,
        }
    }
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
