//! The ways into a method and out of it.

use jvm_abi::ThreadContext;
use jvm_classfile::{BasicType, Kind};
use jvm_runtime::{Method, arithmetic};

use super::Translator;
use super::operand::Operand;
use crate::assembly::Assembly;
use crate::frame::Frame;
use crate::stitched::PROLOGUE;
use crate::table::{Op, Passing, Source, State, Width};

/// A frame up to this size fits in the room that threads keep below their stack limit.
const SMALL_FRAME_BYTES: usize = 4096;

impl Translator<'_> {
    /// The arguments are stored before anything can collect.
    pub(super) fn prologue(&mut self, is_leaf: bool) {
        self.note_position(PROLOGUE.into());
        self.add(Op::Enter);
        for (index, argument) in self.method.argument_types().iter().enumerate() {
            for _slot in 0..1 + usize::from(argument.is_wide()) {
                self.draft
                    .code
                    .add_with(Op::Parameter(Passing::of(index)), [ThreadContext::argument(index).into(), 0, 0]);
            }
        }
        let is_small = self.frame.max_bytes() <= SMALL_FRAME_BYTES;
        if !is_small {
            self.draft.code.add_with(Op::PollFor, [-(self.frame.max_bytes() as i64), 0, 0]);
        }
        if let bytes @ 1.. = Frame::bytes(self.frame.first_operand() - usize::from(self.method.argument_slots)) as i64 {
            self.draft.code.add_with(Op::Reserve(Width::of(bytes)), [bytes, 0, 0]);
        }
        if is_small && !is_leaf {
            self.add(Op::Poll);
        }
        self.count_call();
        if let Some(slot) = self.frame.lock {
            let mirror = Operand::root(self.method.class().mirror_slot());
            let lock = if self.method.is_static() { mirror } else { Operand::local(Kind::Ref, 0) };
            self.defer(lock);
            self.fuse(Op::MonitorEnter, 0);
            self.defer(lock);
            self.store(Kind::Ref, slot);
        }
    }

    pub(super) fn leave(&mut self, kind: Option<Kind>) {
        if let Some(slot) = self.frame.lock {
            self.note_position(self.bci);
            self.defer(Operand::local(Kind::Ref, slot));
            self.fuse(Op::MonitorExit, 0);
        }
        let result = self.method.result;
        let is_narrow = |bits: u64| arithmetic::narrow(result, bits) == bits;
        let needs_no_narrowing = self.waiting_constant().is_some_and(|constant| is_narrow((constant as u32).into()));
        match kind {
            None => self.apply(Op::Return(BasicType::Void, Source::Stack)),
            Some(Kind::Int) if needs_no_narrowing => self.fuse(|source| Op::Return(BasicType::Int, source), 0),
            Some(_) => self.fuse(|source| Op::Return(result, source), 0),
        }
        self.is_reachable = false;
    }
}

/// Assembles what `Compiler::loop_entry` promises: it copies the interpreter's frame, and jumps to `address`.
pub fn loop_entry(code: &mut Assembly, method: &Method, address: usize) {
    let frame = Frame::of(method);
    code.restart(State::EMPTY, 0);
    code.add(Op::Enter);
    code.add_with(Op::CopyLocals, [frame.local_count as i64, 0, 0]);
    if frame.lock.is_some() {
        code.add(Op::Parameter(Passing::Rdx));
    }
    code.add(Op::CopyOperands);
    code.add_with(Op::JumpAddress, [address as i64, 0, 0]);
}
