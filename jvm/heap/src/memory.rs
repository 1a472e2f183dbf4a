//! Address space from the kernel. A page costs nothing until it is touched.

use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
use std::io;
use std::ops::Range;

use crate::layout::{KB, MB};

/// What the processor's caches hold as one.
pub const CACHE_LINE: usize = 64;
pub const PAGE: usize = 4 * KB;
pub const HUGE_PAGE: usize = 2 * MB;

/// Zeroed address space, given back on drop.
pub struct Reservation(Range<usize>);

impl Reservation {
    pub fn anywhere(bytes: usize) -> io::Result<Self> {
        Self::map(0, bytes, 0)
    }

    pub fn at(range: Range<usize>) -> io::Result<Self> {
        Self::map(range.start, range.len(), libc::MAP_FIXED_NOREPLACE)
    }

    fn map(address: usize, bytes: usize, placement: i32) -> io::Result<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | placement;
        // SAFETY: neither placement replaces an existing mapping.
        let start = unsafe { libc::mmap(address as _, bytes, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            let cause = io::Error::last_os_error();
            let message = format!("cannot reserve {} MB of address space for the heap: {cause}", bytes / MB);
            return Err(io::Error::new(cause.kind(), message));
        }
        // Where huge pages are the default, they would make every sparse table cost megabytes.
        advise(start as usize..start as usize + bytes, libc::MADV_NOHUGEPAGE);
        Ok(Self(start as usize..start as usize + bytes))
    }

    #[inline]
    pub fn start(&self) -> usize {
        self.0.start
    }

    /// Gives back the pages after the first `kept_bytes`. They read as zero afterwards.
    pub fn discard(&mut self, kept_bytes: usize) {
        // SAFETY: the pages are ours, and not borrowed.
        unsafe { release(self.0.start + kept_bytes.next_multiple_of(PAGE)..self.0.end) };
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours.
        unsafe { libc::munmap(self.0.start as _, self.0.len()) };
    }
}

/// Asks for huge pages: one fault then does the work of 512.
pub fn prefer_huge_pages(range: Range<usize>) {
    advise(range, libc::MADV_HUGEPAGE);
}

/// Has small pages made ready. One call for a batch of them is quicker than their faults.
pub fn populate(pages: Range<usize>) {
    if !pages.is_empty() {
        advise(pages, libc::MADV_POPULATE_WRITE);
    }
}

fn advise(range: Range<usize>, hint: i32) {
    // SAFETY: these hints change no contents. A kernel that lacks one refuses it, harmlessly.
    unsafe { libc::madvise(range.start as _, range.len(), hint) };
}

/// Has the memory at `address` brought into the cache.
#[inline(always)]
pub fn prefetch(address: usize) {
    // SAFETY: a prefetch cannot fault, and every x86-64 processor has it.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address as *const i8) };
}

/// Gives whole pages back to the kernel. They read as zero afterwards.
///
/// # Safety
/// The pages are reserved and hold nothing that is needed.
pub unsafe fn release(pages: Range<usize>) {
    // SAFETY: the caller's promise.
    unsafe {
        // The kernel keeps pages that `mlockall` has locked.
        if !pages.is_empty() && libc::madvise(pages.start as _, pages.len(), libc::MADV_DONTNEED) != 0 {
            fill(pages, 0);
        }
    }
}

/// # Safety
/// The range is reserved and holds nothing that is needed.
#[inline]
pub unsafe fn fill(range: Range<usize>, byte: u8) {
    // SAFETY: the caller's promise.
    unsafe { (range.start as *mut u8).write_bytes(byte, range.len()) };
}
