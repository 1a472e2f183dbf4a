//! Java values as C has them.

use std::mem::MaybeUninit;
use std::ptr::NonNull;

use jvm_classfile::BasicType;
use jvm_runtime::{Field, Method, Obj, Primitive, Thread, Thrown, Value};

use crate::bridge::{AnyValue, FromC, IntoC, JObject};

/// `JNI_OK`.
pub const OK: i32 = 0;
/// `JNI_ERR`.
pub const ERROR: i32 = -1;

/// The result of a function that gives `JNI_OK`, or `JNI_ERR` with an exception.
pub struct Success;

impl IntoC for Success {
    type C = i32;
    const FAILED: i32 = ERROR;

    fn into_c(self, _: &Thread, close_scope: impl FnOnce()) -> i32 {
        close_scope();
        OK
    }
}

impl AnyValue {
    /// These bits in both registers.
    #[inline]
    pub fn of(bits: u64) -> Self {
        Self { integer: bits, float: f64::from_bits(bits) }
    }

    /// The bits of the register that carries this type.
    #[inline]
    pub fn bits(self, basic_type: BasicType) -> u64 {
        if is_floating(basic_type) { self.float.to_bits() } else { self.integer }
    }
}

impl FromC for AnyValue {
    type C = AnyValue;

    unsafe fn from_c(_: &Thread, value: AnyValue) -> Option<Self> {
        Some(value)
    }
}

impl IntoC for Value {
    type C = AnyValue;
    const FAILED: AnyValue = AnyValue { integer: 0, float: 0.0 };

    #[inline]
    fn into_c(self, thread: &Thread, close_scope: impl FnOnce()) -> AnyValue {
        let bits = if let Value::Ref(object) = self {
            object.into_c(thread, close_scope).0 as u64
        } else {
            close_scope();
            self.bits(thread)
        };
        AnyValue::of(bits)
    }
}

/// Whether C passes this type in a vector register.
#[inline]
pub fn is_floating(basic_type: BasicType) -> bool {
    matches!(basic_type, BasicType::Float | BasicType::Double)
}

/// The calling convention's bits for those from C, which leaves the unused ones undefined and takes any `jboolean`
/// but 0 as true.
///
/// # Safety
/// A reference is a valid handle, or null.
#[inline(always)]
pub unsafe fn bits_from_c(thread: &Thread, basic_type: BasicType, bits: u64) -> u64 {
    match basic_type {
        BasicType::Boolean => bool::from_slot(bits).to_slot(),
        BasicType::Byte => (bits as i8).to_slot(),
        BasicType::Char => (bits as u16).to_slot(),
        BasicType::Short => (bits as i16).to_slot(),
        BasicType::Int | BasicType::Float => (bits as i32).to_slot(),
        BasicType::Long | BasicType::Double | BasicType::Void => bits,
        // SAFETY: the caller's promise.
        BasicType::Object => Obj::bits(unsafe { JObject(bits as usize).slot() }.and_then(|slot| thread.load(slot))),
    }
}

/// The same, as a value.
///
/// # Safety
/// As for [`bits_from_c`].
#[inline]
pub unsafe fn value_from_c(thread: &Thread, basic_type: BasicType, bits: u64) -> Value {
    // SAFETY: the caller's promise, and a reference was read from its root just now.
    unsafe { thread.value_of(basic_type, bits_from_c(thread, basic_type, bits)) }
}

macro_rules! member_ids {
    ($($member:ty),*) => {$(
        impl FromC for &'static $member {
            type C = *const $member;

            #[inline]
            unsafe fn from_c(_: &Thread, id: *const $member) -> Option<Self> {
                // SAFETY: native code uses an ID only while its class is loaded.
                unsafe { id.as_ref() }
            }
        }
    )*};
}

member_ids!(Method, Field);

/// The optional flag that tells native code whether it has got a copy.
pub type IsCopy<'a> = Option<&'a mut MaybeUninit<u8>>;

/// A copy of `items` for C to keep until it has them `free`d; `None` if there is no room.
pub fn copy_for_c<T: Copy>(items: &[T], is_copy: IsCopy<'_>) -> Option<*mut T> {
    // SAFETY: the copy has room for the items, and a zero after them.
    let copy = unsafe {
        let copy = NonNull::new(libc::malloc((items.len() + 1) * size_of::<T>()))?.cast::<T>().as_ptr();
        copy.copy_from_nonoverlapping(items.as_ptr(), items.len());
        copy.add(items.len()).write_bytes(0, 1);
        copy
    };
    is_copy.map(|flag| flag.write(1));
    Some(copy)
}

/// What a failure of [`copy_for_c`] throws.
pub fn throw_no_room(thread: &mut Thread) -> Thrown {
    thread.throw_out_of_memory(Some("C heap space"))
}
