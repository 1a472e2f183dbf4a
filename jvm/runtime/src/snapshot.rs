//! Saving the metadata and the heap, and reading them back at the same addresses in another process.
//!
//! A snapshot is one [`Section`] of three parts. It suits only the same build.

use std::fs::File;
use std::io;
use std::slice;
use std::sync::atomic::Ordering::Relaxed;

use jvm_cache::{Section, damaged};
use jvm_heap::Request;

use crate::meta::{Body, METADATA_PARTS, globals, reset_metadata};
use crate::threads::Thread;
use crate::vm::vm;

impl Thread {
    /// Saves what is reachable. Whatever a thread or a `Global` holds, the metadata must hold too.
    ///
    /// No method may have been compiled or translated, and no Java code may be running.
    pub fn save_snapshot(&mut self, file: &mut File) -> io::Result<()> {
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
            if !globals().interned.lock().unwrap().is_in_metadata() {
                return Err(io::Error::other("too many strings are interned"));
            }
            let [chunks, owners] = globals().used_parts();
            let parts = [chunks, owners, heap];
            // SAFETY: the parts are mapped, and the world is stopped.
            let bytes = parts.map(|part| unsafe { slice::from_raw_parts(part.start as *const u8, part.len()) });
            Section::write(file, bytes)
        })
    }
}

/// Reads a snapshot into a new VM, and keeps it if `has_pack` then says that its classes' files are mapped. After an
/// error the VM is as new again.
///
/// # Safety
/// The VM has no class and no object yet, and nothing else makes any. If `file` is undamaged, this very build saved it.
pub unsafe fn load_snapshot(file: &mut File, has_pack: impl FnOnce() -> bool) -> io::Result<()> {
    let (section, heap) = (Section::open(file)?, &vm().heap);
    let ([chunks, owners], [_, _, objects]) = (METADATA_PARTS, section.lengths());
    let rooms = [chunks, owners, heap.room_for_objects(objects).ok_or_else(damaged)?];
    // SAFETY: the rooms are mapped, and the caller promises that nothing uses them yet.
    let rooms = rooms.map(|room| unsafe { slice::from_raw_parts_mut(room.start as *mut u8, room.len()) });
    let checked = section.read_into(file, rooms).and_then(|()| has_pack().then_some(()).ok_or_else(damaged));
    // SAFETY: the objects and their shapes are as they were saved, or nothing refers to what was read.
    unsafe {
        heap.settle_objects(objects, checked.is_ok());
        if checked.is_err() {
            reset_metadata();
        }
    }
    checked
}
