//! Fusing: a load of a local or a constant waits, so that the instruction that uses it can take it directly.

use jvm_classfile::Kind;

use super::Translator;
use super::operand::Operand;
use crate::frame::Frame;
use crate::table::{Op, Source, Width};

/// About this many loads can wait, which bounds a site's room.
pub const MAX_WAITING: usize = 8;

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

    /// Pops the top of the stack into a slot of the frame.
    pub(super) fn store(&mut self, kind: Kind, slot: usize) {
        let offset = Frame::offset(slot) as i64;
        self.fuse(|source| Op::Store(kind, source, Width::of(offset)), offset);
    }

    /// Where the current instruction starts, with the loads that wait for it.
    pub(super) fn first_fused_bci(&self) -> u16 {
        (if self.draft.waiting.is_empty() { self.bci } else { self.waiting_since }) as u16
    }

    /// The top of the stack, if it is a constant that waits.
    pub(super) fn waiting_constant(&self) -> Option<i64> {
        self.draft.waiting.last().filter(|top| top.source.is_constant()).map(|top| top.value)
    }

    /// Whether the operand under the top `depth` waits, and is `this`.
    pub(super) fn is_receiver(&self, depth: usize) -> bool {
        self.keeps_receiver && self.draft.waiting.iter().rev().nth(depth) == Some(&Operand::local(Kind::Ref, 0))
    }
}
