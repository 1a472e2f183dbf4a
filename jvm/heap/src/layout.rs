//! Addresses and offsets that generated code may rely on.
//!
//! ```text
//! 1 GB         2 GB                           31 GB                        32 GB
//! | cards | .. | old ->        <- large objects | survivor | eden | survivor | side tables
//! ```

pub(crate) const KB: usize = 1 << 10;
pub(crate) const MB: usize = 1 << 20;

/// The lowest heap address, where the old space begins.
pub const HEAP_START: usize = 0x8000_0000;
/// The end of what a 32-bit reference can name.
pub const HEAP_END: usize = 1 << (u32::BITS + REF_SHIFT);
/// Where the nursery begins, and the large-object space ends.
pub const YOUNG_START: usize = HEAP_END - 1024 * MB;
/// A reference is an address shifted right by this much.
pub const REF_SHIFT: u32 = 3;
/// Every object's address and size is a multiple of this.
pub const OBJECT_ALIGNMENT: usize = 1 << REF_SHIFT;
/// Objects of at least this size never move.
pub const LARGE_OBJECT_BYTES: usize = 256 * KB;

/// The card of an address is the byte at `CARD_TABLE + (address >> CARD_SHIFT)`.
pub const CARD_TABLE: usize = 0x4400_0000;
/// The logarithm of the bytes that one card covers.
pub const CARD_SHIFT: u32 = 9;
/// What a store of a reference writes to its slot's card.
pub const CARD_DIRTY: u8 = 1;

/// Offset of the class id: the 32-bit address of the object's shape.
pub const CLASS_OFFSET: usize = 0;
/// Offset of the 32-bit word of lock, age and hash bits.
pub const MARK_OFFSET: usize = 4;
/// The mark word's lock bits, which the collector preserves.
pub const LOCK_MASK: u32 = 0b11;
/// Position of the age in the mark word.
pub const AGE_SHIFT: u32 = 2;
/// The mark word's age bits. They start at zero, and only the collector changes them.
pub const AGE_MASK: u32 = 0b1111 << AGE_SHIFT;
/// Position of the identity hash in the mark word.
pub const HASH_SHIFT: u32 = 6;
/// Size of the header, and so the offset of an instance's first field.
pub const HEADER_BYTES: usize = 8;
/// Offset of an array's 32-bit length.
pub const LENGTH_OFFSET: usize = 8;
/// Offset of an array's first element. It is aligned for a long, as programs take it to be that view bytes as longs.
/// The padding before it is zero.
pub const ARRAY_BASE: usize = 16;

/// The bytes to allocate for an array.
#[inline]
pub const fn array_bytes(element_size: usize, length: usize) -> usize {
    (ARRAY_BASE + element_size * length).next_multiple_of(OBJECT_ALIGNMENT)
}
