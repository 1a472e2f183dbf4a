//! The one way for natives, reflection and JNI to reach into a program's objects.

use std::sync::atomic::{Ordering, fence};

use jvm_abi::LOCKED;
use jvm_classfile::BasicType;
use jvm_heap::layout::HASH_SHIFT;

use super::obj::Obj;
use super::slots::{element_address, load_bits, store_bits};
use super::value::{Local, Result, Value};
use crate::hooks::Place;
use crate::meta::Field;
use crate::threads::Thread;

impl Field {
    /// The bits of a static field. A reference's are good until the next collection.
    #[inline]
    pub fn static_bits(&self) -> u64 {
        assert!(self.is_static());
        // SAFETY: a static field's offset is its address.
        unsafe { load_bits(self.offset as usize, self.basic_type) }
    }

    /// Writes the field at `address`, with the fence that a volatile store needs. On x86 a load needs none.
    ///
    /// # Safety
    /// As for [`store_bits`].
    #[inline(always)]
    pub unsafe fn store(&self, address: usize, bits: u64) {
        // SAFETY: the caller's promise.
        unsafe { store_bits(address, self.basic_type, bits) };
        if self.is_volatile() {
            fence(Ordering::SeqCst);
        }
    }
}

impl Thread {
    /// # Safety
    /// `address` holds a value of this type.
    unsafe fn value_at(&self, address: usize, basic_type: BasicType) -> Value {
        // SAFETY: the caller's promise; references in objects and static fields are current.
        unsafe { self.value_of(basic_type, load_bits(address, basic_type)) }
    }

    fn bits_for(&self, basic_type: BasicType, value: Value) -> u64 {
        assert_eq!(basic_type.kind(), value.kind());
        value.bits(self)
    }

    /// Reads an instance field.
    pub fn get_field(&mut self, object: Local, field: &'static Field) -> Result<Value> {
        if object.obj(self).is_hooked() {
            return self.get_hooked(object, Place::Field(field));
        }
        // SAFETY: `field_address` checks the class.
        Ok(unsafe { self.value_at(object.obj(self).field_address(field, field.basic_type), field.basic_type) })
    }

    /// Writes an instance field. A reference's class is the caller's duty.
    pub fn put_field(&mut self, object: Local, field: &'static Field, value: Value) -> Result<()> {
        if object.obj(self).is_hooked() {
            return self.put_hooked(object, Place::Field(field), value);
        }
        let address = object.obj(self).field_address(field, field.basic_type);
        // SAFETY: `field_address` checks the class, and `bits_for` the kind.
        unsafe { field.store(address, self.bits_for(field.basic_type, value)) };
        Ok(())
    }

    /// Reads a static field. Initialising its class is the caller's duty.
    pub fn get_static(&self, field: &Field) -> Value {
        // SAFETY: a reference was read from its root just now.
        unsafe { self.value_of(field.basic_type, field.static_bits()) }
    }

    /// Writes a static field. Initialising its class is the caller's duty.
    pub fn put_static(&self, field: &Field, value: Value) {
        assert!(field.is_static());
        // SAFETY: a static field's offset is its address, and `bits_for` checks the kind.
        unsafe { field.store(field.offset as usize, self.bits_for(field.basic_type, value)) }
    }

    /// `arraylength`.
    pub fn array_length(&mut self, array: Local) -> Result<usize> {
        match array.obj(self).hooks() {
            Some(hooks) => hooks.length(self, array),
            None => Ok(array.obj(self).length()),
        }
    }

    fn checked_element(&mut self, array: Local, index: i32) -> Result<(usize, BasicType)> {
        let array = array.obj(self);
        let (length, element) = (array.declared_length(), array.element_type().expect("it has a length"));
        match usize::try_from(index) {
            Ok(index) if index < length => Ok((element_address(array.raw(), element, index), element)),
            _ => Err(self.throw_array_index(index, length)),
        }
    }

    /// Reads an element of any array, with a bounds check.
    pub fn get_element(&mut self, array: Local, index: i32) -> Result<Value> {
        let (address, element) = self.checked_element(array, index)?;
        if array.obj(self).is_hooked() {
            return self.get_hooked(array, Place::Element(index as usize));
        }
        // SAFETY: checked just now.
        Ok(unsafe { self.value_at(address, element) })
    }

    /// Writes an element of any array, with the checks of `aastore`.
    pub fn put_element(&mut self, array: Local, index: i32, value: Value) -> Result<()> {
        let (address, element) = self.checked_element(array, index)?;
        if let (Value::Ref(Some(stored)), Some(component)) = (value, array.obj(self).class().component())
            && !stored.obj(self).is_instance_of(component)
        {
            return Err(self.throw_array_store(stored.obj(self).class()));
        }
        if array.obj(self).is_hooked() {
            return self.put_hooked(array, Place::Element(index as usize), value);
        }
        // SAFETY: checked just now.
        unsafe { store_bits(address, element, self.bits_for(element, value)) };
        Ok(())
    }

    /// `System.identityHashCode`.
    #[inline]
    pub fn identity_hash(&mut self, object: Local) -> Result<i32> {
        match object.obj(self).hooks() {
            Some(hooks) => hooks.identity_hash(self, object),
            None => Ok(self.header_hash(object.obj(self)) as i32),
        }
    }

    /// The hash in the object's header, which is chosen on first use and never 0.
    #[inline]
    pub(crate) fn header_hash(&self, object: Obj<'_>) -> u32 {
        while !object.has_hash() {
            let fresh = self.next_random() << HASH_SHIFT;
            // The word's low byte is its holder's, or that of its class's sole locker.
            let may_lock = self.may_lock(object.dispatch_class());
            let allowed = |mark: u32| if may_lock && mark & LOCKED == 0 { fresh } else { fresh & !u32::from(u8::MAX) };
            let fill = |mark: u32| (mark >> HASH_SHIFT == 0).then(|| mark | allowed(mark));
            let _another_was_first = object.mark().fetch_update(Ordering::Relaxed, Ordering::Relaxed, fill);
        }
        object.mark().load(Ordering::Relaxed) >> HASH_SHIFT
    }

    /// Marsaglia's xorshift.
    fn next_random(&self) -> u32 {
        let mut state = self.hash_state.get();
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        self.hash_state.set(state);
        state
    }
}
