//! Simpler forms of pure operations.

use jvm_classfile::{BasicType, BinaryOp, Kind};
use jvm_runtime::arithmetic;
use jvm_runtime::hooks::Unhooked;

use super::builder::Builder;
use super::objects::Objects;
use super::ranges::bit_width;
use super::test::Test;
use crate::ir::{Cond, Math, Op, Type, Value};

/// How deep a masked sum is searched for terms that the mask removes.
const LOW_BITS_DEPTH: usize = 3;

impl Builder<'_, '_> {
    /// A value that equals the operation, if there is a simpler one.
    pub(super) fn fold(&mut self, op: Op, kind: Kind, inputs: &[Value]) -> Option<Value> {
        let (first, from) = (inputs[0], self.graph[inputs[0]].op);
        Some(match (op, from) {
            (Op::Binary(op), _) => self.fold_binary(op, kind, first, inputs[1])?,
            (Op::Math(op), _) => self.fold_math(op, kind, inputs)?,
            (Op::Convert(to), _) => self.fold_conversion(to, kind, first)?,
            (Op::Compare(if_nan), Op::Constant(left)) => {
                self.constant(kind, arithmetic::compare(self.kind(first), if_nan, left, self.graph.bits(inputs[1])?))
            }
            (Op::Select(cond), _) => self.fold_select(Test::new(cond, first, inputs[1]), inputs[2], inputs[3])?,
            (Op::ClassOf, _) => self.class(self.type_of(first).exact_class()?),
            (Op::Mirror, Op::Class(class)) => self.object(Objects::root(class.mirror_slot(), class)),
            (Op::Mirrored, Op::Mirror) | (Op::ArrayLength, Op::NewArray(_)) => self.graph.inputs(first)[0],
            (Op::Mirrored, Op::Object(root)) => {
                let class = self.objects.mirrored(root)?;
                self.class(class)
            }
            (Op::Component, Op::Class(class)) => match class.component() {
                Some(component) => self.class(component),
                None => self.int(0),
            },
            (Op::IsSubtype, _) => self.fold_subtype(first, inputs[1])?,
            (Op::ArrayLength, Op::Object(root)) => {
                let length = self.objects.length(root)?;
                self.int(length as i32)
            }
            _ => return None,
        })
    }

    fn fold_subtype(&mut self, own: Value, supertype: Value) -> Option<Value> {
        let Op::Class(wanted) = self.graph[supertype].op else { return (own == supertype).then(|| self.int(1)) };
        let answer = match self.graph[own].op {
            Op::Class(class) => Some(class.is_subtype_of(wanted)),
            Op::ClassOf => self.type_of(self.graph.inputs(own)[0]).is_instance_of(wanted),
            _ => None,
        };
        let (yes, no) = (self.int(1), self.int(0));
        match answer {
            Some(answer) => Some(if answer { yes } else { no }),
            // Even a final class can get a twin.
            None => (Type::instance(wanted).is_exact && self.objects.assume(Unhooked::instances_of(wanted)))
                .then(|| self.select(Test::new(Cond::Eq, own, supertype), yes, no)),
        }
    }

    fn fold_select(&mut self, test: Test, if_true: Value, if_false: Value) -> Option<Value> {
        match self.simplify(test) {
            _ if if_true == if_false => Some(if_true),
            Err(holds) => Some(if holds { if_true } else { if_false }),
            Ok(simpler) if simpler != test => Some(self.select(simpler, if_true, if_false)),
            Ok(_) => self.fold_truth(test, [if_true, if_false]),
        }
    }

    fn is_boolean(&self, value: Value) -> bool {
        self.kind(value) == Kind::Int && self.type_of(value).fits(Type::stored(BasicType::Boolean))
    }

