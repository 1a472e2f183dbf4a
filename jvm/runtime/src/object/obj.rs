//! An object where it lies now.

use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use jvm_classfile::BasicType;
use jvm_heap::layout::{CLASS_OFFSET, HASH_SHIFT, LENGTH_OFFSET, MARK_OFFSET};
use jvm_heap::{Ref, ShapeKind};

use super::slots::{Element, Primitive, element_address, load_bits, store_bits};
use crate::meta::{Class, ClassKind, Field};

/// Names an instance field.
pub trait FieldLocation {
    /// The field.
    fn field(&self) -> &Field;
}

impl FieldLocation for Field {
    #[inline]
    fn field(&self) -> &Field {
        self
    }
}

/// A non-null reference that is not rooted. It borrows its thread, so no collection can pass while it is held.
///
/// Its accessors read the object's own memory, and suit the library classes that the VM knows. For a
/// program's objects, use those of `Thread`, such as `get_field`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Obj<'t>(NonZeroU32, PhantomData<&'t ()>);

impl From<Obj<'_>> for Ref {
    #[inline]
    fn from(object: Obj<'_>) -> Ref {
        object.raw()
    }
}

impl<'t> Obj<'t> {
    /// # Safety
    /// `reference` is null or current, and no collection passes during `'t`.
    #[inline(always)]
    pub unsafe fn new(reference: Ref) -> Option<Self> {
        NonZeroU32::new(reference.0).map(|reference| Self(reference, PhantomData))
    }

    /// The reference.
    #[inline(always)]
    pub fn raw(self) -> Ref {
        Ref(self.0.get())
    }

    /// The bits of a reference that may be null.
    #[inline(always)]
    pub fn bits(object: impl Into<Option<Self>>) -> u64 {
        object.into().map_or(0, |object| object.0.get().into())
    }

