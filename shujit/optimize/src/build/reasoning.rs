//! Learning from tests, and answering them from what is known.

use jvm_classfile::{BinaryOp, Kind};

use super::builder::Builder;
use super::facts::Fact;
use super::ranges::{binary_range, bit_width};
use super::test::Test;
use crate::ir::{Block, Cond, Math, Op, Type, Value};

impl Builder<'_, '_> {
    /// What is known of `value` at the end of `block`.
    pub fn type_in(&self, block: Block, value: Value) -> Type {
        let sharpest = self.facts.about(value).find_map(|entry| match entry.fact {
            Fact::Is(known) if self.graph.dominates(entry.block, block) => Some(known),
            _ => None,
        });
        sharpest.unwrap_or_else(|| self.graph.type_of(value))
    }

    /// What is known of `value` here.
    pub fn type_of(&self, value: Value) -> Type {
        self.type_in(self.block(), value)
    }

    /// Records that `value` has this type from here on.
    pub fn refine(&mut self, value: Value, known: Type) {
        if self.is_reachable() && !self.graph[value].op.floats() {
            self.facts.add(value, self.block(), Fact::Is(self.type_of(value).and(known)));
        }
    }

    /// Records that `test` holds from here on.
    pub(super) fn assume(&mut self, test: Test) {
        let Test { cond, left, right } = test;
        if !self.is_reachable() {
            return;
        }
        let is_zero = self.graph.bits(right) == Some(0);
        match (self.kind(left), cond) {
            (Kind::Float | Kind::Double, _) => return,
            (Kind::Ref, Cond::Ne) if is_zero => return self.refine(left, Type::NON_NULL),
            (Kind::Ref, _) => {}
            _ => [test, test.swapped()].into_iter().for_each(|test| self.bound(test)),
        }
        self.facts.add(left, self.block(), Fact::Compares(cond, right));
        match (self.graph[left].op, cond, self.graph[right].op) {
            (Op::ClassOf, Cond::Eq, Op::Class(class)) => self.refine(self.graph.inputs(left)[0], Type::exactly(class)),
            (Op::IsSubtype, Cond::Ne, _) if is_zero => {
                let [own, wanted] = self.graph.operands(left);
                if let (Op::ClassOf, Op::Class(wanted)) = (self.graph[own].op, self.graph[wanted].op) {
                    self.refine(self.graph.inputs(own)[0], Type::instance(wanted));
                }
            }
            _ => {}
        }
    }

    /// Narrows the range of the left operand.
    fn bound(&mut self, Test { cond, left, right }: Test) {
        let (own, other) = (self.type_of(left), self.type_of(right));
        let (min, max) = match cond {
            Cond::Eq => (other.min, other.max),
            Cond::Ne if other.min == other.max && own.min == other.min => (own.min.saturating_add(1), own.max),
            Cond::Lt => (own.min, other.max.saturating_sub(1)),
            Cond::Le => (own.min, other.max),
            Cond::Gt => (other.min.saturating_add(1), own.max),
            Cond::Ge => (other.min, own.max),
            Cond::Below if other.min >= 0 => (0, other.max - 1),
            Cond::BelowEq if other.min >= 0 => (0, other.max),
            _ => return,
        };
        if !own.fits(Type::range(min, max)) {
            self.refine(left, Type::range(min, max));
        }
    }

    /// A simpler test that means the same, or its answer.
    pub fn simplify(&mut self, test: Test) -> Result<Test, bool> {
        let is_backwards = self.graph[test.left].op.is_constant() && !self.graph[test.right].op.is_constant();
        let test = if is_backwards { test.swapped() } else { test };
        match self.unwrap_test(test) {
            Some(inner) => inner.and_then(|inner| self.simplify(inner)),
            None => self.decide(test).map_or(Ok(test), Err),
        }
    }

    /// Sees through a test of another test's result.
    fn unwrap_test(&mut self, Test { cond, left, right }: Test) -> Option<Result<Test, bool>> {
        let is_equality = matches!(cond, Cond::Eq | Cond::Ne);
        Some(Ok(match (self.graph[left].op, self.graph[right].op) {
            (Op::Compare(if_nan), Op::Constant(0)) if !cond.is_unsigned() => {
                let [first, second] = self.graph.operands(left);
                let passes_nan = self.kind(first) != Kind::Long && cond.accepts(if_nan.cmp(&0));
                Test::new(if passes_nan { cond.twin() } else { cond }, first, second)
            }
            (Op::Select(inner), Op::Constant(bits)) => {
                let [first, second, if_true, if_false] = self.graph.operands(left);
                let answer = |arm: Value| Some(cond.holds(self.kind(left), self.graph.bits(arm)?, bits));
                match (answer(if_true)?, answer(if_false)?) {
                    (true, false) => Test::new(inner, first, second),
                    (false, true) => self.negated(Test::new(inner, first, second)),
                    (always, _) => return Some(Err(always)),
                }
            }
            (Op::Mirror, Op::Mirror) => Test::new(cond, self.graph.inputs(left)[0], self.graph.inputs(right)[0]),
            (Op::Mirror, Op::Object(root)) => {
                let class = self.objects.mirrored(root)?;
                Test::new(cond, self.graph.inputs(left)[0], self.class(class))
            }
            (Op::Binary(BinaryOp::Rem), Op::Constant(0)) if is_equality => {
                let (dividend, divisor) = self.graph.with_constant(left, BinaryOp::Rem)?;
                let mask = (divisor > 0 && divisor.count_ones() == 1).then(|| divisor - 1)?;
                Test::new(cond, self.binary_with(BinaryOp::And, dividend, mask), right)
            }
            _ => return None,
        }))
    }

