//! Hands out the metadata region in zeroed chunks, and takes them back.

use jvm_abi::memory_map::PAGE;

use super::globals::METADATA_PARTS;

const SMALLEST: usize = 256;
/// Sizes step by a quarter of a power of two, so that rounding wastes little.
const STEPS_PER_DOUBLING: usize = 4;
const SIZE_CLASSES: usize = 32 * STEPS_PER_DOUBLING;
/// Freed chunks of this size go back to the system.
const RELEASED_FROM: usize = 16 * PAGE;

/// The free space of the region.
pub(crate) struct Chunks {
    top: usize,
    /// By size class, the first of a list that is linked through each chunk's first word.
    free: [u32; SIZE_CLASSES],
    used: usize,
}

impl Chunks {
    pub fn starting_at(top: usize) -> Self {
        Self { top: top.next_multiple_of(SMALLEST), free: [0; SIZE_CLASSES], used: 0 }
    }

    /// The size of the chunk that holds `bytes`.
    pub fn rounded(bytes: usize) -> usize {
        let bytes = bytes.max(SMALLEST);
        bytes.next_multiple_of((1 << bytes.ilog2()) / STEPS_PER_DOUBLING)
    }

    fn size_class(size: usize) -> usize {
        let power = size.ilog2() as usize;
        power * STEPS_PER_DOUBLING + ((size * STEPS_PER_DOUBLING) >> power) - STEPS_PER_DOUBLING
    }

    /// The bytes that are in use.
    pub fn used(&self) -> usize {
        self.used
    }

    /// The end of what has ever been handed out.
    pub fn top(&self) -> usize {
        self.top
    }

    /// The address of at least `bytes` zeroed bytes, aligned to 64.
    pub fn take(&mut self, bytes: usize) -> usize {
        let size = Self::rounded(bytes);
        self.used += size;
        let list = &mut self.free[Self::size_class(size)];
        if *list != 0 {
            let chunk = *list as usize;
            // SAFETY: a free chunk is ours, and zero but for its link.
            *list = unsafe { (chunk as *mut u32).replace(0) };
            return chunk;
        }
        self.top += size;
        assert!(self.top <= METADATA_PARTS[0].end, "class metadata is full");
        self.top - size
    }

    /// # Safety
    /// `chunk` came from `take(bytes)`, and nothing uses it any more.
    pub unsafe fn give_back(&mut self, chunk: usize, bytes: usize) {
        let size = Self::rounded(bytes);
        self.used -= size;
        let list = &mut self.free[Self::size_class(size)];
        let pages = chunk.next_multiple_of(PAGE)..(chunk + size) / PAGE * PAGE;
        // SAFETY: the caller gives up the chunk. New anonymous pages are zero.
        unsafe {
            if size >= RELEASED_FROM {
                let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED;
                libc::mmap(pages.start as _, pages.len(), libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
                (chunk as *mut u8).write_bytes(0, pages.start - chunk);
                (pages.end as *mut u8).write_bytes(0, chunk + size - pages.end);
            } else {
                (chunk as *mut u8).write_bytes(0, size);
            }
            (chunk as *mut u32).write(*list);
        }
        *list = chunk as u32;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_size_has_its_own_class_and_wastes_under_a_quarter() {
        let mut previous = (0, 0);
        for bytes in SMALLEST..100_000 {
            let size = Chunks::rounded(bytes);
            assert!(size >= bytes && size - bytes < bytes / 4 && size.is_multiple_of(64));
            assert_eq!(size == previous.0, Chunks::size_class(size) == previous.1);
            previous = (size, Chunks::size_class(size));
        }
    }
}
