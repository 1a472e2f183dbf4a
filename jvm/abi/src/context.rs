//! The part of a thread that generated code reads through `r15`.

use std::cell::Cell;
use std::mem::offset_of;
use std::ptr;
use std::sync::atomic::{AtomicU16, AtomicUsize};

use jvm_heap::{Slot, Tlab};

use crate::frames::Anchor;
use crate::memory_map::WAKE_COUNTS;

/// How many arguments travel in registers.
pub const REGISTER_ARGUMENTS: usize = 6;
/// A method takes at most 255 (JVMS 4.3.3), and a linked call site adds an appendix.
pub const MAX_ARGUMENTS: usize = 256;

/// Mark-word bit: a thread holds the object's monitor. While it is set, no other thread changes the word's low
/// byte, so the holder clears it with a plain store.
pub const LOCKED: u32 = 1;

/// How many monitors have a thread to wake when they are released, among those whose mark words have these two
/// middle bytes, which are part of the hash.
#[inline]
pub fn wake_count(mark: u32) -> &'static AtomicU16 {
    // SAFETY: the table has an entry for each such number, and stays mapped once the stubs are installed.
    unsafe { &*(WAKE_COUNTS.start as *const AtomicU16).add(usize::from((mark >> u8::BITS) as u16)) }
}

/// One acquisition of a monitor, on its thread's lock stack.
#[repr(C)]
#[derive(Default)]
pub struct LockEntry {
    /// The locked object.
    pub object: Slot,
    /// The low half of the locking frame's address, with [`LockEntry::RECURSIVE`] in its spare bit.
    pub frame: Cell<u32>,
}

impl LockEntry {
    /// Set when an entry further down holds the same monitor.
    pub const RECURSIVE: u32 = 1;

    /// The low half of the locking frame's address.
    pub fn frame_bits(&self) -> u32 {
        self.frame.get() & !Self::RECURSIVE
    }

    /// Whether an entry further down holds the same monitor.
    pub fn is_recursive(&self) -> bool {
        self.frame.get() & Self::RECURSIVE != 0
    }

    /// The top and the end of a lock stack that has no room yet.
    pub fn no_room() -> *const LockEntry {
        static EMPTY_ENTRY: u64 = 0;
        ptr::from_ref(&EMPTY_ENTRY).wrapping_add(1).cast()
    }
}

/// The head of every thread.
#[repr(C)]
pub struct ThreadContext {
    /// Prologues and loops call out when `rsp` is below this. `usize::MAX` asks for a safepoint.
    pub stack_limit: AtomicUsize,
    /// The allocation buffer, already zeroed.
    pub tlab: Tlab,
    /// The newest crossing from Java into Rust.
    pub anchor: Cell<*const Anchor>,
    /// One past the newest lock entry. An empty entry lies below the oldest.
    pub lock_top: Cell<*const LockEntry>,
    /// The end of the lock stack's room.
    pub lock_end: Cell<*const LockEntry>,
    /// What `Thread.currentThread()` returns.
    pub java_thread: Slot,
    /// A number that no other thread has had; 0 for one that is never a class's sole locker.
    pub locker: Cell<u32>,
    /// Whether a hook decides what `new` gives. The allocation buffer then stays empty.
    pub has_creation_hook: Cell<bool>,
    /// The address of the link above which its frames are still in a copy, or 0; see `barrier.rs`.
    pub(crate) barrier: Cell<usize>,
    /// Arguments in flight. They are no roots: nothing may collect between caller and callee.
    pub arguments: [Cell<u64>; MAX_ARGUMENTS],
}

impl ThreadContext {
    /// Offset of `stack_limit`.
    pub const STACK_LIMIT: i32 = offset_of!(Self, stack_limit) as i32;
    /// Offset of the allocation buffer's next free byte.
    pub const TLAB_TOP: i32 = offset_of!(Self, tlab.top) as i32;
    /// Offset of the allocation buffer's end.
    pub const TLAB_END: i32 = offset_of!(Self, tlab.end) as i32;
    /// Offset of `java_thread`.
    pub const JAVA_THREAD: i32 = offset_of!(Self, java_thread) as i32;
    /// Offset of `has_creation_hook`.
    pub const HAS_CREATION_HOOK: i32 = offset_of!(Self, has_creation_hook) as i32;

    /// The offset of argument `index`.
    pub const fn argument(index: usize) -> i32 {
        (offset_of!(Self, arguments) + 8 * index) as i32
    }
}

impl Default for ThreadContext {
    fn default() -> Self {
        Self {
            stack_limit: AtomicUsize::new(0),
            tlab: Tlab::default(),
            anchor: Cell::new(ptr::null()),
            lock_top: Cell::new(LockEntry::no_room()),
            lock_end: Cell::new(LockEntry::no_room()),
            java_thread: Slot::new(0),
            locker: Cell::new(0),
            has_creation_hook: Cell::new(false),
            barrier: Cell::new(0),
            arguments: [const { Cell::new(0) }; MAX_ARGUMENTS],
        }
    }
}
