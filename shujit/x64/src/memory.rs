//! The compilers' part of the address space. Code is mapped twice: executable here, and writable elsewhere.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicU32, Ordering};

use jvm_abi::memory_map::{COMPILER, reserve};

const MB: usize = 1 << 20;
/// Blobs start and end at multiples of this.
pub(crate) const GRANULE: usize = 64;

/// Where code runs.
pub(crate) const CODE: Range<usize> = COMPILER.start..COMPILER.start + 512 * MB;
/// A word for each granule of code.
const OWNERS: Range<usize> = CODE.end..CODE.end + (CODE.end - CODE.start) / GRANULE * size_of::<u32>();
/// What code reads and writes. A store near code would count as self-modification, and stall the processor.
const DATA: Range<usize> = OWNERS.end..COMPILER.end;

/// The largest limit on code and data together.
pub(crate) const MOST_BYTES: usize = 200 * MB;

/// Proof that the regions are mapped.
pub(crate) struct Memory {
    /// Where [`CODE`] is writable.
    writable: usize,
    /// The parts of [`CODE`] and [`DATA`] that are mapped.
    pub code: Range<usize>,
    pub data: Range<usize>,
}

impl Memory {
    /// Maps `limit` bytes of each, and slack for holes and for what is added to code that is installed.
    /// Fails where the process may not generate code.
    pub fn map(limit: usize) -> io::Result<Self> {
        let bytes = (limit + limit / 4 + 16 * MB).next_multiple_of(MB);
        assert!(bytes <= CODE.len().min(DATA.len()));
        let checked = |mapped| if mapped == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(mapped) };
        let flags = libc::MAP_SHARED | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED_NOREPLACE;
        // SAFETY: MAP_FIXED_NOREPLACE disturbs no mapping, and remapping 0 bytes of a shared one makes a second view.
        let writable = unsafe {
            let code = checked(libc::mmap(CODE.start as _, bytes, libc::PROT_READ | libc::PROT_EXEC, flags, -1, 0))?;
            let view = checked(libc::mremap(code, 0, bytes, libc::MREMAP_MAYMOVE))?;
            if libc::mprotect(view, bytes, libc::PROT_READ | libc::PROT_WRITE) != 0 {
                return Err(io::Error::last_os_error());
            }
            view as usize
        };
        reserve(OWNERS.start..DATA.start + bytes)?;
        Ok(Self { writable, code: CODE.start..CODE.start + bytes, data: DATA.start..DATA.start + bytes })
    }

    fn writable(&self, address: usize, length: usize) -> *mut u8 {
        assert!(CODE.start <= address && address + length <= self.code.end);
        (self.writable + (address - CODE.start)) as *mut u8
    }

    /// Hears that the cache has grown from `old_end` to `new_end`. One call for a batch of pages is quicker than
    /// their faults, and pages that are mapped twice count twice as resident.
    pub fn grow(&self, old_end: usize, new_end: usize) {
        const BATCH: usize = 32 << 10;
        const KEPT_WRITABLE: usize = 4 * BATCH;
        for start in (old_end.next_multiple_of(BATCH)..new_end).step_by(BATCH) {
            // SAFETY: both are hints about the second view, and neither changes what shared memory holds.
            unsafe {
                libc::madvise(self.writable(start, BATCH).cast(), BATCH, libc::MADV_POPULATE_WRITE);
                // Patches keep bringing old pages back.
                if let Some(old @ 1..) = start.checked_sub(CODE.start + KEPT_WRITABLE) {
                    libc::madvise(self.writable(CODE.start, old).cast(), old, libc::MADV_DONTNEED);
                }
            }
        }
    }

    /// Writes code that no thread can be running.
    pub fn write(&self, address: usize, bytes: &[u8]) {
        // SAFETY: the range is mapped, and Rust keeps no reference into the writable view.
        unsafe { self.writable(address, bytes.len()).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
    }

    /// Changes one byte of code, after all earlier writes.
    pub fn publish(&self, address: usize, byte: u8) {
        // SAFETY: as for `write`.
        unsafe { AtomicU8::from_ptr(self.writable(address, 1)) }.store(byte, Ordering::Release);
    }

    /// A copy of some code.
    pub fn read(&self, range: Range<usize>) -> Vec<u8> {
        // SAFETY: the range is mapped.
        unsafe { std::slice::from_raw_parts(self.writable(range.start, range.len()), range.len()) }.to_vec()
    }

    /// The words of the granules that `code` touches; none if it is not in the cache.
    #[inline]
    pub fn owners(&self, code: Range<usize>) -> &[AtomicU32] {
        // SAFETY: the table is mapped, zeroed and used for nothing else.
        let table = unsafe { std::slice::from_raw_parts(OWNERS.start as *const AtomicU32, CODE.len() / GRANULE) };
        let [start, end] = [code.start, code.end].map(|address| address.wrapping_sub(CODE.start));
        table.get(start / GRANULE..end.div_ceil(GRANULE)).unwrap_or_default()
    }
}
