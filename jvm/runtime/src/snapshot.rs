//! Saving the metadata and the heap, and reading them back at the same addresses in another process.
//!
//! The format is three lengths, the bytes of the three parts, and a checksum. It suits only the same build.

use std::io::{self, Read, Write};
use std::slice;
use std::sync::atomic::Ordering::Relaxed;

use crc32fast::Hasher;
use jvm_heap::Request;

use crate::meta::{Body, METADATA_PARTS, globals, reset_metadata};
use crate::threads::Thread;
use crate::vm::vm;

/// Checksumming each piece as it arrives finds it still in the processor's cache.
const PIECE_BYTES: usize = 256 << 10;

type Lengths = [[u8; 8]; 3];

pub(crate) fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "the file is damaged")
}

impl Thread {
    /// Saves what is reachable. Whatever a thread or a `Global` holds, the metadata must hold too.
    ///
    /// No method may have been compiled or translated, and no Java code may be running.
    pub fn save_snapshot(&mut self, out: &mut impl Write) -> io::Result<()> {
        assert!(vm().compiler.is_none() && self.activations().next().is_none());
        self.stop_world(|world| {
            world.collect(Request { full: true, ..Request::default() });
            let methods = globals().owners().flat_map(|owner| owner.classes()).flat_map(|class| class.methods);
            assert!(
                methods
                    .filter(|method| method.body == Body::Bytecode)
                    .all(|method| method.attachment.load(Relaxed) == 0)
            );
            let heap = vm().heap.compacted_objects().ok_or_else(|| io::Error::other("the heap has large objects"))?;
            let [chunks, owners] = globals().used_parts();
            let parts = [chunks, owners, heap];
            let lengths: Lengths = parts.each_ref().map(|part| part.len().to_ne_bytes());
            // SAFETY: the parts are mapped, and the world is stopped.
            let bytes = parts.map(|part| unsafe { slice::from_raw_parts(part.start as *const u8, part.len()) });
            let mut checksum = Hasher::new();
            for piece in [lengths.as_flattened()].into_iter().chain(bytes) {
                checksum.update(piece);
                out.write_all(piece)?;
            }
            out.write_all(&checksum.finalize().to_ne_bytes())
        })
    }
}

/// Reads a snapshot into a new VM. After an error the VM is as new again.
///
/// # Safety
/// The VM has no thread and no class yet. If `input` is undamaged, this very build saved it.
pub unsafe fn load_snapshot(input: &mut impl Read) -> io::Result<()> {
    let mut checksum = Hasher::new();
    let mut read = |bytes: &mut [u8]| {
        bytes.chunks_mut(PIECE_BYTES).try_for_each(|piece| input.read_exact(piece).map(|()| checksum.update(piece)))
    };
    let mut lengths = Lengths::default();
    read(lengths.as_flattened_mut())?;
    let [chunks, owners, objects] = lengths.map(usize::from_ne_bytes);
    let heap = &vm().heap;
    let room = heap.room_for_objects(objects).ok_or_else(damaged)?;
    let parts = METADATA_PARTS.into_iter().chain([room]).zip([chunks, owners, objects]);
    let loaded = parts.into_iter().try_for_each(|(room, length)| match length <= room.len() {
        // SAFETY: the room is mapped, and the caller promises that nothing uses it yet.
        true => read(unsafe { slice::from_raw_parts_mut(room.start as *mut u8, length) }),
        false => Err(damaged()),
    });
    let mut saved = [0; 4];
    let checked = loaded.and_then(|()| input.read_exact(&mut saved));
    let checked =
        checked.and_then(|()| if checksum.finalize().to_ne_bytes() == saved { Ok(()) } else { Err(damaged()) });
    // SAFETY: the objects and their shapes are as they were saved, or nothing refers to what was read.
    unsafe {
        heap.settle_objects(objects, checked.is_ok());
        if checked.is_err() {
            reset_metadata();
        }
    }
    checked
}
