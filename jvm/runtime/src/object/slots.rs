//! Java values in memory, and as the 64 bits of the calling convention.

use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

use bytemuck::Pod;
use jvm_classfile::BasicType;
use jvm_heap::{ARRAY_BASE, Ref, mark_card};

/// A Rust type for one of Java's primitive types.
pub trait Primitive: Copy {
    /// The Java type.
    const TYPE: BasicType;
    /// From the bits of the calling convention.
    fn from_slot(bits: u64) -> Self;
    /// To the bits of the calling convention.
    fn to_slot(self) -> u64;
}

/// A primitive for which any bytes are a value, so that an array can be seen as a slice.
pub trait Element: Primitive + Pod {}

impl<T: Primitive + Pod> Element for T {}

macro_rules! elements {
    ($($rust:ty: $java:ident, $from:expr, $to:expr;)*) => {$(
        impl Primitive for $rust {
            const TYPE: BasicType = BasicType::$java;

            #[inline(always)]
            fn from_slot(bits: u64) -> Self {
                $from(bits)
            }

            #[inline(always)]
            fn to_slot(self) -> u64 {
                $to(self)
            }
        }
    )*};
}

elements! {
    i8: Byte, |bits| bits as i8, |value| u64::from(value as u32);
    u8: Byte, |bits| bits as u8, |value| u64::from(value as i8 as u32);
    u16: Char, |bits| bits as u16, u64::from;
    i16: Short, |bits| bits as i16, |value| u64::from(value as u32);
    i32: Int, |bits| bits as i32, |value| u64::from(value as u32);
    u32: Int, |bits| bits as u32, u64::from;
    i64: Long, |bits| bits as i64, |value| value as u64;
    f32: Float, |bits| f32::from_bits(bits as u32), |value: f32| u64::from(value.to_bits());
    f64: Double, f64::from_bits, f64::to_bits;
}

impl Primitive for bool {
    const TYPE: BasicType = BasicType::Boolean;

    #[inline(always)]
    fn from_slot(bits: u64) -> Self {
        bits as u8 != 0
    }

    #[inline(always)]
    fn to_slot(self) -> u64 {
        self.into()
    }
}

/// Where element `index` of an array of `element` is.
#[inline(always)]
pub fn element_address(array: Ref, element: BasicType, index: usize) -> usize {
    array.address() + ARRAY_BASE + index * element.size()
}

/// Reads a value. The access is atomic, since Java programs may race.
///
/// # Safety
/// `address` holds a value of this type, aligned.
#[inline(always)]
pub unsafe fn load_bits(address: usize, basic_type: BasicType) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        match basic_type {
            BasicType::Boolean => AtomicU8::from_ptr(address as _).load(Relaxed).into(),
            BasicType::Byte => AtomicU8::from_ptr(address as _).load(Relaxed).to_slot(),
            BasicType::Char => AtomicU16::from_ptr(address as _).load(Relaxed).into(),
            BasicType::Short => (AtomicU16::from_ptr(address as _).load(Relaxed) as i16).to_slot(),
            BasicType::Long | BasicType::Double => AtomicU64::from_ptr(address as _).load(Relaxed),
            _ => AtomicU32::from_ptr(address as _).load(Relaxed).into(),
        }
    }
}

/// Writes a value, narrowed to its type, with the collector's barrier for a reference.
///
/// # Safety
/// `address` is a place for this type in an object or a static field, and a reference is current or null.
#[inline(always)]
pub unsafe fn store_bits(address: usize, basic_type: BasicType, bits: u64) {
    // SAFETY: the caller's promise.
    unsafe {
        match basic_type {
            BasicType::Boolean => AtomicU8::from_ptr(address as _).store(bits as u8 & 1, Relaxed),
            BasicType::Byte => AtomicU8::from_ptr(address as _).store(bits as u8, Relaxed),
            BasicType::Char | BasicType::Short => AtomicU16::from_ptr(address as _).store(bits as u16, Relaxed),
            BasicType::Long | BasicType::Double => AtomicU64::from_ptr(address as _).store(bits, Relaxed),
            BasicType::Object => {
                AtomicU32::from_ptr(address as _).store(bits as u32, Relaxed);
                mark_card(address);
            }
            _ => AtomicU32::from_ptr(address as _).store(bits as u32, Relaxed),
        }
    }
}
