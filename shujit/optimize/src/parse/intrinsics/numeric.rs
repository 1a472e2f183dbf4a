//! The library's arithmetic that becomes a few nodes.

use jvm_classfile::{BinaryOp, Kind};

use crate::build::Test;
use crate::ir::{Cond, Math, Op, Value};
use crate::parse::parser::Parser;

impl Parser<'_, '_> {
    /// A method of `Math`.
    pub fn math(&mut self, name: &[u8], kind: Kind, arguments: &[Value]) -> Option<Value> {
        let op = match (name, matches!(kind, Kind::Int | Kind::Long), arguments) {
            (b"min", true, &[left, right]) => {
                return Some(self.build.select(Test::new(Cond::Le, left, right), left, right));
            }
            (b"max", true, &[left, right]) => {
                return Some(self.build.select(Test::new(Cond::Ge, left, right), left, right));
            }
            (b"abs", true, &[value]) => {
                let negated = self.build.pure(Op::Math(Math::Negate), kind, &[value]);
                let test = self.build.test_with(Cond::Lt, value, 0);
                return Some(self.build.select(test, negated, value));
            }
            (b"addExact", true, &[left, right]) => return self.exact(BinaryOp::Add, left, right),
            (b"subtractExact", true, &[left, right]) => return self.exact(BinaryOp::Sub, left, right),
            (b"multiplyExact", true, &[left, right]) => return self.exact(BinaryOp::Mul, left, right),
            (b"min", ..) => Math::Min,
            (b"max", ..) => Math::Max,
            (b"abs", ..) => Math::Abs,
            (b"sqrt", ..) => Math::Sqrt,
            (b"floor", ..) => Math::Floor,
            (b"ceil", ..) => Math::Ceil,
            (b"rint", ..) => Math::Rint,
            (b"fma", ..) => Math::Fma,
            (b"multiplyHigh", ..) => Math::MultiplyHigh,
            (b"unsignedMultiplyHigh", ..) => Math::UnsignedMultiplyHigh,
            _ => return None,
        };
        Some(self.build.pure(Op::Math(op), kind, arguments))
    }

    /// Where both operands are constants, the bytecode folds.
    fn exact(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        let (kind, graph) = (self.build.kind(left), &self.build.graph);
        if kind != graph[right].kind || [left, right].iter().all(|&operand| graph[operand].op.is_constant()) {
            return None;
        }
        let state = self.checkpoint();
        Some(self.build.append(Op::Exact(op), kind, &[left, right], state))
    }

    /// `Math.pow`, if it squares, as `arithmetic::power` does by multiplying.
    pub fn square(&mut self, base: Value, exponent: Value) -> Option<Value> {
        (self.build.graph.bits(exponent)? == 2f64.to_bits()).then(|| self.build.binary(BinaryOp::Mul, base, base))
    }

    /// A method of a box class, on a number's bits.
    pub fn bit_function(&mut self, name: &[u8], kind: Kind, value: Value) -> Option<Value> {
        let op = match name {
            b"numberOfLeadingZeros" => Math::LeadingZeros,
            b"numberOfTrailingZeros" => Math::TrailingZeros,
            b"bitCount" => Math::BitCount,
            b"reverseBytes" => Math::ReverseBytes,
            b"floatToRawIntBits" | b"intBitsToFloat" | b"doubleToRawLongBits" | b"longBitsToDouble" => {
                Math::Reinterpret
            }
            _ => return None,
        };
        Some(self.build.pure(Op::Math(op), kind, &[value]))
    }
}
