//! Comparisons, and what uses them: guards, branches and selections.

use std::mem::offset_of;

use jvm_abi::{ClassHeader, DISPLAY_DEPTH, Stub};
use jvm_classfile::{BinaryOp, Kind};

use super::Lowering;
use super::floating::comparer;
use crate::backend::assembler::{Address, Label, Rm};
use crate::backend::lir::{Reg, Step};
use crate::backend::opcodes::*;
use crate::ir::{Cond, Op, Reason, Value};

const CLASS_ID_BYTES: i32 = size_of::<u32>() as i32;

/// What the flags say after a comparison.
#[derive(Clone, Copy)]
struct Outcome {
    flag: Flag,
    /// For floating-point equality, the answer when the parity flag tells of NaN.
    if_unordered: Option<bool>,
}

impl Outcome {
    fn negated(self) -> Self {
        Self { flag: self.flag.negated(), if_unordered: self.if_unordered.map(|answer| !answer) }
    }
}

fn flag_for(cond: Cond) -> Flag {
    match cond {
        Cond::Eq => Flag::EQUAL,
        Cond::Ne => Flag::NOT_EQUAL,
        Cond::Lt => Flag::LESS,
        Cond::Ge => Flag::GREATER_EQUAL,
        Cond::Gt => Flag::GREATER,
        Cond::Le => Flag::LESS_EQUAL,
        Cond::Below => Flag::BELOW,
        Cond::AboveEq => Flag::ABOVE_EQUAL,
        Cond::Above => Flag::ABOVE,
        Cond::BelowEq => Flag::BELOW_EQUAL,
    }
}

