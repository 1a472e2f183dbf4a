//! Values that survive a collection, and the outcome of anything that can throw.

use std::ptr::NonNull;

use jvm_classfile::{BasicType, Kind};
use jvm_heap::Slot;

use super::slots::Primitive;

/// Says that the thread has an exception in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thrown;

/// A value, or an exception in flight.
pub type Result<T> = std::result::Result<T, Thrown>;

/// A rooted, non-null reference: the address of a slot that the collector updates, as a JNI `jobject` is.
///
/// It belongs to its thread, and lasts until the enclosing `Thread::scope` or native method ends.
#[repr(transparent)]
#[derive(Clone, Copy, Debug)]
pub struct Local(NonNull<Slot>);

impl Local {
    /// The object in a root, or `None` while that is null. The root must outlast the result's use.
    #[inline]
    pub fn in_root(slot: &Slot) -> Option<Local> {
        (slot.load(std::sync::atomic::Ordering::Relaxed) != 0).then(|| Local(NonNull::from(slot)))
    }

    /// The slot.
    #[inline]
    pub fn slot(&self) -> &Slot {
        // SAFETY: the slot lasts as long as its scope, and its memory as long as the thread.
        unsafe { self.0.as_ref() }
    }
}

/// A Java value. Booleans, bytes, chars and shorts are ints.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    /// The result of a `void` method.
    Void,
    /// An `int`, or something narrower.
    Int(i32),
    /// A `long`.
    Long(i64),
    /// A `float`.
    Float(f32),
    /// A `double`.
    Double(f64),
    /// A reference.
    Ref(Option<Local>),
}

impl Value {
    /// The null reference.
    pub const NULL: Value = Value::Ref(None);

    /// The primitive that `bits` stand for in the calling convention. Panics for a reference type.
    #[inline]
    pub fn primitive(basic_type: BasicType, bits: u64) -> Value {
        match basic_type.kind() {
            None => Value::Void,
            Some(Kind::Int) => Value::Int(i32::from_slot(bits)),
            Some(Kind::Long) => Value::Long(i64::from_slot(bits)),
            Some(Kind::Float) => Value::Float(f32::from_slot(bits)),
            Some(Kind::Double) => Value::Double(f64::from_slot(bits)),
            Some(Kind::Ref) => panic!("a reference is no primitive"),
        }
    }

    /// Its kind; `None` for `Void`.
    #[inline]
    pub fn kind(self) -> Option<Kind> {
        match self {
            Value::Void => None,
            Value::Int(_) => Some(Kind::Int),
            Value::Long(_) => Some(Kind::Long),
            Value::Float(_) => Some(Kind::Float),
            Value::Double(_) => Some(Kind::Double),
            Value::Ref(_) => Some(Kind::Ref),
        }
    }

    /// The int that it must be.
    pub fn int(self) -> i32 {
        if let Value::Int(value) = self { value } else { panic!("{self:?} is no int") }
    }

    /// The long that it must be.
    pub fn long(self) -> i64 {
        if let Value::Long(value) = self { value } else { panic!("{self:?} is no long") }
    }

    /// The reference that it must be.
    #[inline]
    pub fn reference(self) -> Option<Local> {
        if let Value::Ref(value) = self { value } else { panic!("{self:?} is no reference") }
    }
}

macro_rules! values_from {
    ($($rust:ty => $variant:ident),*) => {$(
        impl From<$rust> for Value {
            #[inline]
            fn from(value: $rust) -> Self {
                Value::$variant(value.into())
            }
        }
    )*};
}

values_from!(bool => Int, i32 => Int, i64 => Long, f32 => Float, f64 => Double, Local => Ref, Option<Local> => Ref);
