//! Which snippets, or which of the other files, each instruction gets.

use jvm_classfile::{BasicType, BinaryOp, Instruction, Kind};
use jvm_runtime::{Class, Primitive};
use shujit_x64::float_remainder;

use super::operand::Operand;
use super::{CacheFull, Translator};
use crate::frame::Frame;
use crate::table::{Op, Width};

impl Translator<'_> {
    #[inline(always)]
    pub(super) fn translate(&mut self, instruction: Instruction<'static>) -> Result<(), CacheFull> {
        use Instruction::*;
        match instruction {
            Nop => {}
            PushNull => self.defer(Operand::constant(Kind::Ref, 0)),
            PushInt(value) => self.defer(Operand::constant(Kind::Int, value.to_slot())),
            PushLong(value) => self.defer(Operand::constant(Kind::Long, value.to_slot())),
            PushFloat(value) => self.defer(Operand::constant(Kind::Float, value.to_slot())),
            PushDouble(value) => self.defer(Operand::constant(Kind::Double, value.to_slot())),
            Load(kind, slot) => self.defer(Operand::local(kind, slot.into())),
            Store(kind, slot) => self.store(kind, slot.into()),
            Increment(slot, amount) => self.increment(slot.into(), amount.into()),
            Shuffle(shuffle) => self.shuffle(shuffle),
            Binary(kind, operator) => self.binary(kind, operator),
            Negate(kind) => self.apply(Op::Negate(kind)),
            Convert(from, to) => self.apply(Op::Convert(from, to)),
            Compare(kind, if_nan) => self.compare(kind, if_nan),
            If(condition, target) => self.branch_if(condition, target),
            Goto(target) => self.goto(target),
            Switch(switch) => self.switch(switch)?,
            Return(kind) => self.leave(kind),
            Jsr(_) | Ret(_) => unreachable!("linking inlines subroutines"),
            _ => {
                self.note_position(self.bci);
                self.translate_fallible(instruction)?;
            }
        }
        Ok(())
    }

    /// The instructions that can trap or call out.
    pub(super) fn translate_fallible(&mut self, instruction: Instruction<'static>) -> Result<(), CacheFull> {
        use Instruction::*;
        match instruction {
            ArrayLoad(element) => self.fuse(|source| Op::ArrayLoad(element, source), 0),
            ArrayStore(element) => self.array_store(element),
            ArrayLength => self.assuming_plain(|translator| translator.fuse(Op::ArrayLength, 0)),
            NewArray(element) => {
                self.fuse(|source| Op::NewArray(element, source), Class::primitive_array(element).id().into())
            }
            MonitorEnter => self.fuse(Op::MonitorEnter, 0),
            MonitorExit => self.fuse(Op::MonitorExit, 0),
            Throw => {
                self.fuse(Op::Throw, 0);
                self.is_reachable = false;
            }
            CheckCast(_) | InstanceOf(_) => self.test_class(instruction)?,
            _ => self.link(instruction)?,
        }
        Ok(())
    }

    fn increment(&mut self, slot: usize, amount: i64) {
        let offset = Frame::offset(slot) as i64;
        self.settle();
        self.draft.code.add_with(Op::Increment(Width::of(offset), Width::of(amount)), [offset, amount, 0]);
    }

    fn binary(&mut self, kind: Kind, operator: BinaryOp) {
        if matches!((kind, operator), (Kind::Int | Kind::Long, BinaryOp::Div | BinaryOp::Rem)) {
            self.note_position(self.bci);
            if matches!(self.waiting_constant(), Some(0 | -1)) {
                self.settle();
            }
        }
        self.fuse(|source| Op::Binary(kind, operator, source), float_remainder as *const () as i64);
    }

    /// `bastore` serves boolean arrays too, which keep only the lowest bit (JVMS 6.5).
    fn array_store(&mut self, element: BasicType) {
        let may_mask = element == BasicType::Byte && !matches!(self.waiting_constant(), Some(0 | 1));
        let element = if may_mask { BasicType::Boolean } else { element };
        self.fuse(|source| Op::ArrayStore(element, source), Class::primitive_array(BasicType::Boolean).id().into());
    }
}
