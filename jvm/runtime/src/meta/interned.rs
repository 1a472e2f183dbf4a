//! The table of interned strings.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use jvm_heap::{Ref, Slot};

use super::chunks::Chunks;

const SMALLEST_CAPACITY: usize = 1024;
/// A snapshot needs the table in the metadata. But only the heap limits how many strings a program interns, so a
/// larger table lies outside.
const LARGEST_IN_METADATA: usize = 1 << 18;
/// The hash in a place that has never been used.
const UNUSED: u32 = 0;

/// Weak slots, probed linearly, and the hashes of their strings.
#[derive(Default)]
pub(crate) struct InternTable {
    /// The hashes, and then as many slots.
    words: &'static [AtomicU32],
    used: usize,
}

impl InternTable {
    fn capacity(&self) -> usize {
        self.words.len() / 2
    }

    /// The slots, which the collector clears.
    pub fn strings(&self) -> &[Slot] {
        &self.words[self.capacity()..]
    }

    /// Whether a snapshot would hold it.
    pub fn is_in_metadata(&self) -> bool {
        self.capacity() <= LARGEST_IN_METADATA
    }

    /// The hash and the slot of each place, in the order in which `hash` tries them.
    fn probes(&self, hash: u32) -> impl Iterator<Item = (&'static AtomicU32, &'static Slot)> + use<> {
        let (hashes, strings) = self.words.split_at(self.capacity());
        let start = hash as usize & hashes.len().saturating_sub(1);
        (start..hashes.len()).chain(0..start).map(|position| (&hashes[position], &strings[position]))
    }

    /// The slots that may hold a string with this hash.
    pub fn candidates(&self, hash: u32) -> impl Iterator<Item = &Slot> {
        let hash = hash.max(UNUSED + 1);
        let used = self.probes(hash).take_while(|(stored, _)| stored.load(Relaxed) != UNUSED);
        used.filter(move |(stored, _)| stored.load(Relaxed) == hash).map(|(_, slot)| slot)
    }

    /// Adds a string that it lacks.
    pub fn add(&mut self, hash: u32, string: Ref, chunks: &Mutex<Chunks>) {
        if 4 * self.used >= 3 * self.capacity() {
            self.rebuild(chunks);
        }
        self.place(hash.max(UNUSED + 1), string);
    }

    fn place(&mut self, hash: u32, string: Ref) {
        let free = self.probes(hash).find(|(_, slot)| Ref(slot.load(Relaxed)).is_null());
        let (stored, slot) = free.expect("the table is never full");
        self.used += usize::from(stored.swap(hash, Relaxed) == UNUSED);
        slot.store(string.0, Relaxed);
    }

    /// Moves to a table that suits the strings still alive.
    fn rebuild(&mut self, chunks: &Mutex<Chunks>) {
        let entries = self.probes(0).map(|(hash, slot)| (hash.load(Relaxed), Ref(slot.load(Relaxed))));
        let alive = self.strings().iter().filter(|slot| !Ref(slot.load(Relaxed)).is_null()).count();
        let capacity = (2 * alive).next_power_of_two().max(SMALLEST_CAPACITY);
        let old = std::mem::replace(self, Self::allocate(capacity, chunks));
        entries.filter(|(_, string)| !string.is_null()).for_each(|(hash, string)| self.place(hash, string));
        old.free(chunks);
    }

    fn allocate(capacity: usize, chunks: &Mutex<Chunks>) -> Self {
        let count = 2 * capacity;
        let words = if capacity <= LARGEST_IN_METADATA {
            let chunk = chunks.lock().unwrap().take(count * size_of::<AtomicU32>());
            // SAFETY: the chunk is new and zeroed.
            unsafe { std::slice::from_raw_parts(chunk as *const AtomicU32, count) }
        } else {
            Box::leak((0..count).map(|_| AtomicU32::new(UNUSED)).collect())
        };
        Self { words, used: 0 }
    }

    fn free(self, chunks: &Mutex<Chunks>) {
        // SAFETY: this is how `allocate` got the words, and only the table has had them.
        unsafe {
            if !self.is_in_metadata() {
                drop(Box::from_raw(std::ptr::from_ref(self.words).cast_mut()));
            } else if !self.words.is_empty() {
                chunks.lock().unwrap().give_back(self.words.as_ptr() as usize, size_of_val(self.words));
            }
        }
    }
}
