//! Hands out the metadata region in zeroed chunks, and takes them back.

use std::ops::Range;
use std::sync::OnceLock;

use jvm_abi::memory_map::{METADATA, PAGE};

use super::rooms::METADATA_PARTS;

const SMALLEST: usize = 256;
/// Sizes step by a quarter of a power of two, so that rounding wastes little.
const STEPS_PER_DOUBLING: usize = 4;
const SIZE_CLASSES: usize = 32 * STEPS_PER_DOUBLING;
/// Freed chunks of this size go back to the system.
const RELEASED_FROM: usize = 16 * PAGE;
/// Neighbouring free chunks become a hole if they make up this much.
const SMALLEST_HOLE: usize = 256 * PAGE;
/// Chunks fill the region from its start, so huge pages save many faults. But this is where the metadata of a short
/// run ends, and half a huge page would be a large share of its memory.
const SMALL_PAGES: Range<usize> = METADATA.start + (2 << 20)..METADATA.start + (8 << 20);

/// The part of the region that the program which hosts the VM has mapped.
static FOREIGN: OnceLock<Range<usize>> = OnceLock::new();

/// The start of a stretch of free memory that serves chunks of any size, from its end.
#[derive(Clone, Copy)]
struct Hole {
    next: u32,
    bytes: u32,
}

/// The free space of the region.
pub(crate) struct Chunks {
    top: usize,
    /// By size class, the first of a list that is linked through each chunk's first word.
    free: [u32; SIZE_CLASSES],
    first_hole: u32,
    used: usize,
}

impl Chunks {
    pub fn ask_for_huge_pages() {
        for range in [METADATA.start..SMALL_PAGES.start, SMALL_PAGES.end..METADATA_PARTS[0].end] {
            // SAFETY: only advice.
            unsafe { libc::madvise(range.start as _, range.len(), libc::MADV_HUGEPAGE) };
        }
    }

    pub fn starting_at(top: usize) -> Self {
        Self { top: top.next_multiple_of(SMALLEST), free: [0; SIZE_CLASSES], first_hole: 0, used: 0 }
    }

