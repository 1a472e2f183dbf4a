//! Fusing: a load of a local or a constant waits, so that the instruction that uses it can take it directly.

use jvm_classfile::Kind;
use jvm_heap::Slot;
use jvm_runtime::meta::address_of;

use super::Translator;
use crate::frame::Frame;
use crate::table::{Op, Source, Width};

/// About this many loads can wait, which bounds a site's room.
pub const MAX_WAITING: usize = 8;

/// A value that has not been pushed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Operand {
    pub kind: Kind,
    source: Source,
    /// The offset, the constant or the address.
    value: i64,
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

impl Translator<'_> {
    /// Pushes `operand`, as late as possible.
    #[inline]
    pub(super) fn defer(&mut self, operand: Operand) {
        if self.draft.waiting.len() >= MAX_WAITING {
            self.settle();
        }
        if self.draft.waiting.is_empty() {
            self.waiting_since = self.bci;
        }
        self.draft.waiting.push(operand);
    }

    /// Pushes the loads that wait.
    #[inline]
    pub(super) fn settle(&mut self) {
        if !self.draft.waiting.is_empty() {
            self.push_waiting();
        }
    }

    fn push_waiting(&mut self) {
        for Operand { kind, source, value } in self.draft.waiting.drain(..) {
            self.draft.code.add_with(Op::Push(kind, source), [value, 0, 0]);
        }
    }

    /// Takes the top of the stack if it waits, and leaves the other loads waiting.
    #[inline]
    pub(super) fn take_top(&mut self) -> (Source, i64) {
        self.draft.waiting.pop().map_or((Source::Stack, 0), |top| (top.source, top.value))
    }

    /// Adds the snippet that `choose` gives for the source of the top operand, with one more argument.
    #[inline(always)]
    pub(super) fn fuse(&mut self, choose: impl FnOnce(Source) -> Op, argument: i64) {
        let (source, value) = self.take_top();
        self.settle();
        self.draft.code.add_with(choose(source), [value, argument, 0]);
    }

    /// Adds a snippet that has all its operands on the stack.
    #[inline(always)]
    pub(super) fn apply(&mut self, op: Op) {
        self.settle();
        self.add(op);
    }

    /// The top of the stack, if it is a constant that waits.
    pub(super) fn waiting_constant(&self) -> Option<i64> {
        let is_constant = |top: &&Operand| matches!(top.source, Source::Small | Source::Constant | Source::Wide);
        self.draft.waiting.last().filter(is_constant).map(|top| top.value)
    }

    /// Whether the operand under the top `depth` waits, and is `this`.
    pub(super) fn is_receiver(&self, depth: usize) -> bool {
        self.keeps_receiver && self.draft.waiting.iter().rev().nth(depth) == Some(&Operand::local(Kind::Ref, 0))
    }
}
