//! Fixed addresses below 2 GB, which fit a 32-bit displacement. The heap crate places the cards and the heap.

use std::io;
use std::ops::Range;

/// Classes, methods and everything else that the VM knows of the program.
pub const METADATA: Range<usize> = 0x1000_0000..0x4400_0000;
/// The page that holds [`StubData`](crate::StubData).
pub const STUB_DATA: usize = 0x4800_0000;
/// Where the static stubs run.
pub const STUBS: usize = 0x4800_1000;
/// See [`wake_count`](crate::wake_count).
pub const WAKE_COUNTS: Range<usize> = 0x4800_2000..0x4802_2000;
/// Left to a compiler, for its code and the data that the code reads.
pub const COMPILER: Range<usize> = 0x4900_0000..0x7f00_0000;
/// An access through a null reference faults below this address.
pub const NULL_ZONE: usize = 1 << 20;
/// The size of a page.
pub const PAGE: usize = 4096;

/// Maps zeroed, writable memory at exactly `range`. Pages cost nothing until touched.
pub fn reserve(range: Range<usize>) -> io::Result<()> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED_NOREPLACE;
    // SAFETY: MAP_FIXED_NOREPLACE fails rather than disturb a mapping.
    let mapped = unsafe { libc::mmap(range.start as _, range.len(), libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
    if mapped == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Like [`reserve`], but goes round what is mapped already. Returns a range that covers all of that.
///
/// A program that hosts the VM, and is not position-independent, has its C heap anywhere in the first gigabyte.
pub fn reserve_round_others(range: Range<usize>) -> io::Result<Option<Range<usize>>> {
    const SMALLEST_PIECE: usize = 16 * PAGE;
    match reserve(range.clone()) {
        Ok(()) => return Ok(None),
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
        Err(_) if range.len() <= SMALLEST_PIECE => return Ok(Some(range)),
        Err(_) => {}
    }
    let middle = range.start.midpoint(range.end).next_multiple_of(PAGE);
    let halves = [reserve_round_others(range.start..middle)?, reserve_round_others(middle..range.end)?];
    Ok(halves.into_iter().flatten().reduce(|low, high| low.start..high.end))
}
