//! Arithmetic on ints and longs. An int's upper half is always zero.

use jvm_classfile::{BasicType, BinaryOp, Kind};

use super::Lowering;
use crate::backend::assembler::{Address, Rm};
use crate::backend::lir::Step;
use crate::backend::opcodes::*;
use crate::ir::{Math, Op, Reason, Value};

impl Lowering<'_> {
    /// Of two operands that commute, puts second the one that is better in memory.
    pub(super) fn arrange(&self, [left, right]: [Value; 2]) -> [Value; 2] {
        let is_in_memory = self.deferred == Some(left) || self.graph[left].op.is_constant();
        // The result takes the first one's register, which is free if this is its last use.
        let outlives = |value: Value| self.use_counts[value.index()] > 1 && self.graph[value].op != Op::Phi;
        let is_backwards = is_in_memory || (outlives(left) && !outlives(right) && self.deferred != Some(right));
        if is_backwards && !self.graph[right].op.is_constant() { [right, left] } else { [left, right] }
    }

    pub(super) fn lower_binary(&mut self, value: Value, op: BinaryOp) {
        let (operands, is_wide) = (self.graph.operands(value), self.is_wide(value));
        let is_commutative = matches!(op, BinaryOp::Add | BinaryOp::Mul | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor);
        let [left, right] = if is_commutative { self.arrange(operands) } else { operands };
        let alu = match (op, self.immediate(right)) {
            (BinaryOp::Shl | BinaryOp::Shr | BinaryOp::Ushr, _) => return self.lower_shift(value, op),
            (BinaryOp::Div | BinaryOp::Rem, _) => return self.lower_division(value, op),
            (BinaryOp::Mul, Some(factor)) => return self.multiply_by(value, left, factor),
            (BinaryOp::Mul, None) => {
                let (to, from) = (self.update(value, left), self.read_any(right));
                return self.op(IMUL.wide(is_wide), to, from);
            }
            (BinaryOp::Add, number)
                if self.deferred.is_none() && (number.is_some() || self.number(right).is_none()) =>
            {
                let sum = Address {
                    index: number.is_none().then(|| self.read(right)),
                    ..Address::at(self.read(left), number.unwrap_or(0))
                };
                let to = self.write(value);
                return self.op(LEA.wide(is_wide), to, Rm::Memory(sum));
            }
            (BinaryOp::And, Some(0xff)) => return self.extend(value, MOVZX_8, left, 1),
            (BinaryOp::And, Some(0xffff)) => return self.extend(value, MOVZX_16, left, 2),
            (BinaryOp::And, None) if self.number(right) == Some(u32::MAX.into()) => {
                return self.extend(value, LOAD, left, 4);
            }
            (BinaryOp::Add, _) => Alu::Add,
            (BinaryOp::Sub, _) => Alu::Sub,
            (BinaryOp::And, _) => Alu::And,
            (BinaryOp::Or, _) => Alu::Or,
            (BinaryOp::Xor, _) => Alu::Xor,
        };
        let to = self.update(value, left);
        match self.immediate(right) {
            Some(number) => self.alu_with(alu, is_wide, Rm::Register(to), number),
            None => {
                let from = self.read_any(right);
                self.op(alu.opcode().wide(is_wide), to, from);
            }
        }
    }

    pub(super) fn lower_exact(&mut self, value: Value, op: BinaryOp) {
        let ([left, right], overflowed) = (self.graph.operands(value), self.new_label());
        let (left, right, to) = (self.read_any(left), self.read_any(right), self.write_early(value));
        let opcode = match op {
            BinaryOp::Add => Alu::Add.opcode(),
            BinaryOp::Sub => Alu::Sub.opcode(),
            _ => IMUL,
        };
        self.op(LOAD.wide(self.is_wide(value)), to, left);
        self.op(opcode.wide(self.is_wide(value)), to, right);
        self.step(Step::Jump(Some(Flag::OVERFLOW), overflowed));
        self.out_of_line(overflowed, |this| this.exit(value, Reason::Intrinsic));
    }

    /// An instruction that reads the low `bytes` of its input.
    fn extend(&mut self, value: Value, opcode: Opcode, input: Value, bytes: usize) {
        let from = self.take_deferred_bytes(input, bytes).unwrap_or_else(|| self.read_any(input));
        let to = self.write(value);
        self.op(opcode, to, from);
    }

    fn multiply_by(&mut self, value: Value, input: Value, factor: i32) {
        let is_wide = self.is_wide(value);
        if matches!(factor, 3 | 5 | 9) {
            let (from, to) = (self.read(input), self.write(value));
            let product = Address { index: Some(from), shift: factor.ilog2() as u8, ..Address::at(from, 0) };
            self.op(LEA.wide(is_wide), to, Rm::Memory(product));
        } else if factor > 0 && (factor as u32 + 1).is_power_of_two() {
            // A cycle quicker than multiplying, which counts in a hash's chain.
            let (from, to) = (self.read(input), self.write_early(value));
            self.copy(to, from);
            self.shift_by(SHL_IMMEDIATE.wide(is_wide), to, factor.trailing_ones());
            self.op(Alu::Sub.opcode().wide(is_wide), to, Rm::Register(from));
        } else {
            let (from, to) = (self.read_any(input), self.write(value));
            self.instruction(IMUL_IMMEDIATE.wide(is_wide), to, 0, from, Immediate::Int(factor));
        }
    }

    fn lower_shift(&mut self, value: Value, op: BinaryOp) {
        let ([input, count], is_wide) = (self.graph.operands(value), self.is_wide(value));
        let (by_number, by_register) = match op {
            BinaryOp::Shl => (SHL_IMMEDIATE, SHLX),
            BinaryOp::Shr => (SAR_IMMEDIATE, SARX),
            _ => (SHR_IMMEDIATE, SHRX),
        };
        if let Some(count) = self.immediate(count) {
            let to = self.update(value, input);
            return self.shift_by(by_number.wide(is_wide), to, count as u32);
        }
        let (count, from, to) = (self.read(count), self.read_any(input), self.write(value));
        self.vex(by_register.wide(is_wide), to, count, from);
    }

    fn lower_division(&mut self, value: Value, op: BinaryOp) {
        let ([dividend, divisor], is_wide) = (self.graph.operands(value), self.is_wide(value));
        if let Some(power) =
            self.immediate(divisor).filter(|&number| op == BinaryOp::Rem && number > 0 && number.count_ones() == 1)
        {
            let to = self.update(value, dividend);
            self.op(LEA.wide(is_wide), SCRATCH, Rm::Memory(Address::at(to, power - 1)));
            self.op(TEST.wide(is_wide), to, Rm::Register(to));
            self.op(CMOV.when(Flag::NOT_SIGN).wide(is_wide), SCRATCH, Rm::Register(to));
            self.alu_with(Alu::And, is_wide, Rm::Register(SCRATCH.into()), -power);
            return self.op(Alu::Sub.opcode().wide(is_wide), to, Rm::Register(SCRATCH.into()));
        }
        let (result, other) = if op == BinaryOp::Div { (RAX, RDX) } else { (RDX, RAX) };
        let by = Rm::Register(self.read_late(divisor));
        self.read_in(dividend, RAX);
        self.write_in(value, result);
        self.clobber(other);
        // The processor faults on the one quotient that overflows.
        let done = (self.graph.type_of(divisor).min < 0).then(|| {
            self.alu_with(Alu::Cmp, is_wide, by, -1);
            self.detour(Flag::EQUAL, |this, _| {
                this.unary(NEG.wide(is_wide), Rm::Register(RAX.into()));
                this.step(Step::Constant(RDX.into(), 0));
            })
        });
        self.step(Step::ExtendSign(is_wide));
        self.unary(IDIV.wide(is_wide), by);
        done.inspect(|&done| self.step(Step::Bind(done)));
    }

    pub(super) fn lower_math(&mut self, value: Value, op: Math) {
        let inputs = self.graph.inputs(value);
        let (input, is_wide) = (inputs[0], self.is_wide(inputs[0]));
        let whole = if is_wide { size_of::<u64>() } else { size_of::<u32>() };
        match op {
            Math::Negate => {
                let to = self.update(value, input);
                self.unary(NEG.wide(is_wide), Rm::Register(to));
            }
            Math::ReverseBytes => {
                let to = self.update(value, input);
                self.step(Step::SwapBytes(to, is_wide));
            }
            Math::LeadingZeros => self.extend(value, LZCNT.wide(is_wide), input, whole),
            Math::TrailingZeros => self.extend(value, TZCNT.wide(is_wide), input, whole),
            Math::BitCount => self.extend(value, POPCNT.wide(is_wide), input, whole),
            Math::RotateRight => match self.immediate(inputs[1]) {
                Some(count) => {
                    let (from, to) = (self.read_any(input), self.write(value));
                    self.instruction(RORX.wide(is_wide), to, 0, from, Immediate::Byte(count as i8));
                }
                None => {
                    self.read_in(inputs[1], RCX);
                    let to = self.update(value, input);
                    self.unary(ROR_BY_CL.wide(is_wide), Rm::Register(to));
                }
            },
            Math::AndNot => {
                let (cleared, kept, to) = (self.read(inputs[1]), self.read_any(input), self.write(value));
                self.vex(ANDN.wide(is_wide), to, cleared, kept);
            }
            Math::MultiplyHigh | Math::UnsignedMultiplyHigh => {
                let factor = self.read_any(input);
                self.read_in(inputs[1], RAX);
                self.write_in(value, RDX);
                self.clobber(RAX);
                self.unary(if op == Math::MultiplyHigh { IMUL_WIDENING } else { MUL_WIDENING }.wide(true), factor);
            }
            _ => unreachable!("{op:?} is for floating point"),
        }
    }

    pub(super) fn lower_conversion(&mut self, value: Value, to: BasicType) {
        let [input] = self.graph.operands(value);
        match to {
            BasicType::Long if self.graph.type_of(value).min >= 0 && self.graph[input].kind == Kind::Int => {
                self.registers[value.index()] = Some(self.register_for(input));
            }
            BasicType::Long => self.extend(value, MOVSX_32, input, size_of::<i32>()),
            BasicType::Byte => self.extend(value, MOVSX_8, input, to.size()),
            BasicType::Char => self.extend(value, MOVZX_16, input, to.size()),
            BasicType::Short => self.extend(value, MOVSX_16, input, to.size()),
            _ => self.extend(value, LOAD, input, to.size()),
        }
    }
}
