//! Loads, stores and atomic updates. The library's callers answer for the places that they name.

use std::sync::atomic::Ordering::{AcqRel, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64, fence};

use jvm_classfile::BasicType;
use jvm_heap::mark_card;
use jvm_runtime::{Local, Obj, Primitive, Result, Thread, Value};

use super::place::with_addresses;
use crate::hooks::raw;

/// A type that `Unsafe` loads and stores.
pub trait Stored: Copy {
    /// The Java type.
    const TYPE: BasicType;

    /// Its bits in the calling convention.
    fn bits(self, thread: &Thread) -> u64;

    /// It as a value.
    fn value(self) -> Value;
}

macro_rules! stored_primitives {
    ($($primitive:ty),*) => {$(
        impl Stored for $primitive {
            const TYPE: BasicType = <$primitive as Primitive>::TYPE;

            #[inline(always)]
            fn bits(self, _: &Thread) -> u64 {
                self.to_slot()
            }

            fn value(self) -> Value {
                Value::primitive(<Self as Primitive>::TYPE, self.to_slot())
            }
        }
    )*};
}

stored_primitives!(bool, i8, u16, i16, i32, i64, f32, f64);

impl Stored for Option<Local> {
    const TYPE: BasicType = BasicType::Object;

    #[inline(always)]
    fn bits(self, thread: &Thread) -> u64 {
        Obj::bits(self.map(|object| object.obj(thread)))
    }

    fn value(self) -> Value {
        self.into()
    }
}

/// `get<Type>`. The place need not be aligned.
pub fn get<T: Stored>(thread: &mut Thread, _: Local, base: Option<Local>, offset: i64) -> Result<Value> {
    if let Some(object) = raw::hooked(thread, base) {
        return raw::load(thread, object, offset as usize, T::TYPE);
    }
    // SAFETY: the caller names a place of this type.
    let bits = with_addresses(thread, [(base, offset)], |[address]| unsafe {
        match T::TYPE {
            BasicType::Boolean => ((address as *const u8).read() != 0).to_slot(),
            BasicType::Byte => (address as *const i8).read().to_slot(),
            BasicType::Char => (address as *const u16).read_unaligned().to_slot(),
            BasicType::Short => (address as *const i16).read_unaligned().to_slot(),
            BasicType::Long | BasicType::Double => (address as *const u64).read_unaligned(),
            _ => (address as *const u32).read_unaligned().to_slot(),
        }
    })?;
    // SAFETY: a reference was loaded just now.
    Ok(unsafe { thread.value_of(T::TYPE, bits) })
}

/// `put<Type>`. The place need not be aligned.
pub fn put<T: Stored>(thread: &mut Thread, _: Local, base: Option<Local>, offset: i64, value: T) -> Result<()> {
    if let Some(object) = raw::hooked(thread, base) {
        return raw::store(thread, object, offset as usize, T::TYPE, value.value());
    }
    let bits = value.bits(thread);
    with_addresses(thread, [(base, offset)], move |[address]| {
        // SAFETY: the caller names a place of this type.
        unsafe { (address as *mut u8).copy_from_nonoverlapping(bits.to_le_bytes().as_ptr(), T::TYPE.size()) };
        note_store::<T>(base, address);
    })
}

/// `put<Type>Volatile`.
pub fn put_volatile<T: Stored>(
    thread: &mut Thread,
    this: Local,
    base: Option<Local>,
    offset: i64,
    value: T,
) -> Result<()> {
    put(thread, this, base, offset, value).map(|()| fence(SeqCst))
}

#[inline(always)]
fn note_store<T: Stored>(base: Option<Local>, address: usize) {
    if T::TYPE == BasicType::Object && base.is_some() {
        mark_card(address);
    }
}

/// Returns the bits that were there.
#[inline(always)]
fn exchange<T: Stored>(thread: &mut Thread, base: Option<Local>, offset: i64, expected: T, new: T) -> Result<u64> {
    if let Some(object) = raw::hooked(thread, base) {
        let values = [expected.value(), new.value()];
        return raw::exchange(thread, object, offset as usize, T::TYPE, values).map(|found| found.bits(thread));
    }
    let (expected, new) = (expected.bits(thread), new.bits(thread));
    with_addresses(thread, [(base, offset)], move |[address]| {
        // SAFETY: the caller names an aligned place of this type.
        let (Ok(found) | Err(found)) = unsafe {
            if T::TYPE.is_wide() {
                AtomicU64::from_ptr(address as _).compare_exchange(expected, new, SeqCst, SeqCst)
            } else {
                let word = AtomicU32::from_ptr(address as _);
                word.compare_exchange(expected as u32, new as u32, SeqCst, SeqCst).map(u64::from).map_err(u64::from)
            }
        };
        note_store::<T>(base, address);
        found
    })
}

/// `compareAndSet<Type>`.
pub fn compare_and_set<T: Stored>(
    thread: &mut Thread,
    _: Local,
    base: Option<Local>,
    offset: i64,
    expected: T,
    new: T,
) -> Result<bool> {
    exchange(thread, base, offset, expected, new).map(|found| found == expected.bits(thread))
}

/// `compareAndExchange<Type>`.
pub fn compare_and_exchange<T: Stored>(
    thread: &mut Thread,
    _: Local,
    base: Option<Local>,
    offset: i64,
    expected: T,
    new: T,
) -> Result<Value> {
    // SAFETY: a reference was loaded just now.
    exchange(thread, base, offset, expected, new).map(|found| unsafe { thread.value_of(T::TYPE, found) })
}

/// `loadFence` and `storeFence`.
pub fn ordering_fence(_: &mut Thread, _: Local) -> Result<()> {
    fence(AcqRel);
    Ok(())
}

/// `fullFence`.
pub fn full_fence(_: &mut Thread, _: Local) -> Result<()> {
    fence(SeqCst);
    Ok(())
}
