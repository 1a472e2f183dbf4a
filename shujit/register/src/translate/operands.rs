//! The translator's model of the operand stack, with one entry per slot.

use jvm_classfile::Kind;
use jvm_runtime::Method;
use jvm_runtime::meta::Addr;
use rustc_hash::FxHashMap;

use super::draft::Draft;
use crate::code::{HandlerOf, Origin, Register, Source, Translation};
use crate::frame::Frame;
use crate::operation::Operation;

/// Only this many slots at the bottom of the stack can be put off, which keeps origins small.
const DEFERRABLE: usize = 16;

#[derive(Clone, Copy)]
struct Operand {
    source: Source,
    /// False only where it is known to be no reference.
    may_be_reference: bool,
}

pub(super) struct Translator {
    pub method: &'static Method,
    /// Of the bytecode at hand.
    pub bci: usize,
    pub drafts: Vec<Draft>,
    /// By bci, the position of a block's first instruction.
    blocks: FxHashMap<usize, usize>,
    block_start: usize,
    first_operand: Register,
    operands: Vec<Operand>,
    nothing_deferred: Addr<&'static [(Register, Source)]>,
}

impl Translator {
    pub fn new(method: &'static Method) -> Self {
        Self {
            method,
            bci: 0,
            drafts: Vec::new(),
            blocks: FxHashMap::default(),
            block_start: 0,
            first_operand: method.frame_limits().1 as Register,
            operands: Vec::new(),
            nothing_deferred: Addr::of(method.class().owner.keep(method.class().owner.copy(&[]))),
        }
    }

    /// Starts a block at the bytecode at hand, with `depth` operands in their slots.
    pub fn start_block(&mut self, depth: usize) {
        self.block_start = self.drafts.len();
        self.blocks.insert(self.bci, self.block_start);
        self.operands.clear();
        self.grow(depth);
    }

    pub fn block_at(&self, bci: usize) -> Option<usize> {
        self.blocks.get(&bci).copied()
    }

    /// The latest instruction, if nothing can jump past it to here.
    pub fn last_in_block(&mut self) -> Option<&mut Draft> {
        self.drafts[self.block_start..].last_mut()
    }

    /// One past the top operand's slot.
    pub fn top(&self) -> Register {
        self.slot(self.operands.len())
    }

    fn slot(&self, position: usize) -> Register {
        self.first_operand + position as Register
    }

    /// Pushes operands that are in their slots.
    pub fn grow(&mut self, count: usize) {
        for _ in 0..count {
            self.operands.push(Operand { source: Source::Register(self.top()), may_be_reference: true });
        }
    }

    pub fn push(&mut self, kind: Kind, source: Source) {
        if self.operands.len() < DEFERRABLE {
            self.operands.push(Operand { source, may_be_reference: kind == Kind::Ref });
            self.grow(kind.slots() - 1);
        } else {
            self.copy(self.top(), source);
            self.grow(kind.slots());
        }
    }

    pub fn pop(&mut self, count: usize) {
        self.operands.truncate(self.operands.len() - count);
    }

    /// `dup` or `dup2`. A copy names its original, which outlasts it on the stack.
    pub fn duplicate(&mut self, count: usize) {
        let first = self.operands.len() - count;
        if self.operands.len() + count <= DEFERRABLE {
            self.operands.extend_from_within(first..);
        } else {
            (0..count)
                .for_each(|offset| self.copy(self.top() + offset as Register, self.operands[first + offset].source));
            self.grow(count);
        }
    }

    /// The operand `depth` slots down; the top one is at 1.
    pub fn source(&self, depth: usize) -> Source {
        self.operands[self.operands.len() - depth].source
    }

    /// A register that holds the operand `depth` slots down.
    pub fn register(&mut self, depth: usize) -> Register {
        let position = self.operands.len() - depth;
        match self.operands[position].source {
            Source::Register(register) => register,
            Source::Constant(_) => self.flush(position),
        }
    }

    /// Puts an operand in its own slot.
    fn flush(&mut self, position: usize) -> Register {
        let slot = self.slot(position);
        self.copy(slot, self.operands[position].source);
        self.operands[position].source = Source::Register(slot);
        slot
    }

