//! Making objects.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use jvm_classfile::BasicType;
use jvm_heap::layout::{CLASS_OFFSET, LENGTH_OFFSET};
use jvm_heap::{Ref, Request};

use super::obj::Obj;
use super::slots::Element;
use super::value::{Local, Result};
use crate::exceptions::NEGATIVE_ARRAY_SIZE;
use crate::meta::Class;
use crate::threads::Thread;
use crate::vm::vm;

/// The longest array, as on HotSpot.
pub const MAX_ARRAY_LENGTH: usize = i32::MAX as usize - 2;
/// Under `-Xstress:gc`, one collection in this many is a full one.
const STRESS_FULL_PERIOD: u32 = 256;

impl Thread {
    #[inline(always)]
    pub(crate) fn allocate(&mut self, class: &Class, bytes: usize) -> Result<usize> {
        let address = match self.context.tlab.try_allocate(bytes) {
            Some(address) => address,
            None => self.allocate_slowly(bytes)?,
        };
        // SAFETY: the memory is new, and has room for a header.
        unsafe { *((address + CLASS_OFFSET) as *mut u32) = class.id() };
        Ok(address)
    }

    #[inline(never)]
    fn allocate_slowly(&mut self, bytes: usize) -> Result<usize> {
        let (heap, allocated) = (&vm().heap, self.context.tlab.allocated_bytes());
        let address = match vm().config.stress_gc {
            0 if self.context.has_creation_hook.get() => heap.allocate_exact(bytes),
            0 => heap.allocate(&self.context.tlab, bytes),
            period => {
                self.stress_collector(period);
                heap.allocate_exact(bytes)
            }
        };
        let may_collect = !self.is_out_of_memory.get();
        let address = address.or_else(|| may_collect.then(|| self.collect_and_allocate(bytes)).flatten());
        self.context.tlab.set_allocated_bytes(allocated + address.map_or(0, |_| bytes));
        address.ok_or_else(|| self.throw_out_of_memory(None))
    }

    fn stress_collector(&mut self, period: u32) {
        static ALLOCATIONS: AtomicU32 = AtomicU32::new(1);
        let count = ALLOCATIONS.fetch_add(1, Relaxed);
        if count.is_multiple_of(period) && self.jni.critical_depth.get() == 0 {
            let full = (count / period).is_multiple_of(STRESS_FULL_PERIOD);
            self.stop_world(|world| world.collect(Request { full, ..Request::default() }));
        }
    }

    /// A zeroed instance of `class`, which must be concrete. Initialising the class is the caller's duty.
    #[inline]
    pub fn allocate_instance(&mut self, class: &'static Class) -> Result<Obj<'_>> {
        debug_assert!(class.is_instance() && !class.is_abstract());
        let address = self.allocate(class, class.header.shape.size as usize)?;
        // SAFETY: allocated just now.
        Ok(unsafe { self.assume(Ref::from_address(address)) })
    }

    /// A zeroed array of the array class `class`.
    #[inline]
    pub fn allocate_array(&mut self, class: &'static Class, length: i32) -> Result<Obj<'_>> {
        assert!(class.is_array());
        let length = self.check_length(length)?;
        let address = self.allocate(class, class.header.shape.array_bytes(length))?;
        // SAFETY: allocated just now, with room for a length.
        unsafe {
            *((address + LENGTH_OFFSET) as *mut u32) = length as u32;
            Ok(self.assume(Ref::from_address(address)))
        }
    }

    #[inline]
    pub(crate) fn check_length(&mut self, length: i32) -> Result<usize> {
        match usize::try_from(length) {
            Ok(length @ ..=MAX_ARRAY_LENGTH) => Ok(length),
            Ok(_) => Err(self.throw_out_of_memory(Some("Requested array size exceeds VM limit"))),
            Err(_) => Err(self.throw(&NEGATIVE_ARRAY_SIZE, length)),
        }
    }

    /// [`Thread::allocate_instance`], rooted.
    pub fn new_instance(&mut self, class: &'static Class) -> Result<Local> {
        let object = self.allocate_instance(class)?.raw();
        // SAFETY: allocated just now.
        Ok(self.root(unsafe { self.assume(object) }))
    }

    /// [`Thread::allocate_array`], rooted.
    pub fn new_array(&mut self, class: &'static Class, length: i32) -> Result<Local> {
        let array = self.allocate_array(class, length)?.raw();
        // SAFETY: allocated just now.
        Ok(self.root(unsafe { self.assume(array) }))
    }

    /// A new array that holds `values`.
    pub fn new_array_of<T: Element>(&mut self, values: &[T]) -> Result<Local> {
        let array = self.new_array(Class::primitive_array(T::TYPE), i32::try_from(values.len()).unwrap_or(i32::MAX))?;
        array.obj(self).write_elements(0, values);
        Ok(array)
    }

    /// A new array of `component`, with what `make` gives for each item. Each is made in a scope of its own.
    pub fn new_object_array<T>(
        &mut self,
        component: &'static Class,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        mut make: impl FnMut(&mut Thread, T) -> Result<Option<Local>>,
    ) -> Result<Local> {
        let (class, items) = (self.array_class(component)?, items.into_iter());
        let array = self.new_array(class, i32::try_from(items.len()).unwrap_or(i32::MAX))?;
        for (index, item) in items.enumerate() {
            self.scope(|thread| {
                let element = make(thread, item)?;
                array.obj(thread).set_element(index, element.map(|element| element.obj(thread)));
                Ok(())
            })?;
        }
        Ok(array)
    }

    /// `multianewarray`: an array of class `class`, with as many levels filled in as there are lengths.
    pub fn new_multi_array(&mut self, class: &'static Class, lengths: &[i32]) -> Result<Local> {
        if let Some(negative) = lengths.iter().find(|&&length| length < 0) {
            return Err(self.throw(&NEGATIVE_ARRAY_SIZE, negative));
        }
        match (lengths, class.component()) {
            ([length, inner @ ..], Some(component)) if !inner.is_empty() => {
                debug_assert_eq!(component.basic_type(), BasicType::Object);
                self.new_object_array(component, 0..*length, |thread, _| {
                    thread.new_multi_array(component, inner).map(Some)
                })
            }
            _ => self.new_array(class, lengths[0]),
        }
    }
}
