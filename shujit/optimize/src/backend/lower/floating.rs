//! Arithmetic on floats and doubles, and conversions that involve them.

use jvm_classfile::{BinaryOp, Kind};

use super::Lowering;
use crate::backend::assembler::Rm;
use crate::backend::lir::Step;
use crate::backend::opcodes::*;
use crate::ir::{Math, Op, Value};

/// `vroundsd`'s modes, with its exception masked.
const ROUND_TO_EVEN: i8 = 8;
const ROUND_DOWN: i8 = 9;
const ROUND_UP: i8 = 10;

pub(super) fn comparer(is_double: bool) -> Opcode {
    if is_double { VUCOMISD } else { VUCOMISS }
}

impl Lowering<'_> {
    pub(super) fn lower_floating(&mut self, value: Value) {
        let (node, inputs, is_double) = (&self.graph[value], self.graph.inputs(value), self.is_wide(value));
        let gives_integer = matches!(node.kind, Kind::Int | Kind::Long);
        match node.op {
            Op::Binary(op) => {
                let opcode = [VADD, VSUB, VMUL, VDIV][op as usize].double(is_double);
                // Java does not say which of two NaNs the result is, so the order is free.
                let is_commutative = matches!(op, BinaryOp::Add | BinaryOp::Mul);
                let [left, right] =
                    if is_commutative { self.arrange([inputs[0], inputs[1]]) } else { [inputs[0], inputs[1]] };
                let (left, right, to) = (self.read(left), self.read_any(right), self.write(value));
                self.vex(opcode, to, left, right);
            }
            Op::Math(Math::Fma) => {
                let (to, factor, addend) =
                    (self.update(value, inputs[0]), self.read(inputs[1]), self.read_any(inputs[2]));
                self.vex(VFMADD213.wide(is_double), to, factor, addend);
            }
            Op::Math(Math::Min) => self.lower_extreme(value, VMIN, VORPS),
            Op::Math(Math::Max) => self.lower_extreme(value, VMAX, VANDPS),
            Op::Convert(_) if gives_integer => self.truncate(value, inputs[0]),
            Op::Convert(_) if matches!(self.graph[inputs[0]].kind, Kind::Int | Kind::Long) => {
                // The instruction keeps the rest of a register, so it would wait for that. The clearing comes first,
                // since a null check may be left to the step that follows `read_any`.
                self.vex(VXORPS, VECTOR_SCRATCH, VECTOR_SCRATCH, Rm::Register(VECTOR_SCRATCH.into()));
                let (from, to) = (self.read_any(inputs[0]), self.write(value));
                self.vex(VCVT_FROM_INTEGER.double(is_double).wide(self.is_wide(inputs[0])), to, VECTOR_SCRATCH, from);
            }
            op => {
                let (from, to) = (self.read(inputs[0]), self.write(value));
                let (own, sign) = (Rm::Register(from), 1 << if is_double { u64::BITS - 1 } else { u32::BITS - 1 });
                let round = |mode: i8| (VROUNDSD, own, Immediate::Byte(mode));
                let (opcode, rm, immediate) = match op {
                    Op::Math(Math::Reinterpret) if gives_integer => {
                        return self.op(VMOVD_OUT.wide(is_double), from, Rm::Register(to));
                    }
                    Op::Math(Math::Reinterpret) => return self.op(VMOVD_IN.wide(is_double), to, own),
                    Op::Math(Math::Negate) => (VXORPS, self.pooled(sign), Immediate::None),
                    Op::Math(Math::Abs) => (VANDPS, self.pooled(sign - 1), Immediate::None),
                    Op::Math(Math::Sqrt) => (VSQRT, own, Immediate::None),
                    Op::Math(Math::Floor) => round(ROUND_DOWN),
                    Op::Math(Math::Ceil) => round(ROUND_UP),
                    Op::Math(Math::Rint) => round(ROUND_TO_EVEN),
                    Op::Convert(_) => (VCVT_PRECISION.double(!is_double), own, Immediate::None),
                    _ => unreachable!("{op} is for integers"),
                };
                self.instruction(opcode, to, from, rm, immediate);
            }
        }
    }

    /// The processor's `choose` is right unless the operands are equal, as the two zeros are, or one is NaN.
    fn lower_extreme(&mut self, value: Value, choose: Opcode, combine_zeros: Opcode) {
        let ([left, right], is_double) = (self.graph.operands(value), self.is_wide(value));
        let (left, right, to) = (self.read(left), Rm::Register(self.read(right)), self.write(value));
        self.op(comparer(is_double), left, right);
        let done = self.detour(Flag::EQUAL, |this, done| {
            let [unordered, left_is_nan] = [(); 2].map(|()| this.new_label());
            this.step(Step::Jump(Some(Flag::PARITY), unordered));
            this.vex(combine_zeros, to, left, right);
            this.step(Step::Jump(None, done));
            this.step(Step::Bind(unordered));
            this.op(comparer(is_double), left, Rm::Register(left));
            this.step(Step::Jump(Some(Flag::PARITY), left_is_nan));
            this.op(VMOVAPS, to, right);
            this.step(Step::Jump(None, done));
            this.step(Step::Bind(left_is_nan));
            this.op(VMOVAPS, to, Rm::Register(left));
        });
        self.vex(choose.double(is_double), to, left, right);
        self.step(Step::Bind(done));
    }

    /// The processor gives the least integer for whatever does not fit, where Java saturates and takes NaN for 0.
    fn truncate(&mut self, value: Value, input: Value) {
        let (is_wide, is_double) = (self.is_wide(value), self.is_wide(input));
        let (from, to) = (self.read(input), self.write(value));
        self.op(VCVT_TRUNCATE.double(is_double).wide(is_wide), to, Rm::Register(from));
        self.alu_with(Alu::Cmp, is_wide, Rm::Register(to), 1);
        let done = self.detour(Flag::OVERFLOW, |this, done| {
            let zero = this.pooled(0);
            this.op(comparer(is_double), from, zero);
            this.op(CMOV.when(Flag::PARITY).wide(is_wide), to, zero);
            this.step(Step::Jump(Some(Flag::BELOW), done));
            this.unary(NOT.wide(is_wide), Rm::Register(to));
        });
        self.step(Step::Bind(done));
    }
}