    fn flush_where(&mut self, spared: usize, is_due: impl Fn(Operand) -> bool) {
        for position in 0..DEFERRABLE.min(self.operands.len() - spared) {
            if is_due(self.operands[position]) {
                self.flush(position);
            }
        }
    }

    /// Returns the depth of the stack.
    pub fn flush_all(&mut self) -> usize {
        self.flush_under(0);
        self.operands.len()
    }

    /// Flushes all but the top `spared` slots.
    pub fn flush_under(&mut self, spared: usize) {
        self.flush_where(spared, |_| true);
    }

    /// While a callee runs, the collector takes the operands under its arguments to be in their slots.
    pub fn flush_references_under(&mut self, spared: usize) {
        self.flush_where(spared, |operand| operand.may_be_reference);
    }

    /// Comes before a write to `local`.
    pub fn flush_uses_of(&mut self, local: Register) {
        self.flush_where(0, |operand| operand.source == Source::Register(local));
    }

    pub fn store(&mut self, kind: Kind, local: Register) {
        let (count, slot) = (kind.slots(), self.top() - kind.slots() as Register);
        // The value may take the place of either half of an older one.
        self.flush_where(
            count,
            |operand| matches!(operand.source, Source::Register(used) if used.abs_diff(local) <= 1),
        );
        let source = self.source(count);
        let is_in_slot = source == Source::Register(slot);
        match self.last_in_block() {
            Some(last)
                if is_in_slot && last.result == slot && last.origin.is_some_and(|at| at.pushed == Some(slot)) =>
            {
                last.result = local
            }
            _ => self.copy(local, source),
        }
        self.pop(count);
    }

    pub fn copy(&mut self, result: Register, source: Source) {
        match source {
            Source::Register(left) if left == result => {}
            Source::Register(left) => self.produce(Draft { result, left, ..Draft::new(Operation::Move) }, 0, None),
            Source::Constant(immediate) => {
                self.produce(Draft { result, immediate, ..Draft::new(Operation::Constant) }, 0, None)
            }
        }
    }

    /// Emits an instruction that pops `popped` slots. If it pushes a value, that is its result.
    pub fn produce(&mut self, mut draft: Draft, popped: usize, pushed: Option<Kind>) {
        let sources = (self.first_operand..).zip(self.operands.iter().take(DEFERRABLE).map(|operand| operand.source));
        let deferred: Vec<(Register, Source)> =
            sources.filter(|&(slot, source)| source != Source::Register(slot)).collect();
        let owner = self.method.class().owner;
        let deferred =
            if deferred.is_empty() { self.nothing_deferred } else { Addr::of(owner.keep(owner.copy(&deferred))) };
        let top = self.top();
        self.pop(popped);
        let result = pushed.map(|_| self.top());
        draft.result = result.unwrap_or(draft.result);
        draft.origin = Some(Origin { bci: self.bci as u16, top, pushed: result, deferred });
        self.drafts.push(draft);
        self.grow(pushed.map_or(0, Kind::slots));
    }

    pub fn finish(self, handler_of: HandlerOf) -> &'static Translation {
        let owner = self.method.class().owner;
        let finish = |(position, draft): (usize, &Draft)| draft.finish(position, owner, |bci| self.blocks[&bci]);
        let instructions: Vec<_> = self.drafts.iter().enumerate().map(finish).collect();
        for (position, draft) in self.drafts.iter().enumerate().rev() {
            instructions[position].set_operation(draft.operation, instructions.get(position + 1), handler_of);
        }
        let reached = self
            .method
            .code()
            .handlers()
            .filter_map(|handler| Some((handler.target, self.block_at(handler.target.into())? as u32)));
        owner.keep(Translation {
            method: self.method,
            frame_bytes: Frame::bytes(self.method),
            instructions: owner.keep_all(instructions.into_iter()),
            origins: owner.keep_all(self.drafts.iter().map(|draft| draft.origin.expect("it was emitted"))),
            handlers: owner.copy(&reached.collect::<Vec<(u16, u32)>>()),
        })
    }
}
