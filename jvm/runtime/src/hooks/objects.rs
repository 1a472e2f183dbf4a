//! Making hooked objects, and handing their fields, elements and monitors to their hooks.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::fence;

use jvm_abi::LOCKED;
use jvm_classfile::BasicType;
use jvm_heap::{Ref, Slot};

use super::meaning::{Hooks, Place};
use super::state::HookState;
use crate::arithmetic::narrow;
use crate::exceptions::ILLEGAL_ARGUMENT;
use crate::meta::Class;
use crate::object::{Local, Obj, Result, Value};
use crate::threads::Thread;

/// A hooked object to make.
#[derive(Clone, Copy)]
pub struct Hooking<'a> {
    /// What using it means.
    pub hooks: &'static dyn Hooks,
    /// Its class, which must be [hookable](Class::is_hookable). The caller keeps it loaded.
    pub class: &'static Class,
    /// An array's length, else 0.
    pub length: i32,
    /// Interfaces that casts and calls accept beyond the class's own. A final class can have none.
    pub interfaces: &'a [&'static Class],
}

impl Place {
    /// What it holds, in `object`.
    pub fn basic_type(self, object: Obj<'_>) -> BasicType {
        match self {
            Place::Field(field) => field.basic_type,
            Place::Element(_) => object.element_type().expect("only an array has elements"),
        }
    }
}

impl Value {
    /// What it becomes in a variable of this type, whose kind it must have.
    pub fn stored_as(self, basic_type: BasicType) -> Value {
        assert_eq!(self.kind(), basic_type.kind(), "a hook mixed up its kinds");
        if let Value::Int(value) = self { Value::Int(narrow(basic_type, value as u32 as u64) as i32) } else { self }
    }
}

impl Thread {
    /// A hooked object, after initialising its class. No constructor has run, and its state is 0 and null.
    pub fn new_hooked(&mut self, hooking: Hooking<'_>) -> Result<Local> {
        let Hooking { hooks, class, length, interfaces } = hooking;
        if !class.is_hookable() {
            return Err(self.throw(&ILLEGAL_ARGUMENT, format_args!("instances of {class} cannot be hooked")));
        }
        if let Some(added) = interfaces.iter().find(|added| class.is_final() || !added.is_interface()) {
            return Err(self.throw(&ILLEGAL_ARGUMENT, format_args!("{class} cannot be made to implement {added}")));
        }
        let length = self.check_length(length)? as u32;
        self.initialize(class)?;
        interfaces.iter().try_for_each(|added| self.initialize(added))?;
        let twin = self.twin_of(class, interfaces);
        let address = self.allocate(twin, twin.header.shape.size as usize)?;
        let [reference, elements, monitor] = [const { Slot::new(0) }; _];
        let state = HookState { hooks, number: AtomicI64::new(0), reference, elements, monitor, length };
        // SAFETY: allocated just now, with room for the state.
        let object = unsafe {
            let object = self.assume(Ref::from_address(address));
            object.hook_state_place().write(state);
            object
        };
        object.mark().store(LOCKED, Relaxed);
        Ok(self.root(object))
    }

    /// The hooks of an object that is hooked.
    pub(crate) fn hooks_of(&mut self, object: Local) -> Result<&'static dyn Hooks> {
        self.check_stack()?;
        Ok(object.obj(self).hooks().expect("the object is hooked"))
    }

    #[cold]
    pub(crate) fn get_hooked(&mut self, object: Local, place: Place) -> Result<Value> {
        let value = self.hooks_of(object)?.get(self, object, place)?;
        Ok(value.stored_as(place.basic_type(object.obj(self))))
    }

    #[cold]
    pub(crate) fn put_hooked(&mut self, object: Local, place: Place, value: Value) -> Result<()> {
        let value = value.stored_as(place.basic_type(object.obj(self)));
        self.hooks_of(object)?.put(self, object, place, value)?;
        if matches!(place, Place::Field(field) if field.is_volatile()) {
            fence(SeqCst);
        }
        Ok(())
    }

    /// Atomically writes `value` if a place in any object has the bits of `expected`, and gives what it had.
    ///
    /// The index and the class of `value` are the caller's duty.
    pub fn compare_and_exchange(
        &mut self,
        object: Local,
        place: Place,
        expected: Value,
        value: Value,
    ) -> Result<Value> {
        let basic_type = place.basic_type(object.obj(self));
        let (expected, value) = (expected.stored_as(basic_type), value.stored_as(basic_type));
        match object.obj(self).hooks() {
            Some(hooks) => hooks.compare_and_exchange(self, object, place, expected, value),
            None => self.compare_and_exchange_plainly(object, place, expected, value),
        }
        .map(|found| found.stored_as(basic_type))
    }

    /// Runs `body` on a rooted `object`, for an engine, which holds only bits.
    ///
    /// # Safety
    /// `object` is a current, non-null reference.
    pub(crate) unsafe fn with_rooted<R>(&mut self, object: Ref, body: impl FnOnce(&mut Thread, Local) -> R) -> R {
        self.scope(|thread| {
            // SAFETY: the caller's promise.
            let object = thread.root(unsafe { thread.assume(object) });
            body(thread, object)
        })
    }

    /// Has the hook release a monitor, keeping any exception in flight. Returns whether it was held.
    #[cold]
    pub(crate) fn unlock_hooked(&mut self, object: Local) -> bool {
        let Some(hooks) = object.obj(self).hooks() else { return false };
        let in_flight = self.pending_exception().is_some().then(|| self.catch());
        let was_held = self.with_spare_stack(|thread| hooks.unlock(thread, object));
        in_flight.inspect(|exception| _ = self.throw_object(exception.obj(self)));
        was_held
    }
}
