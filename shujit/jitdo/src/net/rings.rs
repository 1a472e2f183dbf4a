//! A stream of bytes each way between two processes, in memory that they share.
//!
//! The other process may be a stranger, and may write anything there at any time. So counts are checked, and bytes
//! are copied out before anything looks at them.

use std::io;
use std::os::fd::OwnedFd;
use std::ptr;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use memmap2::MmapRaw;
use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, fcntl_get_seals, ftruncate, memfd_create};
use rustix::thread::futex::{self, Timespec};

/// The bytes that one direction holds.
pub const CAPACITY: usize = 256 << 10;
/// A writer that waits for room looks this often whether the reader is still there.
const LONGEST_WAIT: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };

/// A word on a cache line of its own.
#[repr(C, align(128))]
struct Word(AtomicU32);

/// One direction. The counts are of all bytes so far, and wrap round.
#[repr(C)]
struct Ring {
    written: Word,
    taken: Word,
    /// Whether the reader will see new bytes without being told.
    is_watched: Word,
    writer_waits: Word,
    bytes: [u8; CAPACITY],
}

/// One process's end. One thread at a time reads, and one writes.
pub struct Rings {
    memory: MmapRaw,
    /// Which of the two it writes to.
    own: usize,
}

const BYTES: usize = size_of::<[Ring; 2]>();

/// The words of a [`Ring`], and where its bytes are.
struct View<'a> {
    written: &'a AtomicU32,
    taken: &'a AtomicU32,
    is_watched: &'a AtomicU32,
    writer_waits: &'a AtomicU32,
    bytes: *mut u8,
}

impl View<'_> {
    fn unread(&self) -> usize {
        (self.written.load(SeqCst).wrapping_sub(self.taken.load(SeqCst)) as usize).min(CAPACITY)
    }

    /// For `length` bytes from the count `start` on: where each piece lies, how far into them it is, and its length.
    fn pieces(&self, start: u32, length: usize) -> [(*mut u8, usize, usize); 2] {
        let offset = start as usize % CAPACITY;
        let first = length.min(CAPACITY - offset);
        [(self.bytes.wrapping_add(offset), 0, first), (self.bytes, first, length - first)]
    }
}

impl Rings {
    /// Makes the memory, and gives the file for the other process.
    pub fn create() -> io::Result<(Self, OwnedFd)> {
        let file = memfd_create("jitdo", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?;
        ftruncate(&file, BYTES as u64)?;
        fcntl_add_seals(&file, SealFlags::SHRINK | SealFlags::GROW)?;
        Ok((Self { memory: MmapRaw::map_raw(&file)?, own: 0 }, file))
    }

    /// The other end. A file that could shrink would fault.
    pub fn open(file: &OwnedFd) -> io::Result<Self> {
        let memory = fcntl_get_seals(file)?.contains(SealFlags::SHRINK).then(|| MmapRaw::map_raw(file)).transpose()?;
        let memory = memory.filter(|memory| memory.len() == BYTES);
        memory.map(|memory| Self { memory, own: 1 }).ok_or_else(|| io::Error::other("it shares the wrong memory"))
    }

    fn view(&self, index: usize) -> View<'_> {
        let ring = self.memory.as_mut_ptr().cast::<Ring>().wrapping_add(index);
        // SAFETY: the mapping holds two rings while `self` lives, and only their atomics are borrowed.
        unsafe {
            View {
                written: &(*ring).written.0,
                taken: &(*ring).taken.0,
                is_watched: &(*ring).is_watched.0,
                writer_waits: &(*ring).writer_waits.0,
                bytes: (&raw mut (*ring).bytes).cast(),
            }
        }
    }

    /// Adds as many of the bytes as there is room for. Returns how many.
    pub fn write(&self, bytes: &[u8]) -> usize {
        let ring = self.view(self.own);
        let (start, length) = (ring.written.load(Relaxed), bytes.len().min(CAPACITY - ring.unread()));
        for (place, from, count) in ring.pieces(start, length) {
            // SAFETY: the piece lies within the ring and within `bytes`.
            unsafe { ptr::copy_nonoverlapping(bytes[from..].as_ptr(), place, count) };
        }
        ring.written.store(start.wrapping_add(length as u32), SeqCst);
        length
    }

    /// Whether the reader will see what has been written without being told.
    pub fn is_watched(&self) -> bool {
        self.view(self.own).is_watched.load(SeqCst) != 0
    }

    /// Waits until there is room, or for a little while.
    pub fn await_room(&self) {
        let ring = self.view(self.own);
        ring.writer_waits.store(1, SeqCst);
        let taken = ring.taken.load(SeqCst);
        if ring.unread() == CAPACITY {
            let _may_end_early = futex::wait(ring.taken, futex::Flags::empty(), taken, Some(&LONGEST_WAIT));
        }
        ring.writer_waits.store(0, Relaxed);
    }

    /// Takes as many bytes as have come and fit. Returns how many.
    pub fn read(&self, buffer: &mut [u8]) -> usize {
        let ring = self.view(1 - self.own);
        let (start, length) = (ring.taken.load(Relaxed), buffer.len().min(ring.unread()));
        if length > 0 {
            for (place, to, count) in ring.pieces(start, length) {
                // SAFETY: the piece lies within the ring and within `buffer`, and any bits are bytes.
                unsafe { ptr::copy_nonoverlapping(place, buffer[to..].as_mut_ptr(), count) };
            }
            ring.taken.store(start.wrapping_add(length as u32), SeqCst);
            if ring.writer_waits.load(SeqCst) != 0 {
                let _it_looks_again_anyway = futex::wake(ring.taken, futex::Flags::empty(), 1);
            }
        }
        length
    }

    /// Says whether this end looks for new bytes by itself. Returns whether there are any now.
    pub fn watch(&self, is_watching: bool) -> bool {
        let ring = self.view(1 - self.own);
        ring.is_watched.store(is_watching.into(), SeqCst);
        ring.unread() > 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_arrive_in_order_whatever_the_pieces() {
        let (writer, file) = Rings::create().unwrap();
        let (reader, mut random) = (Rings::open(&file).unwrap(), fastrand::Rng::with_seed(1));
        let sent: Vec<u8> = (0..5 * CAPACITY).map(|_| random.u8(..)).collect();
        let (mut position, mut received, mut buffer) = (0, Vec::new(), vec![0; CAPACITY]);
        while received.len() < sent.len() {
            position += writer.write(&sent[position..sent.len().min(position + random.usize(..CAPACITY))]);
            let length = reader.read(&mut buffer[..random.usize(..CAPACITY)]);
            received.extend_from_slice(&buffer[..length]);
        }
        assert!(received == sent);
        assert_eq!(writer.read(&mut buffer), 0);
    }

    #[test]
    fn memory_that_could_shrink_is_refused() {
        let file = memfd_create("unsealed", MemfdFlags::ALLOW_SEALING).unwrap();
        ftruncate(&file, BYTES as u64).unwrap();
        assert!(Rings::open(&file).is_err());
    }
}