    /// A selection by whether two booleans differ, between two ints that differ by one, is a sum.
    fn fold_truth(&mut self, Test { cond, left, right }: Test, [if_true, if_false]: [Value; 2]) -> Option<Value> {
        if !self.is_boolean(left) || !self.is_boolean(right) || self.kind(if_true) != Kind::Int {
            return None;
        }
        let (if_different, if_same) = match cond {
            Cond::Ne => (if_true, if_false),
            Cond::Eq => (if_false, if_true),
            _ => return None,
        };
        let is_one_more = |more: Value, less: Value| {
            self.graph.with_constant(more, BinaryOp::Add) == Some((less, 1))
                || (self.graph.bits(more), self.graph.bits(less)) == (Some(1), Some(0))
        };
        let is_negated = is_one_more(if_same, if_different);
        if !is_negated && !is_one_more(if_different, if_same) {
            return None;
        }
        let differ = self.binary(BinaryOp::Xor, left, right);
        let bit = self.binary_with(BinaryOp::Xor, differ, is_negated.into());
        Some(self.binary(BinaryOp::Add, if is_negated { if_different } else { if_same }, bit))
    }

    /// The boolean that `value` is the negation of.
    fn negated_boolean(&self, value: Value) -> Option<Value> {
        let (inner, _) = self.graph.with_constant(value, BinaryOp::Xor).filter(|&(_, mask)| mask == 1)?;
        self.is_boolean(inner).then_some(inner)
    }

    fn fold_conversion(&mut self, to: BasicType, kind: Kind, value: Value) -> Option<Value> {
        let from = self.kind(value);
        match self.graph[value].op {
            Op::Constant(bits) => Some(self.constant(kind, arithmetic::convert(from, to, bits))),
            _ if from == kind && self.type_of(value).fits(Type::stored(to)) => Some(value),
            Op::Convert(BasicType::Long) if to == BasicType::Int => {
                Some(self.graph.inputs(value)[0]).filter(|&narrow| self.kind(narrow) == Kind::Int)
            }
            _ => None,
        }
    }

    fn fold_math(&mut self, op: Math, kind: Kind, inputs: &[Value]) -> Option<Value> {
        let (value, from) = (inputs[0], self.kind(inputs[0]));
        if op == Math::Reinterpret && from == kind {
            return Some(value);
        } else if matches!(op, Math::Reinterpret | Math::Negate) && self.graph[value].op == Op::Math(op) {
            return Some(self.graph.inputs(value)[0]);
        }
        let bits = self.graph.bits(value)?;
        let folded = match op {
            Math::Reinterpret => bits,
            Math::Negate => arithmetic::negate(kind, bits),
            Math::BitCount => bits.count_ones().into(),
            Math::LeadingZeros => (i64::from(bits.leading_zeros()) - bit_width(Kind::Long) + bit_width(from)) as u64,
            Math::TrailingZeros => u64::from(bits.trailing_zeros()).min(bit_width(from) as u64),
            _ => return None,
        };
        Some(self.constant(kind, folded))
    }

    fn fold_binary(&mut self, op: BinaryOp, kind: Kind, left: Value, right: Value) -> Option<Value> {
        use BinaryOp::*;
        if let (Some(left), Some(right)) = (self.graph.bits(left), self.graph.bits(right)) {
            return Some(self.constant(kind, arithmetic::binary(kind, op, left, right)?));
        } else if matches!(kind, Kind::Float | Kind::Double) {
            return (op == Div).then(|| self.multiply_by_reciprocal(kind, left, right))?;
        } else if let Some(number) = self.graph.integer(right) {
            return self.fold_with_constant(op, kind, left, number);
        }
        match op {
            Add | Mul | And | Or | Xor if self.graph.bits(left).is_some() => Some(self.binary(op, right, left)),
            Sub | Xor if left == right => Some(self.integer(kind, 0)),
            And | Or if left == right => Some(left),
            Sub if self.graph.bits(left) == Some(0) => Some(self.pure(Op::Math(Math::Negate), kind, &[right])),
            Add if self.graph[right].op == Op::Math(Math::Negate) => {
                Some(self.binary(Sub, left, self.graph.inputs(right)[0]))
            }
            Sub if self.graph[left].op == Op::Binary(Add) => {
                let [first, second] = self.graph.operands(left);
                (first == right).then_some(second).or((second == right).then_some(first))
            }
            And => {
                let either = self.binary(Or, self.negated_boolean(left)?, self.negated_boolean(right)?);
                Some(self.binary_with(Xor, either, 1))
            }
            Or => self.find_rotation(kind, left, right).or_else(|| self.find_rotation(kind, right, left)),
            _ => None,
        }
    }