    /// Hands out none of `foreign`. Only an embedded VM has such a range, and that uses no snapshot.
    pub fn keep_out_of(foreign: Range<usize>) {
        FOREIGN.get_or_init(|| foreign);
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

    fn holes(&self) -> impl Iterator<Item = (usize, Hole)> + use<> {
        // SAFETY: a hole is ours, and starts with its header.
        let at = |address: u32| (address != 0).then(|| (address as usize, unsafe { *(address as *const Hole) }));
        std::iter::successors(at(self.first_hole), move |(_, hole)| at(hole.next))
    }

    /// The bytes in holes.
    pub fn reclaimed(&self) -> usize {
        self.holes().map(|(_, hole)| hole.bytes as usize).sum()
    }

    /// Joins neighbouring free chunks, so that what unloaded classes have left can serve classes of other sizes.
    pub fn join_free(&mut self) {
        let mut parts: Vec<_> = self.holes().map(|(start, hole)| (start..start + hole.bytes as usize, true)).collect();
        self.first_hole = 0;
        for size in std::iter::successors(Some(SMALLEST), |&size| Some(Self::rounded(size + 1)))
            .take_while(|&size| size < self.top)
        {
            let mut chunk = std::mem::take(&mut self.free[Self::size_class(size)]) as usize;
            while chunk != 0 {
                parts.push((chunk..chunk + size, false));
                // SAFETY: a free chunk is ours, and starts with its link.
                chunk = unsafe { *(chunk as *const u32) } as usize;
            }
        }
        parts.sort_unstable_by_key(|(part, _)| part.start);
        for run in parts.chunk_by(|(left, _), (right, _)| left.end == right.start) {
            let whole = run[0].0.start..run[run.len() - 1].0.end;
            if whole.len() < SMALLEST_HOLE && run.iter().all(|&(_, is_hole)| !is_hole) {
                // SAFETY: the chunks are free, and zero but for their links.
                run.iter().for_each(|(chunk, _)| unsafe { self.add_free(chunk.start, chunk.len()) });
                continue;
            }
            // SAFETY: the run is free.
            unsafe {
                wipe(whole.clone());
                *(whole.start as *mut Hole) = Hole { next: self.first_hole, bytes: whole.len() as u32 };
            }
            self.first_hole = whole.start as u32;
        }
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
        if let Some((start, hole)) = self.holes().find(|(_, hole)| hole.bytes as usize > size) {
            let bytes = hole.bytes - size as u32;
            // SAFETY: the hole is ours.
            unsafe { *(start as *mut Hole) = Hole { bytes, ..hole } };
            return start + bytes as usize;
        }
        if let Some(foreign) = FOREIGN.get().filter(|foreign| self.top < foreign.end && self.top + size > foreign.start)
        {
            self.top = foreign.end;
        }
        self.top += size;
        assert!(self.top <= METADATA_PARTS[0].end, "class metadata is full");
        if SMALL_PAGES.contains(&self.top) && size > PAGE {
            // SAFETY: only advice, which saves a fault for each page.
            unsafe { libc::madvise(((self.top - size) / PAGE * PAGE) as _, size, libc::MADV_POPULATE_WRITE) };
        }
        self.top - size
    }

    /// # Safety
    /// `chunk` came from `take(bytes)`, and nothing uses it any more.
    pub unsafe fn give_back(&mut self, chunk: usize, bytes: usize) {
        let size = Self::rounded(bytes);
        self.used -= size;
        // SAFETY: the caller gives up the chunk.
        unsafe {
            wipe(chunk..chunk + size);
            self.add_free(chunk, size);
        }
    }

    /// # Safety
    /// The chunk is free, and zero after its first word.
    unsafe fn add_free(&mut self, chunk: usize, size: usize) {
        let next = std::mem::replace(&mut self.free[Self::size_class(size)], chunk as u32);
        // SAFETY: the caller's promise.
        unsafe { (chunk as *mut u32).write(next) };
    }
}

/// Zeroes memory, and gives it back to the system if there is enough.
///
/// # Safety
/// It is in the region, and nothing uses it.
unsafe fn wipe(range: Range<usize>) {
    let pages = range.start.next_multiple_of(PAGE)..range.end / PAGE * PAGE;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED;
    // SAFETY: the caller's promise. New anonymous pages are zero.
    unsafe {
        if range.len() >= RELEASED_FROM {
            libc::mmap(pages.start as _, pages.len(), libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
            (range.start as *mut u8).write_bytes(0, pages.start - range.start);
            (pages.end as *mut u8).write_bytes(0, range.end - pages.end);
        } else {
            (range.start as *mut u8).write_bytes(0, range.len());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_chunks_that_are_freed_serve_large_ones() {
        const START: usize = 0x2000_0000;
        jvm_abi::memory_map::reserve(START..START + 4 * SMALLEST_HOLE).unwrap();
        let mut chunks = Chunks::starting_at(START);
        let small: Vec<_> = (0..3 * SMALLEST_HOLE / 512).map(|_| chunks.take(512)).collect();
        // SAFETY: they came from `take`, and are not used.
        small.iter().filter(|&&chunk| chunk != START + 512).for_each(|&chunk| unsafe { chunks.give_back(chunk, 512) });
        for round in 0..3 {
            chunks.join_free();
            assert_eq!(chunks.reclaimed(), 3 * SMALLEST_HOLE - 1024, "{round}");
            let large = chunks.take(2 * SMALLEST_HOLE);
            // SAFETY: the chunk is ours, and is not used after it is given back.
            unsafe {
                assert!(
                    std::slice::from_raw_parts(large as *const u8, 2 * SMALLEST_HOLE).iter().all(|&byte| byte == 0)
                );
                chunks.give_back(large, 2 * SMALLEST_HOLE);
            }
        }
        assert_eq!((chunks.take(512), chunks.top()), (START, START + 3 * SMALLEST_HOLE));
    }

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
