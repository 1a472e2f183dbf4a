//! Moving between rooted and unrooted references.

use std::sync::atomic::Ordering::Relaxed;

use jvm_classfile::{BasicType, Kind};
use jvm_heap::{Ref, Slot};

use super::obj::Obj;
use super::slots::Primitive;
use super::value::{Local, Value};
use crate::threads::{HandleMark, Thread};

impl Local {
    /// The object, until the thread next may collect.
    #[inline]
    pub fn obj(self, thread: &Thread) -> Obj<'_> {
        thread.load(self.slot()).expect("a handle is not null")
    }
}

impl Value {
    /// Its bits in the calling convention. A reference's are good until the thread next may collect.
    #[inline]
    pub fn bits(self, thread: &Thread) -> u64 {
        match self {
            Value::Void => 0,
            Value::Int(value) => value.to_slot(),
            Value::Long(value) => value.to_slot(),
            Value::Float(value) => value.to_slot(),
            Value::Double(value) => value.to_slot(),
            Value::Ref(value) => Obj::bits(value.map(|local| local.obj(thread))),
        }
    }
}

impl Thread {
    /// The object in a root.
    #[inline(always)]
    pub fn load(&self, root: &Slot) -> Option<Obj<'_>> {
        // SAFETY: the collector keeps roots current, and cannot run while the thread is borrowed.
        unsafe { Obj::new(Ref(root.load(Relaxed))) }
    }

    /// The object that `reference` names.
    ///
    /// # Safety
    /// `reference` is current and not null.
    #[inline(always)]
    pub unsafe fn assume(&self, reference: Ref) -> Obj<'_> {
        // SAFETY: the caller's promise.
        unsafe { Obj::new(reference).unwrap_unchecked() }
    }

    /// Roots `object` in the open scope.
    #[inline]
    pub fn root(&self, object: Obj<'_>) -> Local {
        Local::in_root(self.handles.push(object.raw())).expect("the object is not null")
    }

    /// The value that `bits` stand for, rooted in the open scope.
    ///
    /// # Safety
    /// If it is a reference, it is current or null.
    #[inline]
    pub unsafe fn value_of(&self, basic_type: BasicType, bits: u64) -> Value {
        match basic_type.kind() {
            // SAFETY: the caller's promise.
            Some(Kind::Ref) => Value::Ref(unsafe { Obj::new(Ref(bits as u32)) }.map(|object| self.root(object))),
            _ => Value::primitive(basic_type, bits),
        }
    }

    /// Runs `body`, and then frees the [`Local`]s that it made.
    #[inline(always)]
    pub fn scope<R>(&mut self, body: impl FnOnce(&mut Thread) -> R) -> R {
        let outer = self.open_scope();
        let result = body(self);
        self.close_scope(outer);
        result
    }

    /// Opens a scope that no block of Rust encloses, as `PushLocalFrame` does.
    #[inline]
    pub fn open_scope(&self) -> HandleMark {
        self.handles.open()
    }

    /// Closes the innermost scope, given what opening it returned.
    #[inline]
    pub fn close_scope(&self, outer: HandleMark) {
        self.handles.close(outer);
    }

    /// Frees a handle before its scope ends.
    pub fn unroot(&self, local: Local) {
        self.handles.free(local.slot());
    }

    /// As [`Thread::root`], in a place that [`Thread::unroot`] has freed if there is one.
    #[inline]
    pub fn root_reusing(&self, object: Obj<'_>) -> Local {
        Local::in_root(self.handles.refill(object.raw())).expect("the object is not null")
    }
}
