//! A load of a local or a constant, while it waits.

use jvm_classfile::Kind;
use jvm_heap::Slot;
use jvm_runtime::meta::address_of;

use crate::frame::Frame;
use crate::table::{Source, Width};

/// A value that has not been pushed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Operand {
    pub kind: Kind,
    pub source: Source,
    /// The offset, the constant or the address.
    pub value: i64,
}

impl Operand {
    #[inline]
    pub fn local(kind: Kind, slot: usize) -> Self {
        let value = Frame::offset(slot) as i64;
        Self { kind, source: if Width::of(value) == Width::Byte { Source::NearLocal } else { Source::FarLocal }, value }
    }

    #[inline]
    pub fn constant(kind: Kind, bits: u64) -> Self {
        let value = if kind.is_wide() { bits as i64 } else { (bits as i32).into() };
        let source = match Width::of(value) {
            Width::Byte => Source::Small,
            Width::Word if i32::try_from(value).is_ok() => Source::Constant,
            Width::Word => Source::Wide,
        };
        Self { kind, source, value }
    }

    /// The reference in a root that never changes its object.
    pub fn root(slot: &Slot) -> Self {
        Self::root_at(address_of(slot))
    }

    pub fn root_at(address: u32) -> Self {
        Self { kind: Kind::Ref, source: Source::Root, value: address.into() }
    }

    /// The operand of this kind that takes the most code.
    pub fn largest(kind: Kind) -> Self {
        if kind == Kind::Ref { Self::root_at(0) } else { Self::constant(kind, i64::MAX as u64) }
    }
}