    fn decide(&mut self, test: Test) -> Option<bool> {
        let (Test { cond, left, right }, kind) = (test, self.kind(test.left));
        let if_same = |is_same: bool| Some(is_same == (cond == Cond::Eq));
        match (self.graph[left].op, self.graph[right].op) {
            (Op::Constant(left), Op::Constant(right)) => return Some(cond.holds(kind, left, right)),
            (Op::Object(left), Op::Object(right)) => return if_same(self.objects.are_same(left, right)),
            (Op::Class(left), Op::Class(right)) => return if_same(left == right),
            (Op::ClassOf, Op::Class(class)) => {
                let bound = self.type_of(self.graph.inputs(left)[0]).class;
                if bound.is_some_and(|bound| !class.is_subtype_of(bound)) {
                    return if_same(false);
                }
            }
            _ if matches!(kind, Kind::Float | Kind::Double) => return None,
            _ if left == right => return Some(cond.accepts(std::cmp::Ordering::Equal)),
            _ => {}
        }
        if kind == Kind::Ref && self.are_distinct(left, right) {
            return if_same(false);
        }
        self.proves(test).then_some(true).or_else(|| self.proves(self.negated(test)).then_some(false))
    }

    /// Whether two references cannot be equal.
    pub(super) fn are_distinct(&self, left: Value, right: Value) -> bool {
        let is_new = |value: Value| matches!(self.graph[value].op, Op::New(_) | Op::NewArray(_));
        let is_source =
            |value: Value| is_new(value) || matches!(self.graph[value].op, Op::Parameter(_) | Op::Object(_));
        let (own, other) = (self.type_of(left), self.type_of(right));
        let differ_in_class = || own.exact_class().zip(other.exact_class()).is_some_and(|(own, other)| own != other);
        (own.is_non_null && self.graph.bits(right).is_some())
            || (left != right && (is_new(left) || is_new(right)) && is_source(left) && is_source(right))
            || ((own.is_non_null || other.is_non_null) && differ_in_class())
    }

    fn proves(&self, test: Test) -> bool {
        if self.recalls(test) {
            return true;
        } else if self.kind(test.left) == Kind::Ref {
            return false;
        }
        let (own, other) = (self.type_of(test.left), self.type_of(test.right));
        match test.cond {
            Cond::Eq => own.min == other.max && own.max == other.min,
            Cond::Ne => own.max < other.min || other.max < own.min,
            Cond::Lt => own.max < other.min || (own.min >= 0 && other.min >= 0 && self.is_below(test)),
            Cond::Le => own.max <= other.min,
            Cond::Gt | Cond::Ge | Cond::Above | Cond::AboveEq => self.proves(test.swapped()),
            Cond::Below | Cond::BelowEq => own.min >= 0 && self.proves(Test { cond: test.cond.twin(), ..test }),
        }
    }

    /// Whether the left operand is less than the right, where neither is negative.
    fn is_below(&self, test: Test) -> bool {
        let is_one_less = |mask: Value| self.graph.with_constant(mask, BinaryOp::Add) == Some((test.right, -1));
        let by_shape = match self.graph[test.left].op {
            Op::Binary(BinaryOp::Rem) => self.graph.inputs(test.left)[1] == test.right,
            Op::Binary(BinaryOp::And) => {
                self.type_of(test.right).min > 0 && self.graph.inputs(test.left).iter().any(|&mask| is_one_less(mask))
            }
            _ => is_one_less(test.left),
        };
        by_shape || self.recalls(Test { cond: Cond::Below, ..test })
    }

    fn recalls(&self, test: Test) -> bool {
        [test, test.swapped()].into_iter().any(|test| {
            self.facts.about(test.left).any(|entry| {
                matches!(entry.fact, Fact::Compares(known, other) if other == test.right && known.implies(test.cond))
                    && self.graph.dominates(entry.block, self.block())
            })
        })
    }

    /// What is known of a pure operation's result.
    pub(super) fn infer(&self, op: Op, kind: Kind, inputs: &[Value]) -> Type {
        let (any, input) = (Type::any(kind), |position: usize| self.type_of(inputs[position]));
        let known = match op {
            Op::Select(_) => return input(2).or(input(3)),
            Op::Mirror => return Type::exactly(jvm_runtime::known::CLASS.loaded()),
            _ if !matches!(kind, Kind::Int | Kind::Long) => None,
            Op::Binary(op) => binary_range(op, kind, input(0), input(1)),
            Op::Convert(to) => Some(input(0)).filter(|from| from.fits(Type::stored(to))).or(Some(Type::stored(to))),
            Op::Compare(_) => Some(Type::range(-1, 1)),
            Op::IsSubtype => Some(Type::range(0, 1)),
            Op::ArrayLength => Some(Type::LENGTH),
            Op::Math(Math::LeadingZeros | Math::TrailingZeros | Math::BitCount) => {
                Some(Type::range(0, bit_width(self.kind(inputs[0]))))
            }
            _ => None,
        };
        known.filter(|known| known.fits(any)).unwrap_or(any)
    }
}
