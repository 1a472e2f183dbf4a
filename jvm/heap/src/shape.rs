//! What the collector knows of a class.

use crate::layout::{ARRAY_BASE, HEADER_BYTES, OBJECT_ALIGNMENT};

/// A small, dense number for something that is unloaded as a whole: a class loader or a hidden class.
pub type OwnerId = u32;

/// The owner of shapes that are never unloaded.
pub const PERMANENT_OWNER: OwnerId = 0;

/// How an object is sized and traced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum ShapeKind {
    /// An object with nothing special about it.
    Instance,
    /// An array that holds no references.
    PrimitiveArray,
    /// An array of references.
    ReferenceArray,
    /// A `SoftReference`.
    Soft,
    /// A `WeakReference`.
    Weak,
    /// A `FinalReference`.
    Final,
    /// A `PhantomReference`.
    Phantom,
    /// An object that keeps an owner alive: a class loader or a `Class`.
    OwnerHolder,
}

impl ShapeKind {
    /// Whether objects of this kind have a length.
    #[inline]
    pub const fn is_array(self) -> bool {
        matches!(self, Self::PrimitiveArray | Self::ReferenceArray)
    }

    /// Whether objects of this kind have a referent.
    #[inline]
    pub const fn is_reference(self) -> bool {
        matches!(self, Self::Soft | Self::Weak | Self::Final | Self::Phantom)
    }
}

/// The layout of a class's objects. It must lie below 2 GB, because its address is their class id.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Shape {
    /// The bytes of an instance, or the offset of an array's first element.
    pub size: u32,
    /// How the objects are sized and traced.
    pub kind: ShapeKind,
    /// The logarithm of an array's element size.
    pub element_shift: u8,
    /// The owner that each such object keeps alive.
    pub owner: OwnerId,
    /// Offset of a `Reference`'s referent, or of an owner holder's owner id.
    pub special_offset: u32,
    /// Offsets of the strong reference fields; a `Reference`'s `next` and `discovered` are among them.
    pub references: &'static [u32],
}

impl Shape {
    /// The shape of instances of `size` bytes, header included.
    pub const fn instance(
        size: u32,
        references: &'static [u32],
        kind: ShapeKind,
        special_offset: u32,
        owner: OwnerId,
    ) -> Self {
        assert!(size as usize >= HEADER_BYTES && !kind.is_array());
        let size = size.next_multiple_of(OBJECT_ALIGNMENT as u32);
        Self { size, kind, element_shift: 0, owner, special_offset, references }
    }

    /// The shape of arrays whose elements take 1, 2, 4 or 8 bytes.
    pub const fn array(element_size: usize, holds_references: bool, owner: OwnerId) -> Self {
        Self {
            size: ARRAY_BASE as u32,
            kind: if holds_references { ShapeKind::ReferenceArray } else { ShapeKind::PrimitiveArray },
            element_shift: element_size.ilog2() as u8,
            owner,
            special_offset: 0,
            references: &[],
        }
    }

    /// The bytes of an array of this shape.
    #[inline]
    pub const fn array_bytes(&self, length: usize) -> usize {
        (self.size as usize + (length << self.element_shift) + OBJECT_ALIGNMENT - 1) & !(OBJECT_ALIGNMENT - 1)
    }
}