impl Lowering<'_> {
    /// Compares a node's first two inputs.
    fn compare(&mut self, node: Value, cond: Cond) -> Outcome {
        let [left, right] = self.graph.operands(node);
        if matches!(self.graph[left].kind, Kind::Int | Kind::Long | Kind::Ref) {
            return Outcome { flag: self.compare_integers(cond, left, right), if_unordered: None };
        }
        // NaN sets the flags as "below" and "equal" do.
        let is_backwards = matches!(cond, Cond::Lt | Cond::Le | Cond::Above | Cond::AboveEq);
        let (cond, left, right) = if is_backwards { (cond.swapped(), right, left) } else { (cond, left, right) };
        let (first, second) = (self.read(left), self.read_any(right));
        self.op(comparer(self.is_wide(left)), first, second);
        let if_unordered = matches!(cond, Cond::Eq | Cond::Ne).then_some(cond == Cond::Ne);
        Outcome { flag: flag_for(if cond.is_unsigned() { cond } else { cond.twin() }), if_unordered }
    }

    fn compare_integers(&mut self, cond: Cond, left: Value, right: Value) -> Flag {
        let (is_wide, is_deferred, number) = (self.is_wide(left), self.deferred == Some(left), self.immediate(right));
        let is_zero_test = is_deferred && number == Some(0) && matches!(cond, Cond::Eq | Cond::Ne);
        match (self.graph[left].op, number) {
            (Op::IsSubtype, _) if is_zero_test => {
                self.deferred = None;
                self.test_subtype(left);
                return flag_for(cond).negated();
            }
            (Op::Binary(BinaryOp::And), _) if is_zero_test => {
                self.deferred = None;
                let [bits, mask] = self.graph.operands(left);
                let (register, number) = (self.read(bits), self.immediate(mask));
                match number {
                    Some(mask) => {
                        self.with_number(TEST_IMMEDIATE.wide(is_wide), Rm::Register(register), Immediate::Int(mask))
                    }
                    None => {
                        let mask = self.read_any(mask);
                        self.op(TEST.wide(is_wide), register, mask);
                    }
                }
            }
            (Op::Load(access), _) if is_zero_test && access.stored.size() == 1 => {
                let byte = self.take_deferred_bytes(left, 1).expect("the load is deferred");
                self.with_number(COMPARE_IMMEDIATE_8, byte, Immediate::Byte(0));
            }
            (_, Some(0)) if !is_deferred && !cond.is_unsigned() => {
                let register = self.read(left);
                self.op(TEST.wide(is_wide), register, Rm::Register(register));
            }
            (op, Some(number)) => {
                let own = if op.is_constant() { Rm::Register(self.read(left)) } else { self.read_any(left) };
                self.alu_with(Alu::Cmp, is_wide, own, number);
            }
            _ => {
                let (first, second) = if is_deferred { (right, left) } else { (left, right) };
                let (first, second) = (self.read(first), self.read_any(second));
                self.op(Alu::Cmp.opcode().wide(is_wide), first, second);
                return flag_for(if is_deferred { cond.swapped() } else { cond });
            }
        }
        flag_for(cond)
    }

    /// Sets the zero flag if the answer of an [`Op::IsSubtype`] is yes.
    fn test_subtype(&mut self, node: Value) {
        let [own, supertype] = self.graph.operands(node);
        let own = self.read(own);
        let scratch = Rm::Register(SCRATCH.into());
        match self.graph[supertype].op {
            Op::Class(wanted) if (wanted.header.depth as usize) < DISPLAY_DEPTH => {
                let listed = Address::at(own, ClassHeader::DISPLAY + CLASS_ID_BYTES * wanted.header.depth as i32);
                self.alu_with(Alu::Cmp, false, Rm::Memory(listed), wanted.id() as i32);
            }
            Op::Class(wanted) if !wanted.is_array() => {
                let (again, done, entry) =
                    (self.new_label(), self.new_label(), Rm::Memory(Address::at(SCRATCH, -CLASS_ID_BYTES)));
                self.op(LOAD, SCRATCH, Rm::Memory(Address::at(own, offset_of!(ClassHeader, secondaries) as i32)));
                self.step(Step::Bind(again));
                self.alu_with(Alu::Add, false, scratch, CLASS_ID_BYTES);
                self.alu_with(Alu::Cmp, false, entry, wanted.id() as i32);
                self.step(Step::Jump(Some(Flag::EQUAL), done));
                // The list ends with 0, which leaves "below" and so not "equal".
                self.alu_with(Alu::Cmp, false, entry, 1);
                self.step(Step::Jump(Some(Flag::ABOVE), again));
                self.step(Step::Bind(done));
            }
            _ => {
                let supertype = self.read(supertype);
                self.copy(SCRATCH, supertype);
                self.copy(R10, own);
                self.clobber(R10);
                self.step(Step::Call(Stub::IsSubtype.address()));
            }
        }
    }

    fn jump_if(&mut self, outcome: Outcome, target: Label) {
        let past = outcome.if_unordered.map(|holds| {
            let past = self.new_label();
            self.step(Step::Jump(Some(Flag::PARITY), if holds { target } else { past }));
            past
        });
        self.step(Step::Jump(Some(outcome.flag), target));
        past.inspect(|&past| self.step(Step::Bind(past)));
    }

    pub(super) fn lower_guard(&mut self, guard: Value, cond: Cond, reason: Reason) {
        let (outcome, failed) = (self.compare(guard, cond), self.new_label());
        self.jump_if(outcome.negated(), failed);
        self.out_of_line(failed, |this| this.exit(guard, reason));
    }

    pub(super) fn lower_branch(&mut self, branch: Value, cond: Cond, targets: [Label; 2]) {
        let outcome = self.compare(branch, cond);
        outcome.if_unordered.inspect(|&holds| self.step(Step::Jump(Some(Flag::PARITY), targets[usize::from(!holds)])));
        self.step(Step::Branch(outcome.flag, targets));
    }

    fn set_from(&mut self, value: Value, flag: Flag) {
        let to = self.write(value);
        self.unary(SET.when(flag), Rm::Register(SCRATCH.into()));
        self.op(MOVZX_8, to, Rm::Register(SCRATCH.into()));
    }

    pub(super) fn lower_subtype(&mut self, value: Value) {
        self.test_subtype(value);
        self.set_from(value, Flag::EQUAL);
    }

    pub(super) fn lower_select(&mut self, value: Value, cond: Cond) {
        let [_, _, if_true, if_false] = self.graph.operands(value);
        let outcome = self.compare(value, cond);
        match (self.number(if_true), self.number(if_false), outcome.if_unordered) {
            (Some(1), Some(0), None) => self.set_from(value, outcome.flag),
            (Some(0), Some(1), None) => self.set_from(value, outcome.flag.negated()),
            _ => {
                // The move that NaN causes must be towards the value that the flag's own move brings.
                let is_backwards = outcome.if_unordered == Some(false);
                let (outcome, moved, kept) =
                    if is_backwards { (outcome.negated(), if_false, if_true) } else { (outcome, if_true, if_false) };
                let (from, to) = (Rm::Register(self.read_late(moved)), self.update(value, kept));
                for flag in [outcome.flag].into_iter().chain(outcome.if_unordered.map(|_| Flag::PARITY)) {
                    self.op(CMOV.when(flag).wide(self.is_wide(value)), to, from);
                }
            }
        }
    }

    pub(super) fn lower_compare(&mut self, value: Value, if_nan: i8) {
        let [left, right] = self.graph.operands(value);
        let is_long = self.graph[left].kind == Kind::Long;
        let (first, second, to) = (self.read(left), self.read_any(right), self.write(value));
        self.op(if is_long { Alu::Cmp.opcode().wide(true) } else { comparer(self.is_wide(left)) }, first, second);
        self.set_three_way(to, if is_long { Flag::LESS } else { Flag::BELOW }, (!is_long).then_some(if_nan));
    }

    fn set_three_way(&mut self, to: Reg, less: Flag, if_nan: Option<i8>) {
        self.unary(SET.when(Flag::NOT_EQUAL), Rm::Register(SCRATCH.into()));
        self.op(MOVZX_8, to, Rm::Register(SCRATCH.into()));
        for (flag, answer) in [(less, -1)].into_iter().chain(if_nan.map(|answer| (Flag::PARITY, answer))) {
            self.step(Step::Constant(SCRATCH.into(), u64::from(i32::from(answer) as u32)));
            self.op(CMOV.when(flag), to, Rm::Register(SCRATCH.into()));
        }
    }
}
