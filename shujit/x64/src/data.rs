//! Values that generated code names in 32 bits.

use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::Mutex;

use crate::memory::Memory;
use crate::ranges::Ranges;

const ALIGNMENT: usize = 16;

static ROOM: Mutex<Ranges> = Mutex::new(Ranges::new(0..0));

/// Lets values be kept in `memory`.
pub(crate) fn open(memory: &Memory) {
    *ROOM.lock().unwrap() = Ranges::new(memory.data.clone());
}

/// The bytes that values take.
pub(crate) fn used() -> usize {
    ROOM.lock().unwrap().used()
}

/// A boxed slice below 2 GB; see [`CodeCache::data`](crate::CodeCache::data).
pub struct Data<T>(NonNull<[T]>);

// SAFETY: it owns its values, as a `Box` does.
unsafe impl<T: Send> Send for Data<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Data<T> {}

impl<T> Data<T> {
    pub(crate) fn new(count: usize, mut make: impl FnMut(usize) -> T) -> Option<Self> {
        const { assert!(align_of::<T>() <= ALIGNMENT) };
        if Self::bytes(count) == 0 {
            return Some(Self::default());
        }
        let start = NonNull::new(ROOM.lock().unwrap().take(Self::bytes(count))? as *mut T)?;
        for index in 0..count {
            // SAFETY: within the room that was taken just now.
            unsafe { start.add(index).write(make(index)) };
        }
        Some(Self(NonNull::slice_from_raw_parts(start, count)))
    }

    fn bytes(count: usize) -> usize {
        (count * size_of::<T>()).next_multiple_of(ALIGNMENT)
    }

    /// The address of the value at `index`.
    pub fn address(&self, index: usize) -> u32 {
        std::ptr::from_ref(&self[index]) as u32
    }
}

impl<T> Default for Data<T> {
    fn default() -> Self {
        Self(NonNull::slice_from_raw_parts(NonNull::dangling(), 0))
    }
}

impl<T> Deref for Data<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: `new` wrote the values, and they last until `drop`.
        unsafe { self.0.as_ref() }
    }
}

impl<T> Drop for Data<T> {
    fn drop(&mut self) {
        let (start, bytes) = (self.0.addr().get(), Self::bytes(self.0.len()));
        // SAFETY: the values are not used again.
        unsafe { self.0.drop_in_place() };
        if bytes > 0 {
            ROOM.lock().unwrap().give_back(start..start + bytes);
        }
    }
}
