//! References to metadata in 32 bits.

use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering};

use jvm_abi::memory_map::METADATA;

/// The address of a piece of metadata.
#[inline]
pub fn address_of<T: ?Sized>(item: &T) -> u32 {
    let address = (item as *const T).cast::<u8>() as usize;
    debug_assert!(METADATA.contains(&address));
    address as u32
}

/// A `&'static T` in 32 bits.
#[repr(transparent)]
pub struct Addr<T: 'static>(NonZeroU32, PhantomData<&'static T>);

impl<T> Addr<T> {
    /// Shortens a reference to metadata.
    #[inline]
    pub fn of(item: &'static T) -> Self {
        assert!(METADATA.contains(&(item as *const T as usize)));
        Self(NonZeroU32::new(address_of(item)).expect("metadata is not at 0"), PhantomData)
    }

    /// The `T` at `address`, or `None` for 0.
    ///
    /// # Safety
    /// `address` is 0 or that of a live `T`.
    #[inline(always)]
    pub unsafe fn at(address: u32) -> Option<&'static T> {
        // SAFETY: the caller's promise.
        unsafe { (address as usize as *const T).as_ref() }
    }

    /// The full reference.
    #[inline(always)]
    pub fn get(self) -> &'static T {
        // SAFETY: made from a `&'static T`.
        unsafe { &*(self.0.get() as usize as *const T) }
    }

    pub(crate) fn promised(address: u32) -> Self {
        Self(NonZeroU32::new(address).expect("metadata is not at 0"), PhantomData)
    }
}

impl<T> Clone for Addr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Addr<T> {}

impl<T> PartialEq for Addr<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Addr<T> {}

impl<T> std::hash::Hash for Addr<T> {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.0.hash(hasher);
    }
}

/// An `Option<&'static T>` in 32 bits, which threads can share.
#[repr(transparent)]
pub struct Link<T: 'static>(AtomicU32, PhantomData<&'static T>);

impl<T> Link<T> {
    /// A link to nothing.
    pub const fn empty() -> Self {
        Self(AtomicU32::new(0), PhantomData)
    }

    /// What it links to.
    #[inline]
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: only references to metadata are stored.
        unsafe { Addr::at(self.0.load(Ordering::Acquire)) }
    }

    /// Links to `item`.
    pub fn set(&self, item: &'static T) {
        self.0.store(Addr::of(item).0.get(), Ordering::Release);
    }

    /// Links to nothing.
    pub fn clear(&self) {
        self.0.store(0, Ordering::Release);
    }

    /// Links to `item` unless another thread was first, and returns the winner.
    pub fn set_once(&self, item: &'static T) -> &'static T {
        let _lost = self.0.compare_exchange(0, Addr::of(item).0.get(), Ordering::AcqRel, Ordering::Acquire);
        self.get().unwrap_or(item)
    }
}

/// Modified UTF-8 that follows its big-endian length, as in a constant pool.
#[derive(Clone, Copy)]
pub struct Utf8(u32);

impl Utf8 {
    /// # Safety
    /// `text` is metadata, and its length precedes it.
    pub(crate) unsafe fn new(text: &[u8]) -> Self {
        Self(address_of(text))
    }

    /// The text.
    #[inline]
    pub fn bytes(self) -> &'static [u8] {
        let start = self.0 as usize as *const u8;
        // SAFETY: see `new`.
        unsafe { std::slice::from_raw_parts(start, u16::from_be_bytes(start.sub(2).cast::<[u8; 2]>().read()).into()) }
    }
}

impl Deref for Utf8 {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.bytes()
    }
}
