//! What a hooked object holds beyond its class's fields.

use std::any::Any;
use std::mem::offset_of;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use jvm_abi::TWIN_BIT;
use jvm_heap::{Ref, Slot, mark_card};

use super::meaning::Hooks;
use crate::object::Obj;

/// The end of every hooked object.
#[repr(C)]
pub struct HookState {
    pub(super) hooks: &'static dyn Hooks,
    /// The hook's own number. It starts at 0.
    pub number: AtomicI64,
    pub(super) reference: Slot,
    /// The plain array that holds an array's elements, once the plain meaning has needed it.
    pub(super) elements: Slot,
    /// The plain object whose monitor stands for this one's, likewise.
    pub(super) monitor: Slot,
    pub(super) length: u32,
}

impl HookState {
    pub(super) const REFERENCES: [usize; 3] =
        [offset_of!(Self, reference), offset_of!(Self, elements), offset_of!(Self, monitor)];

    /// The hook's own reference. It starts as null.
    pub fn reference(&self) -> Option<Obj<'_>> {
        self.load(&self.reference)
    }

    /// Sets the hook's own reference.
    pub fn set_reference(&self, object: Option<Obj<'_>>) {
        self.reference.store(Obj::bits(object) as u32, Relaxed);
        mark_card(self.reference.as_ptr() as usize);
    }

    pub(super) fn load<'t>(&'t self, slot: &'t Slot) -> Option<Obj<'t>> {
        // SAFETY: the collector keeps the slot current, and cannot run while the state is borrowed.
        unsafe { Obj::new(Ref(slot.load(Relaxed))) }
    }
}

impl<'t> Obj<'t> {
    /// Whether it is hooked.
    #[inline(always)]
    pub fn is_hooked(self) -> bool {
        self.dispatch_class().id() & TWIN_BIT != 0
    }

    /// Its hooks, if it is hooked.
    #[inline]
    pub fn hooks(self) -> Option<&'static dyn Hooks> {
        self.hook_state().map(|state| state.hooks)
    }

    /// Its state, if its hooks are an `H`.
    pub fn state_of<H: Hooks>(self) -> Option<&'t HookState> {
        self.hook_state().filter(|state| (state.hooks as &dyn Any).is::<H>())
    }

    #[inline]
    pub(super) fn hook_state(self) -> Option<&'t HookState> {
        // SAFETY: a hooked object ends in a state, and stays put for `'t`.
        self.is_hooked().then(|| unsafe { &*self.hook_state_place() })
    }

    #[inline]
    pub(super) fn hook_state_place(self) -> *mut HookState {
        (self.raw().address() + self.dispatch_class().header.shape.size as usize - size_of::<HookState>()) as _
    }

    /// The length that an array was made with, hooked or not.
    #[inline]
    pub fn declared_length(self) -> usize {
        self.hook_state().map_or_else(|| self.length(), |state| state.length as usize)
    }

    pub(super) fn existing_monitor(self) -> Option<Obj<'t>> {
        self.hook_state().and_then(|state| state.load(&state.monitor))
    }
}
