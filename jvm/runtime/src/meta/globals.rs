//! The root of all metadata, at the start of its region.

use std::io;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use jvm_abi::memory_map::{METADATA, reserve_round_others};
use jvm_classfile::BasicType;
use jvm_heap::Slot;

use super::address::Link;
use super::chunks::Chunks;
use super::class::Class;
use super::interned::InternTable;
use super::loader::Loader;
use super::method::Method;
use super::owner::Owner;
use super::rooms::{BOOT_PACK, MAX_OWNERS, OWNERS};
use super::table::Table;

/// Owner ids: all below `first_free` are taken, and none from `end` on.
struct OwnerIds {
    first_free: usize,
    end: usize,
}

/// What the VM keeps of the running program, beside the heap and the threads.
pub struct Globals {
    pub(crate) chunks: Mutex<Chunks>,
    owner_ids: Mutex<OwnerIds>,
    pub(crate) boot_loader: Link<Loader>,
    /// By `BasicType`, `void` included.
    pub(crate) primitives: [Link<Class>; BasicType::Void as usize + 1],
    pub(crate) interned: Mutex<InternTable>,
    /// The variants of `invokeBasic` and `linkTo*`.
    pub(crate) handle_intrinsics: Table<Method>,
    /// A selection table of one free entry, which every class starts with.
    pub(crate) no_selections: [u64; 2],
    pub(crate) modules_made: AtomicU32,
    /// Thrown when there is no room for a new `OutOfMemoryError`.
    pub(crate) out_of_memory: Slot,
    /// An array that gives way to the first `OutOfMemoryError` that has no room, so that it gets a stack trace.
    pub(crate) error_room: Slot,
    /// References that the collector has cleared and the library has yet to take.
    pub(crate) pending_references: Slot,
    /// The address of whatever the library keeps with a snapshot, or 0.
    pub library_state: AtomicU32,
    /// How many classes have been defined.
    pub classes_loaded: AtomicU32,
    /// How many of them were in a pack.
    pub classes_packed: AtomicU32,
    /// How many of them have been unloaded.
    pub classes_unloaded: AtomicU32,
}

/// The globals of the running VM.
#[inline(always)]
pub fn globals() -> &'static Globals {
    // SAFETY: nothing that could call this exists before `map_metadata` has run.
    unsafe { &*(METADATA.start as *const Globals) }
}

/// Maps the region, with the permanent owner and the boot loader in it.
pub(crate) fn map_metadata() -> io::Result<()> {
    if let Some(taken) = reserve_round_others(METADATA)? {
        if taken.start < METADATA.start + size_of::<Globals>() || taken.end > OWNERS {
            let remedy = "link the program with -pie";
            return Err(io::Error::other(format!(
                "the addresses {taken:#x?}, which the VM needs, are in use: {remedy}"
            )));
        }
        Chunks::keep_out_of(taken);
    }
    Chunks::ask_for_huge_pages();
    start_metadata();
    Ok(())
}

/// Makes the region as `map_metadata` left it.
///
/// # Safety
/// Nothing refers to any metadata.
pub(crate) unsafe fn reset_metadata() {
    // SAFETY: the caller's promise. The pages read as zero afterwards.
    unsafe { libc::madvise(METADATA.start as _, METADATA.len(), libc::MADV_DONTNEED) };
    start_metadata();
}

fn start_metadata() {
    let empty = Globals {
        chunks: Mutex::new(Chunks::starting_at(METADATA.start + size_of::<Globals>())),
        owner_ids: Mutex::new(OwnerIds { first_free: 0, end: 0 }),
        boot_loader: Link::empty(),
        primitives: [const { Link::empty() }; _],
        interned: Mutex::default(),
        handle_intrinsics: Table::default(),
        no_selections: [0; 2],
        modules_made: AtomicU32::new(0),
        out_of_memory: Slot::new(0),
        error_room: Slot::new(0),
        pending_references: Slot::new(0),
        library_state: AtomicU32::new(0),
        classes_loaded: AtomicU32::new(0),
        classes_packed: AtomicU32::new(0),
        classes_unloaded: AtomicU32::new(0),
    };
    // SAFETY: mapped just now.
    unsafe { (METADATA.start as *mut Globals).write(empty) };
    globals().boot_loader.set(Loader::boot_in(globals().new_owner()));
}

impl Globals {
    fn owner_links(&self) -> &'static [Link<Owner>] {
        // SAFETY: the table is part of the zeroed region, and `metadata_room` keeps chunks out of it.
        unsafe { std::slice::from_raw_parts(OWNERS as *const Link<Owner>, MAX_OWNERS) }
    }

    /// A new owner. The next full collection frees it unless an object holds its id.
    pub(crate) fn new_owner(&self) -> &'static Owner {
        let mut ids = self.owner_ids.lock().unwrap();
        let id = (ids.first_free..MAX_OWNERS).find(|&id| self.owner_links()[id].get().is_none());
        let id = id.expect("metadata runs out before owner ids do");
        *ids = OwnerIds { first_free: id + 1, end: ids.end.max(id + 1) };
        self.owner_links()[id].set_once(Owner::with_id(id as u32))
    }

    pub(crate) fn forget_owner(&self, owner: &Owner) {
        let mut ids = self.owner_ids.lock().unwrap();
        ids.first_free = ids.first_free.min(owner.id as usize);
        self.owner_links()[owner.id as usize].clear();
        self.classes_unloaded.fetch_add(owner.classes().filter(|class| class.is_instance()).count() as u32, Relaxed);
    }

    /// The owner with this id.
    pub fn owner(&self, id: u32) -> Option<&'static Owner> {
        self.owner_links()[id as usize].get()
    }

    /// The owner that is never unloaded.
    pub fn permanent(&self) -> &'static Owner {
        Loader::boot().owner
    }

    /// Every owner, the permanent one first.
    pub fn owners(&self) -> impl Iterator<Item = &'static Owner> + use<> {
        self.owner_links()[..self.owner_ids.lock().unwrap().end].iter().filter_map(Link::get)
    }

    /// What has ever been used of each of the [`METADATA_PARTS`](super::METADATA_PARTS).
    pub(crate) fn used_parts(&self) -> [Range<usize>; 2] {
        let owners_end = OWNERS + self.owner_ids.lock().unwrap().end * size_of::<Link<Owner>>();
        [METADATA.start..self.chunks.lock().unwrap().top(), OWNERS..owners_end]
    }

    /// The bytes of metadata in use.
    pub fn metadata_used(&self) -> usize {
        self.chunks.lock().unwrap().used()
    }

    /// The bytes that can serve chunks of any size.
    pub(crate) fn metadata_room(&self) -> usize {
        let chunks = self.chunks.lock().unwrap();
        BOOT_PACK.saturating_sub(chunks.top()) + chunks.reclaimed()
    }

    /// Turns what unloaded classes have left into [`Globals::metadata_room`].
    pub(crate) fn reclaim_metadata(&self) {
        self.chunks.lock().unwrap().join_free();
    }
}
