//! The copies that native code gets of a hooked array, and of every array in a call that may run a hook.
//!
//! A block holds the elements twice. Native code changes the first half, so a comparison shows what to write
//! back: an array that was only read is not written.

use jvm_heap::ARRAY_BASE;
use jvm_runtime::{Local, Result, Thread};

use super::values::{IsCopy, copy_for_c, throw_no_room};
use crate::hooks::raw;

/// The offsets in a primitive array of the bytes of `count` elements from `start` on.
#[inline]
pub fn bytes_of(thread: &Thread, array: Local, start: usize, count: usize) -> std::ops::Range<usize> {
    let size = array.obj(thread).element_type().expect("native code passes an array").size();
    ARRAY_BASE + start * size..ARRAY_BASE + (start + count) * size
}

/// A block for native code with all the elements of `array`.
pub fn lend(thread: &mut Thread, array: Local, is_copy: IsCopy<'_>) -> Result<*mut u8> {
    let bytes = bytes_of(thread, array, 0, array.obj(thread).declared_length());
    let mut block = vec![0; bytes.len()];
    raw::read(thread, array, bytes.start, &mut block)?;
    block.extend_from_within(..);
    copy_for_c(&block, is_copy).ok_or_else(|| throw_no_room(thread))
}

/// Writes back each run of elements that native code has changed. It keeps an exception that is in flight.
///
/// # Safety
/// `block` came from [`lend`] on this array.
pub unsafe fn write_back(thread: &mut Thread, array: Local, block: *mut u8) -> Result<()> {
    /// Changes with less than this between them go back as one run.
    const GAP: usize = 64;
    let bytes = bytes_of(thread, array, 0, array.obj(thread).declared_length());
    let size = bytes_of(thread, array, 0, 1).len();
    // SAFETY: the caller's promise.
    let (current, lent) = unsafe { std::slice::from_raw_parts_mut(block, 2 * bytes.len()) }.split_at_mut(bytes.len());
    let mut changed =
        (0..bytes.len()).step_by(size).filter(|&at| current[at..][..size] != lent[at..][..size]).peekable();
    while let Some(start) = changed.next() {
        let mut end = start + size;
        while let Some(next) = changed.next_if(|&next| next < end + GAP) {
            end = next + size;
        }
        raw::write(thread, array, bytes.start + start, &current[start..end])?;
    }
    lent.copy_from_slice(current);
    Ok(())
}
