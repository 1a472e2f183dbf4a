//! The parts of classes and methods that generated code reads. Addresses in them take 32 bits.

use std::mem::offset_of;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use jvm_heap::Shape;

/// How many superclasses a class lists by depth.
pub const DISPLAY_DEPTH: usize = 8;
/// What a class id is a multiple of.
pub const CLASS_ALIGNMENT: usize = 16;
/// Classes are aligned to 16, which leaves this bit of a class id to mark the twin of a hooked object.
pub const TWIN_BIT: u32 = 8;
/// The multiplier that hashes an interface method's address in a [`SelectionTable`].
pub const SELECTION_HASH: u32 = 0x3c6e_f35f;

/// Values of [`ClassHeader::sole_locker`] that are no thread's.
pub const NO_LOCKER_YET: u32 = u32::MAX;
/// See [`NO_LOCKER_YET`].
pub const MANY_LOCKERS: u32 = u32::MAX - 1;

/// The head of a class. A class id is its address. The virtual table follows the whole class.
#[repr(C)]
pub struct ClassHeader {
    /// What the collector knows.
    pub shape: Shape,
    /// The superclass at each depth, this class included; 0 past it.
    pub display: [u32; DISPLAY_DEPTH],
    /// Where subclasses list this class. [`DISPLAY_DEPTH`] for an interface, an array or a deeper class.
    pub depth: u32,
    /// The address of a zero-terminated list of the supertypes that are in no display.
    pub secondaries: u32,
    /// An array's component class, else 0.
    pub component: u32,
    /// The address of the [`SelectionTable`].
    pub selections: AtomicU32,
    /// The address of the slot that holds the `Class` object.
    pub mirror: u32,
    /// The [`ThreadContext::locker`](crate::ThreadContext::locker) of the only thread that has ever locked an
    /// instance, which so needs no atomic instruction for that; or [`NO_LOCKER_YET`], or [`MANY_LOCKERS`].
    pub sole_locker: AtomicU32,
    /// Whether `Object.<init>` must register instances for finalization.
    pub has_finalizer: bool,
}

impl ClassHeader {
    /// Offset of `display`.
    pub const DISPLAY: i32 = offset_of!(Self, display) as i32;
    /// Offset of `component`.
    pub const COMPONENT: i32 = offset_of!(Self, component) as i32;
    /// Offset of `mirror`.
    pub const MIRROR: i32 = offset_of!(Self, mirror) as i32;
    /// Offset of `has_finalizer`.
    pub const HAS_FINALIZER: i32 = offset_of!(Self, has_finalizer) as i32;
}

/// The interface calls that a class has answered, hashed with linear probing and never full.
///
/// Entries of 64 bits follow: the interface's method in the low half, the selected method in the high half.
#[repr(C, align(8))]
pub struct SelectionTable {
    /// The entries' size in bytes, less 8. The first probe is at `(method * SELECTION_HASH >> 16) & mask`.
    pub mask: u32,
    /// How many entries are in use.
    pub used: AtomicU32,
}

/// The head of a method.
#[repr(C)]
pub struct MethodHeader {
    /// The code that runs the method now.
    pub entry: AtomicUsize,
    /// Where, from the start of a receiver's class, the overriding method's address is; 0 if nothing overrides.
    pub table_offset: u32,
    /// How many values it takes, the receiver included.
    pub argument_count: u32,
    /// Its own code. `entry` is the same, unless that is the guard that looks for a hooked receiver first.
    pub own_entry: AtomicUsize,
}

impl MethodHeader {
    /// Offset of `table_offset`.
    pub const TABLE_OFFSET: i32 = offset_of!(Self, table_offset) as i32;
}
