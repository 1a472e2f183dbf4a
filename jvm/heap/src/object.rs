//! References, and the collector's view of the objects behind them.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU32};

use crate::layout::{AGE_MASK, AGE_SHIFT, ARRAY_BASE, CLASS_OFFSET, LENGTH_OFFSET, MARK_OFFSET, REF_SHIFT};
use crate::shape::{Shape, ShapeKind};

/// A place that holds the bits of a [`Ref`].
pub type Slot = AtomicU32;

/// A compressed reference. The order is that of addresses, with null first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Ref(pub u32);

impl Ref {
    /// The reference to nothing.
    pub const NULL: Self = Self(0);

    /// The reference to the object at `address`.
    #[inline]
    pub const fn from_address(address: usize) -> Self {
        Self((address >> REF_SHIFT) as u32)
    }

    /// Whether this refers to nothing.
    #[inline]
    pub const fn is_null(self) -> bool {
        self.0 == 0
    }

    /// The address of the object's header.
    #[inline]
    pub const fn address(self) -> usize {
        (self.0 as usize) << REF_SHIFT
    }

    #[inline]
    pub(crate) fn load(slot: &Slot) -> Self {
        Self(slot.load(Relaxed))
    }

    #[inline]
    pub(crate) fn store(self, slot: &Slot) {
        slot.store(self.0, Relaxed);
    }
}

#[inline]
pub(crate) fn address_of(slot: &Slot) -> usize {
    slot.as_ptr() as usize
}

/// Calls `visit` on the slots whose value is `wanted`. Made for long slices in which few are.
#[inline]
pub(crate) fn select(slots: &[Slot], wanted: impl Fn(Ref) -> bool, mut visit: impl FnMut(&Slot)) {
    const LANES: usize = 32;
    let (groups, rest) = slots.as_chunks::<LANES>();
    let mut visit_wanted = |slots: &[Slot]| slots.iter().filter(|slot| wanted(Ref::load(slot))).for_each(&mut visit);
    for group in groups {
        // SAFETY: the layouts agree, and the world is stopped. Atomic loads would not be vectorised.
        let values = unsafe { group.as_ptr().cast::<[Ref; LANES]>().read() };
        if values.iter().fold(false, |any, &value| any | wanted(value)) {
            visit_wanted(group);
        }
    }
    visit_wanted(rest);
}

/// An object in a stopped world.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Object(usize);

impl Object {
    /// # Safety
    /// An object with a true header lies at `address` for as long as the result is used.
    #[inline]
    pub unsafe fn at(address: usize) -> Self {
        Self(address)
    }

    /// The objects that begin in `range`.
    ///
    /// # Safety
    /// Objects lie end to end from its start to at least its end.
    #[inline]
    pub unsafe fn walk(range: Range<usize>) -> impl Iterator<Item = Self> {
        let mut next = range.start;
        std::iter::from_fn(move || {
            let object = (next < range.end).then_some(Self(next))?;
            next += object.size();
            Some(object)
        })
    }

    #[inline]
    pub fn address(self) -> usize {
        self.0
    }

    #[inline]
    pub fn reference(self) -> Ref {
        Ref::from_address(self.0)
    }

    /// The 32 bits at an offset that the layout or this object's shape gave.
    #[inline]
    pub fn field(self, offset: u32) -> &'static Slot {
        // SAFETY: such offsets are aligned and within the object.
        unsafe { &*((self.0 + offset as usize) as *const Slot) }
    }

    /// The same for a `long`.
    pub fn long_field(self, offset: u32) -> &'static AtomicI64 {
        // SAFETY: such offsets are aligned and within the object.
        unsafe { &*((self.0 + offset as usize) as *const AtomicI64) }
    }

    #[inline]
    pub fn class_id(self) -> u32 {
        self.field(CLASS_OFFSET as u32).load(Relaxed)
    }

    #[inline]
    pub fn shape(self) -> &'static Shape {
        // SAFETY: a class id is the address of a shape, which outlives the collection.
        unsafe { &*(self.class_id() as usize as *const Shape) }
    }

    #[inline]
    pub fn length(self) -> usize {
        self.field(LENGTH_OFFSET as u32).load(Relaxed) as usize
    }

    #[inline]
    pub fn size(self) -> usize {
        let shape = self.shape();
        if shape.kind.is_array() { shape.array_bytes(self.length()) } else { shape.size as usize }
    }

    /// Its addresses.
    pub fn extent(self) -> Range<usize> {
        self.0..self.0 + self.size()
    }

    #[inline]
    pub fn age(self) -> u32 {
        (self.field(MARK_OFFSET as u32).load(Relaxed) & AGE_MASK) >> AGE_SHIFT
    }

    pub fn set_age(self, age: u32) {
        let mark = self.field(MARK_OFFSET as u32);
        mark.store(mark.load(Relaxed) & !AGE_MASK | age << AGE_SHIFT, Relaxed);
    }

    /// The referent of an object of a `Reference` kind.
    #[inline]
    pub fn referent(self) -> &'static Slot {
        self.field(self.shape().special_offset)
    }

    /// The elements of a reference array.
    #[inline]
    pub fn elements(self) -> &'static [Slot] {
        // SAFETY: the array was allocated with this many.
        unsafe { std::slice::from_raw_parts((self.0 + ARRAY_BASE) as *const Slot, self.length()) }
    }

    /// Visits every slot, a referent too.
    #[inline]
    pub fn for_each_slot(self, mut visit: impl FnMut(&'static Slot)) {
        let shape = self.shape();
        shape.references.iter().for_each(|&offset| visit(self.field(offset)));
        if shape.kind == ShapeKind::ReferenceArray {
            self.elements().iter().for_each(visit);
        } else if shape.kind.is_reference() {
            visit(self.referent());
        }
    }

    /// Visits the slots, a referent too, whose addresses are in `window`.
    #[inline]
    pub fn for_slots_in(self, window: &Range<usize>, mut visit: impl FnMut(&[Slot])) {
        if self.shape().kind == ShapeKind::ReferenceArray {
            let elements = self.elements();
            let index = |address: usize| {
                (address.saturating_sub(elements.as_ptr() as usize) / size_of::<Slot>()).min(elements.len())
            };
            visit(&elements[index(window.start)..index(window.end)]);
        } else {
            self.for_each_slot(|slot| {
                if window.contains(&address_of(slot)) {
                    visit(std::slice::from_ref(slot));
                }
            });
        }
    }
}
