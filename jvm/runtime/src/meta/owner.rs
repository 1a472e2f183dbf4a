//! What is unloaded as one: a loader's classes, or one hidden class. An owner has an arena and root slots.

use std::slice;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use jvm_heap::{Ref, Slot};

use super::address::{Addr, Link, Utf8};
use super::chunks::Chunks;
use super::class::Class;
use super::globals::globals;

const FIRST_CHUNK: usize = 512;
const LARGEST_CHUNK: usize = 64 << 10;
const FIRST_ROOT_BLOCK: usize = 8;
const LARGEST_ROOT_BLOCK: usize = 1024;

/// The start of each of an arena's chunks.
#[repr(C, align(16))]
struct ChunkHeader {
    older: u32,
    bytes: u32,
}

#[derive(Default)]
struct Arena {
    top: usize,
    end: usize,
    newest_chunk: u32,
    bytes: usize,
}

impl Arena {
    fn allocate(&mut self, bytes: usize, alignment: usize) -> usize {
        let start = self.top.next_multiple_of(alignment);
        if start != 0 && start + bytes <= self.end {
            self.top = start + bytes;
            return start;
        }
        let usual = (self.bytes / 4).clamp(FIRST_CHUNK, LARGEST_CHUNK);
        let size = Chunks::rounded(usual.max(bytes + size_of::<ChunkHeader>()));
        let chunk = globals().chunks.lock().unwrap().take(size);
        // SAFETY: the chunk is new.
        unsafe { (chunk as *mut ChunkHeader).write(ChunkHeader { older: self.newest_chunk, bytes: size as u32 }) };
        self.newest_chunk = chunk as u32;
        self.bytes += size;
        let start = chunk + size_of::<ChunkHeader>();
        if chunk + size - (start + bytes) > self.end - self.top {
            (self.top, self.end) = (start + bytes, chunk + size);
        }
        start
    }
}

struct RootBlock {
    older: Option<&'static RootBlock>,
    slots: &'static [Slot],
    used: AtomicU32,
}

/// Keeps metadata, and the objects that it refers to, for as long as the owner is reachable.
pub struct Owner {
    /// The collector's name for it; 0 for the owner that is never unloaded.
    pub id: u32,
    arena: Mutex<Arena>,
    roots: Mutex<Option<&'static RootBlock>>,
    newest_class: Mutex<Option<&'static Class>>,
}

impl Owner {
    pub(super) fn with_id(id: u32) -> &'static Owner {
        let mut arena = Arena::default();
        let place = arena.allocate(size_of::<Owner>(), align_of::<Owner>()) as *mut Owner;
        // SAFETY: allocated just now, and freed only with the owner.
        unsafe {
            place.write(Owner {
                id,
                arena: Mutex::new(arena),
                roots: Mutex::new(None),
                newest_class: Mutex::new(None),
            });
            &*place
        }
    }

    /// Whether it is never unloaded.
    pub fn is_permanent(&self) -> bool {
        self.id == 0
    }

    /// The address of `bytes` zeroed bytes.
    pub fn allocate(&self, bytes: usize, alignment: usize) -> usize {
        assert!(alignment <= align_of::<ChunkHeader>());
        self.arena.lock().unwrap().allocate(bytes, alignment)
    }

    /// Moves `value` into the arena. It is never dropped.
    pub fn keep<T>(&self, value: T) -> &'static T {
        &self.keep_all([value].into_iter())[0]
    }

    /// Moves `values` into the arena.
    pub fn keep_all<T>(&self, values: impl ExactSizeIterator<Item = T>) -> &'static [T] {
        let room = values.len();
        let start = self.allocate(room * size_of::<T>(), align_of::<T>()) as *mut T;
        let mut written = 0;
        for value in values.take(room) {
            // SAFETY: within the room that was allocated just now.
            unsafe { start.add(written).write(value) };
            written += 1;
        }
        // SAFETY: this many were written.
        unsafe { slice::from_raw_parts(start, written) }
    }

    /// Copies `values` into the arena.
    pub fn copy<T: Copy>(&self, values: &[T]) -> &'static [T] {
        let start = self.allocate(size_of_val(values), align_of::<T>()) as *mut T;
        // SAFETY: the room was allocated just now.
        unsafe {
            start.copy_from_nonoverlapping(values.as_ptr(), values.len());
            slice::from_raw_parts(start, values.len())
        }
    }

    /// Copies at most 65,535 bytes of text into the arena.
    pub(crate) fn copy_utf8(&self, text: &[u8]) -> Utf8 {
        let length = u16::try_from(text.len()).expect("a constant's text fits its length");
        // SAFETY: the length precedes the text.
        unsafe { Utf8::new(&self.copy(&[&length.to_be_bytes(), text].concat())[2..]) }
    }

    /// `count` words that hold 0.
    pub fn words(&self, count: usize) -> &'static [AtomicU32] {
        // SAFETY: the room is new and zeroed.
        unsafe { slice::from_raw_parts(self.allocate(count * 4, 4) as *const AtomicU32, count) }
    }

    /// A new slot that the collector scans while the owner lives.
    pub fn new_root(&self, object: Ref) -> &'static Slot {
        let mut newest = self.roots.lock().unwrap();
        let block =
            newest.filter(|block| (block.used.load(Relaxed) as usize) < block.slots.len()).unwrap_or_else(|| {
                let count = newest.map_or(FIRST_ROOT_BLOCK, |full| (2 * full.slots.len()).min(LARGEST_ROOT_BLOCK));
                self.keep(RootBlock { older: *newest, slots: self.words(count), used: AtomicU32::new(0) })
            });
        *newest = Some(block);
        let slot = &block.slots[block.used.fetch_add(1, Relaxed) as usize];
        slot.store(object.0, Relaxed);
        slot
    }

    /// Keeps `class` loaded for as long as this owner lives.
    pub fn depend_on(&self, class: &Class) {
        if !class.owner.is_permanent() && class.owner.id != self.id {
            self.new_root(Ref(class.mirror_slot().load(Relaxed)));
        }
    }

    pub(crate) fn visit_roots(&self, visit: &mut dyn FnMut(&[Slot])) {
        for block in std::iter::successors(*self.roots.lock().unwrap(), |block| block.older) {
            visit(&block.slots[..block.used.load(Relaxed) as usize]);
        }
    }

    pub(crate) fn adopt(&self, class: &'static Class) {
        if let Some(older) = self.newest_class.lock().unwrap().replace(class) {
            class.status.older_sibling.set(older);
        }
    }

    /// Its classes, the newest first.
    pub fn classes(&self) -> impl Iterator<Item = &'static Class> + use<> {
        std::iter::successors(*self.newest_class.lock().unwrap(), |class| Link::get(&class.status.older_sibling))
    }

    /// # Safety
    /// Nothing refers to the owner or its arena any more.
    pub(crate) unsafe fn free(&self) {
        let mut chunk = self.arena.lock().unwrap().newest_chunk;
        let mut chunks = globals().chunks.lock().unwrap();
        // SAFETY: each chunk starts with a header, which is read before the chunk goes.
        unsafe {
            while let Some(&ChunkHeader { older, bytes }) = Addr::at(chunk) {
                chunks.give_back(chunk as usize, bytes as usize);
                chunk = older;
            }
        }
    }
}