    fn fold_with_constant(&mut self, op: BinaryOp, kind: Kind, left: Value, number: i64) -> Option<Value> {
        use BinaryOp::*;
        let count = number & (bit_width(kind) - 1);
        Some(match (op, number) {
            (Shl | Shr | Ushr, _) if count != number => self.binary_with(op, left, count),
            (Add | Sub | Or | Xor | Shl | Shr | Ushr, 0) | (Mul, 1) | (And, -1) => left,
            (Mul | And, 0) | (Or, -1) => self.integer(kind, number),
            (Sub, _) => self.binary_with(Add, left, number.wrapping_neg()),
            (Mul, -1) => self.pure(Op::Math(Math::Negate), kind, &[left]),
            (Mul, 2..) if number.count_ones() == 1 => self.binary_with(Shl, left, number.ilog2().into()),
            (Div | Rem, _) => self.divide_by_constant(op, kind, left, number)?,
            (And, 0..) if (number as u64 + 1).is_power_of_two() && self.type_of(left).fits(Type::range(0, number)) => {
                left
            }
            (And, 1..) if let Some(simpler) = self.low_bits(left, number, LOW_BITS_DEPTH) => {
                self.binary_with(And, simpler, number)
            }
            // Masking first lets a byte be loaded without its sign.
            (And, 0..=0xffff) if self.graph[left].op == Op::Convert(BasicType::Long) => {
                let narrow = Some(self.graph.inputs(left)[0]).filter(|&narrow| self.kind(narrow) == Kind::Int)?;
                let masked = self.binary_with(And, narrow, number);
                self.convert(BasicType::Long, masked)
            }
            (Add | Mul | And | Or | Xor, _) => {
                let (inner, first) = self.graph.with_constant(left, op)?;
                let both = arithmetic::binary(Kind::Long, op, first as u64, number as u64)?;
                self.binary_with(op, inner, both as i64)
            }
            _ => return None,
        })
    }

    /// A simpler value that agrees with `value` up to the highest bit of `mask`. An alignment check loses its index so.
    fn low_bits(&mut self, value: Value, mask: i64, depth: usize) -> Option<Value> {
        let Op::Binary(op @ (BinaryOp::Add | BinaryOp::Or)) = self.graph[value].op else { return None };
        let ([left, right], depth) = (self.graph.operands(value), depth.checked_sub(1)?);
        let is_higher =
            |term| self.graph.with_constant(term, BinaryOp::Shl).is_some_and(|(_, count)| mask >> count == 0);
        if is_higher(left) || is_higher(right) {
            return Some(if is_higher(left) { right } else { left });
        }
        self.low_bits(left, mask, depth).map(|simpler| self.binary(op, simpler, right))
    }

    /// `x << n | x >>> -n`.
    fn find_rotation(&mut self, kind: Kind, high: Value, low: Value) -> Option<Value> {
        if (self.graph[high].op, self.graph[low].op) != (Op::Binary(BinaryOp::Shl), Op::Binary(BinaryOp::Ushr)) {
            return None;
        }
        let ([value, up], [same, down]) = (self.graph.operands(high), self.graph.operands(low));
        let negates = |count: Value, other| {
            self.graph[count].op == Op::Math(Math::Negate) && self.graph.inputs(count)[0] == other
        };
        let sum = self.graph.integer(up).zip(self.graph.integer(down)).map(|(up, down)| up + down);
        let is_rotation = value == same && (sum == Some(bit_width(kind)) || negates(up, down) || negates(down, up));
        is_rotation.then(|| self.pure(Op::Math(Math::RotateRight), kind, &[value, down]))
    }
}
