//! The [`Pack`]s that classes are defined from: making them, storing them, and mapping them into the metadata.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::sync::OnceLock;

use jvm_cache::{Section, damaged};
use jvm_classfile::{ClassFile, ClassKey, Notes, Pack, PackedClass, write_pack};
use rustc_hash::FxHashSet;

use crate::meta::{Class, Method, PACK_ROOMS, globals};
use crate::threads::Thread;

/// The most bytes of class files that go in a pack. However they are made, the pack then fits its room.
const MOST_FILE_BYTES: usize = 64 << 20;
/// A class that no run has loaded is left out after this many packs.
const MOST_IDLE_PACKS: u8 = 3;
/// A pack is worth making again once it lacks one class in this many.
const TOLERATED_SHARE: usize = 32;
/// Opening a pack costs as much as loading this many classes.
const TOLERATED_COUNT: usize = 8;

/// Which of the two packs.
#[derive(Clone, Copy)]
pub enum Shelf {
    /// The classes of the boot image.
    Boot,
    /// Those that the program has loaded in earlier runs.
    Program,
}

static PACKS: [OnceLock<Pack<'static>>; 2] = [const { OnceLock::new() }; 2];

/// A mapped class with this key.
pub fn find(key: ClassKey) -> Option<PackedClass<'static>> {
    PACKS.iter().rev().find_map(|pack| pack.get()?.find(key))
}

impl Shelf {
    fn pack(self) -> Option<&'static Pack<'static>> {
        PACKS[self as usize].get()
    }

    /// Checks and maps the pack that is stored from the position of `file` on, and moves past it.
    ///
    /// # Safety
    /// The VM exists and this shelf is empty. If the pack is undamaged, this very build stored it, and nobody writes
    /// to the file any more.
    pub unsafe fn map(self, file: &mut File) -> io::Result<()> {
        // It is checked by reading rather than through the map, so that it does not become resident.
        let (stored, room) = (Section::<1>::open(file)?.check(file)?, &PACK_ROOMS[self as usize]);
        let length = (stored.end - stored.start) as usize;
        if length == 0 || length > room.len() {
            return Err(damaged());
        }
        let (flags, descriptor) = (libc::MAP_PRIVATE | libc::MAP_FIXED, file.as_raw_fd());
        // SAFETY: nothing uses the room yet, and the mapping stays for good.
        let bytes = unsafe {
            let start = libc::mmap(room.start as _, length, libc::PROT_READ, flags, descriptor, stored.start as _);
            if start == libc::MAP_FAILED {
                return Err(io::Error::last_os_error());
            }
            std::slice::from_raw_parts(start.cast(), length)
        };
        PACKS[self as usize].get_or_init(|| Pack::new(bytes));
        Ok(())
    }
}

/// The loaded classes that belong in a new pack.
pub struct Selection(Vec<(&'static Class, ClassKey)>);

impl Selection {
    /// Those that have a key and are not on the boot shelf, as many as fit. They stay loaded until `thread` polls.
    pub fn of_loaded(_thread: &Thread) -> Self {
        let (mut chosen, mut room) = (Vec::new(), MOST_FILE_BYTES);
        for owner in globals().owners() {
            for class in owner.classes().collect::<Vec<_>>().into_iter().rev() {
                let (key, length) = match class.packed() {
                    Some(packed) if Shelf::Boot.pack().is_some_and(|boot| boot.holds(&packed)) => continue,
                    Some(packed) => (Some(packed.notes.key), packed.file_length),
                    None => (class.file.key.map(|key| *key.get()), class.file.bytes.len()),
                };
                if let Some(key) = key.filter(|_| length <= room) {
                    room -= length;
                    chosen.push((class, key));
                }
            }
        }
        Self(chosen)
    }

    /// The same, if that [is worth storing](Self::is_worth_storing). Most runs miss too few classes to need a list.
    pub fn if_worth_storing(thread: &Thread) -> Option<Self> {
        let mut missed = globals().owners().flat_map(|owner| owner.classes()).filter(|class| class.file.key.is_some());
        missed.nth(TOLERATED_COUNT).map(|_| Self::of_loaded(thread)).filter(Self::is_worth_storing)
    }

    /// Leaves out those that the boot shelf has got since they were loaded.
    pub fn leave_out_boot_classes(&mut self) {
        self.0.retain(|&(_, key)| Shelf::Boot.pack().is_none_or(|boot| boot.find(key).is_none()));
    }

    /// Whether enough of them came from no pack.
    pub fn is_worth_storing(&self) -> bool {
        let missed = self.0.iter().filter(|(class, _)| !class.file.is_packed).count();
        missed > TOLERATED_COUNT.max(self.0.len() / TOLERATED_SHARE)
    }

    /// Stores them as a pack, with the classes of the program's old one that another run may want. Takes no lock.
    pub fn store(&self, file: &mut File) -> io::Result<()> {
        let usages: Vec<Vec<u8>> =
            self.0.iter().map(|(class, _)| class.methods.iter().map(Method::usage).collect()).collect();
        let loaded = self.0.iter().zip(&usages).map(|(&(class, key), usage)| {
            (class.bytes(), Notes { key, usage, facts: class.verified_facts(), idle_packs: 0 })
        });
        let older = Shelf::Program.pack().into_iter().flat_map(Pack::classes);
        let (mut seen, mut room, mut classes) = (FxHashSet::default(), MOST_FILE_BYTES, Vec::new());
        let kept = older.filter(|packed| packed.notes.idle_packs < MOST_IDLE_PACKS).map(|packed| {
            (Cow::Owned(packed.to_bytes()), Notes { idle_packs: packed.notes.idle_packs + 1, ..packed.notes })
        });
        for (bytes, notes) in loaded.chain(kept) {
            if bytes.len() <= room && seen.insert(notes.key) {
                room -= bytes.len();
                classes.push((bytes, notes));
            }
        }
        let parse = |bytes| ClassFile::parse(bytes).expect("the class was parsed before");
        let pack = write_pack(&classes.iter().map(|(bytes, notes)| (parse(bytes), *notes)).collect::<Vec<_>>());
        Section::write(file, [&pack])
    }
}