    #[inline(always)]
    fn word(self, offset: usize) -> &'t AtomicU32 {
        // SAFETY: only used for the words of the header.
        unsafe { AtomicU32::from_ptr((self.raw().address() + offset) as _) }
    }

    /// The class whose tables its calls go through.
    #[inline(always)]
    pub fn dispatch_class(self) -> &'static Class {
        // SAFETY: an object keeps the class in its header loaded.
        unsafe { Class::at(self.word(CLASS_OFFSET).load(Relaxed)) }
    }

    /// Its class.
    #[inline(always)]
    pub fn class(self) -> &'static Class {
        let class = self.dispatch_class();
        if class.is_twin() { class.superclass.unwrap_or(class) } else { class }
    }

    /// `instanceof`.
    #[inline]
    pub fn is_instance_of(self, class: &Class) -> bool {
        self.dispatch_class().is_subtype_of(class)
    }

    #[inline(always)]
    pub(crate) fn mark(self) -> &'t AtomicU32 {
        self.word(MARK_OFFSET)
    }

    pub(crate) fn has_hash(self) -> bool {
        self.mark().load(Relaxed) >> HASH_SHIFT != 0
    }

    /// The bytes that it takes.
    #[inline]
    pub fn size(self) -> usize {
        let shape = &self.dispatch_class().header.shape;
        if shape.kind.is_array() { shape.array_bytes(self.length()) } else { shape.size as usize }
    }

    /// The bits of what lies at `offset`.
    ///
    /// # Safety
    /// It has a field or element of this type there.
    #[inline(always)]
    pub unsafe fn load_at(self, offset: usize, basic_type: BasicType) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { load_bits(self.raw().address() + offset, basic_type) }
    }

    #[inline]
    pub(crate) fn field_address(self, field: &Field, basic_type: BasicType) -> usize {
        assert!(field.basic_type == basic_type && !field.is_static() && self.is_instance_of(field.class()));
        self.raw().address() + field.offset as usize
    }

    /// Reads a primitive field.
    #[inline]
    pub fn get<T: Primitive>(self, field: &impl FieldLocation) -> T {
        // SAFETY: `field_address` checks the class and the type.
        T::from_slot(unsafe { load_bits(self.field_address(field.field(), T::TYPE), T::TYPE) })
    }

    /// Writes a primitive field.
    #[inline]
    pub fn set<T: Primitive>(self, field: &impl FieldLocation, value: T) {
        // SAFETY: `field_address` checks the class and the type.
        unsafe { store_bits(self.field_address(field.field(), T::TYPE), T::TYPE, value.to_slot()) }
    }

    /// Reads a reference field.
    #[inline]
    pub fn get_ref(self, field: &impl FieldLocation) -> Option<Obj<'t>> {
        // SAFETY: `field_address` checks the class and the type, and a live object's references are current.
        unsafe {
            Obj::new(Ref(load_bits(self.field_address(field.field(), BasicType::Object), BasicType::Object) as u32))
        }
    }

    /// Writes a reference field. The value's class is the caller's duty.
    #[inline]
    pub fn set_ref(self, field: &impl FieldLocation, value: impl Into<Option<Obj<'t>>>) {
        // SAFETY: `field_address` checks the class and the type.
        unsafe { store_bits(self.field_address(field.field(), BasicType::Object), BasicType::Object, Obj::bits(value)) }
    }

    /// The type of its elements, if it is an array.
    #[inline]
    pub fn element_type(self) -> Option<BasicType> {
        if let ClassKind::Array(element) = self.dispatch_class().kind { Some(element) } else { None }
    }

    /// The length in an array's header, which is 0 if the array is hooked.
    #[inline]
    pub fn length(self) -> usize {
        assert!(self.dispatch_class().is_array());
        self.word(LENGTH_OFFSET).load(Relaxed) as usize
    }

    /// The elements of an array of primitives that have `T`'s size, for native code and bulk writes.
    #[inline]
    pub fn elements_ptr<T: Element>(self) -> *mut [T] {
        const { assert!(size_of::<T>() == T::TYPE.size()) };
        let shape = &self.dispatch_class().header.shape;
        assert!(shape.kind == ShapeKind::PrimitiveArray && 1 << shape.element_shift == size_of::<T>());
        std::ptr::slice_from_raw_parts_mut(element_address(self.raw(), T::TYPE, 0) as *mut T, self.length())
    }

    /// The elements of an array of primitives that have `T`'s size.
    #[inline]
    pub fn elements<T: Element>(self) -> &'t [T] {
        // SAFETY: the array stays put for `'t`. A program that races on it gets whatever values it wrote.
        unsafe { &*self.elements_ptr() }
    }

    /// Overwrites elements from `start` on. Panics if they do not fit.
    #[inline]
    pub fn write_elements<T: Element>(self, start: usize, values: &[T]) {
        let elements = self.elements_ptr::<T>();
        assert!(start <= elements.len() && values.len() <= elements.len() - start);
        // SAFETY: in bounds, and `copy_from` allows an overlap.
        unsafe { elements.cast::<T>().add(start).copy_from(values.as_ptr(), values.len()) }
    }

    /// The memory of some elements of an array of primitives. Panics if they are out of bounds.
    fn element_memory(self, range: Range<usize>) -> *mut [u8] {
        let element = self.element_type().filter(|&element| element != BasicType::Object);
        let element = element.expect("it is an array of primitives");
        assert!(range.start <= range.end && range.end <= self.length());
        let start = element_address(self.raw(), element, range.start);
        std::ptr::slice_from_raw_parts_mut(start as *mut u8, range.len() * element.size())
    }

    /// Some elements of any array of primitives, as bytes.
    pub fn element_bytes(self, range: Range<usize>) -> &'t [u8] {
        // SAFETY: as for `elements`.
        unsafe { &*self.element_memory(range) }
    }

    /// Overwrites the elements of any array of primitives from `start` on, with as many whole ones as `bytes` hold.
    pub fn write_element_bytes(self, start: usize, bytes: &[u8]) {
        let memory = self.element_memory(start..start + bytes.len() / self.element_type().map_or(1, BasicType::size));
        // SAFETY: in bounds on both sides, and `copy_from` allows an overlap.
        unsafe { memory.cast::<u8>().copy_from(bytes.as_ptr(), memory.len()) }
    }

    #[inline]
    fn reference_address(self, index: usize) -> usize {
        assert!(self.element_type() == Some(BasicType::Object) && index < self.length());
        element_address(self.raw(), BasicType::Object, index)
    }

    /// An element of an array of references.
    #[inline]
    pub fn element(self, index: usize) -> Option<Obj<'t>> {
        // SAFETY: `reference_address` checks the type and the bounds.
        unsafe { Obj::new(Ref(load_bits(self.reference_address(index), BasicType::Object) as u32)) }
    }

    /// All elements of an array of references.
    pub fn references(self) -> impl ExactSizeIterator<Item = Option<Obj<'t>>> {
        (0..self.length()).map(move |index| self.element(index))
    }

    /// Writes an element of an array of references. The value's class is the caller's duty.
    #[inline]
    pub fn set_element(self, index: usize, value: impl Into<Option<Obj<'t>>>) {
        // SAFETY: `reference_address` checks the type and the bounds.
        unsafe { store_bits(self.reference_address(index), BasicType::Object, Obj::bits(value)) }
    }
}
