//! Blocks of memory. The library has checked sizes and array types, and its callers answer for the addresses.

use jvm_runtime::{Local, Result, Thread};

use super::place::with_addresses;
use crate::hooks::raw;

/// `allocateMemory0`; 0 if there is no room.
pub fn allocate(thread: &mut Thread, this: Local, bytes: i64) -> Result<i64> {
    reallocate(thread, this, 0, bytes)
}

/// `reallocateMemory0`.
pub fn reallocate(_: &mut Thread, _: Local, address: i64, bytes: i64) -> Result<i64> {
    // SAFETY: the address is 0 or came from here.
    Ok(unsafe { libc::realloc(address as _, bytes as usize) } as i64)
}

/// `freeMemory0`.
pub fn free(_: &mut Thread, _: Local, address: i64) -> Result<()> {
    // SAFETY: the address came from `reallocate`.
    unsafe { libc::free(address as _) };
    Ok(())
}

/// `setMemory0`.
pub fn fill(thread: &mut Thread, _: Local, base: Option<Local>, offset: i64, bytes: i64, value: i8) -> Result<()> {
    if let Some(object) = raw::hooked(thread, base) {
        return raw::write(thread, object, offset as usize, &vec![value as u8; bytes as usize]);
    }
    // SAFETY: the caller names this many bytes.
    with_addresses(thread, [(base, offset)], move |[start]| unsafe {
        (start as *mut u8).write_bytes(value as u8, bytes as usize)
    })
}

/// `copyMemory0`.
pub fn copy(
    thread: &mut Thread,
    _: Local,
    source: Option<Local>,
    from: i64,
    target: Option<Local>,
    to: i64,
    bytes: i64,
) -> Result<()> {
    transfer(thread, [(source, from), (target, to)], bytes, 1)
}

/// `copySwapMemory0`: copies, and reverses the bytes of each element.
#[expect(clippy::too_many_arguments, reason = "the native method has them")]
pub fn copy_swapped(
    thread: &mut Thread,
    _: Local,
    source: Option<Local>,
    from: i64,
    target: Option<Local>,
    to: i64,
    bytes: i64,
    element_size: i64,
) -> Result<()> {
    transfer(thread, [(source, from), (target, to)], bytes, element_size)
}

/// Copies from the first place to the second.
#[inline]
fn transfer(thread: &mut Thread, places: [(Option<Local>, i64); 2], bytes: i64, element_size: i64) -> Result<()> {
    let [(source, from), (target, to)] = places;
    // A hooked object's side of the copy goes through a buffer.
    if let Some(object) = raw::hooked(thread, source) {
        let mut buffer = vec![0; bytes as usize];
        raw::read(thread, object, from as usize, &mut buffer)?;
        return transfer(thread, [(None, buffer.as_ptr() as i64), (target, to)], bytes, element_size);
    } else if let Some(object) = raw::hooked(thread, target) {
        let mut buffer = vec![0; bytes as usize];
        transfer(thread, [(source, from), (None, buffer.as_mut_ptr() as i64)], bytes, element_size)?;
        return raw::write(thread, object, to as usize, &buffer);
    }
    with_addresses(thread, places, move |[from, to]| {
        // SAFETY: the caller names this many bytes at each place.
        let copied = unsafe {
            (to as *mut u8).copy_from(from as *const u8, bytes as usize);
            std::slice::from_raw_parts_mut(to as *mut u8, bytes as usize)
        };
        match element_size {
            2 => reverse_each::<2>(copied),
            4 => reverse_each::<4>(copied),
            8 => reverse_each::<8>(copied),
            _ => {}
        }
    })
}

fn reverse_each<const SIZE: usize>(bytes: &mut [u8]) {
    bytes.as_chunks_mut::<SIZE>().0.iter_mut().for_each(|element| element.reverse());
}
