//! The plain meaning of a hooked object's variables. Its fields are its own; its elements and its monitor
//! are those of plain objects, made on first use.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use jvm_classfile::BasicType;
use jvm_heap::{Slot, mark_card};

use super::meaning::Place;
use super::state::HookState;
use crate::arithmetic::narrow;
use crate::classes::known::OBJECT;
use crate::object::{Local, Result, Value, element_address, load_bits, store_bits};
use crate::threads::Thread;

impl Thread {
    /// The object in one of a hooked object's slots, which `make` fills on first use.
    fn side_object(
        &mut self,
        object: Local,
        slot: fn(&HookState) -> &Slot,
        make: impl FnOnce(&mut Thread) -> Result<Local>,
    ) -> Result<Local> {
        let state = object.obj(self).hook_state().expect("the object is hooked");
        if let Some(existing) = state.load(slot(state)) {
            return Ok(self.root(existing));
        }
        let made = make(self)?;
        let state = object.obj(self).hook_state().expect("the object is hooked");
        let _another_was_first = slot(state).compare_exchange(0, made.obj(self).raw().0, SeqCst, SeqCst);
        mark_card(slot(state).as_ptr() as usize);
        Ok(self.root(state.load(slot(state)).expect("the slot is filled")))
    }

    pub(super) fn plain_monitor(&mut self, object: Local) -> Result<Local> {
        self.side_object(object, |state| &state.monitor, |thread| thread.new_instance(OBJECT.loaded()))
    }

    /// Where a place is stored, until the next collection.
    fn plain_address(&mut self, object: Local, place: Place) -> Result<(usize, BasicType)> {
        let basic_type = place.basic_type(object.obj(self));
        let index = match place {
            Place::Field(field) => return Ok((object.obj(self).field_address(field, basic_type), basic_type)),
            Place::Element(index) => index,
        };
        let (class, length) = (object.obj(self).class(), object.obj(self).declared_length());
        assert!(index < length);
        let storage = match object.obj(self).is_hooked() {
            true => {
                self.side_object(object, |state| &state.elements, |thread| thread.new_array(class, length as i32))?
            }
            false => object,
        };
        Ok((element_address(storage.obj(self).raw(), basic_type, index), basic_type))
    }

    pub(super) fn get_plainly(&mut self, object: Local, place: Place) -> Result<Value> {
        let (address, basic_type) = self.plain_address(object, place)?;
        // SAFETY: the address holds a value of this type.
        Ok(unsafe { self.value_of(basic_type, load_bits(address, basic_type)) })
    }

    pub(super) fn put_plainly(&mut self, object: Local, place: Place, value: Value) -> Result<()> {
        let (address, basic_type) = self.plain_address(object, place)?;
        // SAFETY: the address holds a value of this type.
        unsafe { store_bits(address, basic_type, value.stored_as(basic_type).bits(self)) };
        Ok(())
    }

    pub(super) fn compare_and_exchange_plainly(
        &mut self,
        object: Local,
        place: Place,
        expected: Value,
        value: Value,
    ) -> Result<Value> {
        let (address, basic_type) = self.plain_address(object, place)?;
        let [expected, value] = [expected, value].map(|value| value.stored_as(basic_type).bits(self));
        macro_rules! exchange {
            ($atomic:ty) => {{
                let (Ok(found) | Err(found)) =
                    <$atomic>::from_ptr(address as _).compare_exchange(expected as _, value as _, SeqCst, SeqCst);
                u64::from(found)
            }};
        }
        // SAFETY: the address holds a value of this type.
        unsafe {
            let found = match basic_type.size() {
                1 => exchange!(AtomicU8),
                2 => exchange!(AtomicU16),
                4 => exchange!(AtomicU32),
                _ => exchange!(AtomicU64),
            };
            if basic_type == BasicType::Object {
                mark_card(address);
            }
            Ok(self.value_of(basic_type, narrow(basic_type, found)))
        }
    }

    /// A plain instance with the values that the hook gives for the fields of `original`.
    pub(super) fn clone_by_fields(&mut self, original: Local) -> Result<Local> {
        let class = original.obj(self).class();
        let copy = self.new_instance(class)?;
        for field in class.ancestry().flat_map(|class| class.fields).filter(|field| !field.is_static()) {
            self.scope(|thread| {
                thread.get_field(original, field).and_then(|value| thread.put_field(copy, field, value))
            })?;
        }
        // SAFETY: read from a root just now.
        unsafe { self.finish_construction(copy.obj(self).raw()) }.map(|()| copy)
    }
}
