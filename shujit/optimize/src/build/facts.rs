//! What tests have shown of values. A fact holds in the block where it was learnt, and in those that it dominates.

use jvm_classfile::{BinaryOp, Kind};

use super::builder::Builder;
use super::control::Test;
use crate::ir::{Block, Cond, Math, Op, Type, Value};

/// How many of a value's facts are looked at, the newest first.
const LONGEST_SEARCH: usize = 24;

#[derive(Clone, Copy)]
enum Fact {
    /// The value compares like this with another.
    Compares(Cond, Value),
    /// All that is known of its type.
    Is(Type),
}

#[derive(Clone, Copy)]
struct Entry {
    fact: Fact,
    block: Block,
    older: Option<u32>,
}

/// A list of facts for each value.
#[derive(Default)]
pub(super) struct Facts {
    newest: Vec<Option<u32>>,
    entries: Vec<Entry>,
}

impl Facts {
    fn add(&mut self, value: Value, block: Block, fact: Fact) {
        if self.newest.len() <= value.index() {
            self.newest.resize(2 * value.index() + 1, None);
        }
        let older = self.newest[value.index()].replace(self.entries.len() as u32);
        self.entries.push(Entry { fact, block, older });
    }

    fn about(&self, value: Value) -> impl Iterator<Item = &Entry> {
        let entry = |position: Option<u32>| position.map(|position| &self.entries[position as usize]);
        let newest = entry(self.newest.get(value.index()).copied().flatten());
        std::iter::successors(newest, move |newer| entry(newer.older)).take(LONGEST_SEARCH)
    }
}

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

/// The bits in an int or a long.
pub(super) fn bit_width(kind: Kind) -> i64 {
    if kind == Kind::Long { i64::BITS.into() } else { i32::BITS.into() }
}

/// Bounds on the result if it does not wrap round.
fn binary_range(op: BinaryOp, kind: Kind, left: Type, right: Type) -> Option<Type> {
    let count = (right.min == right.max).then(|| right.min & (bit_width(kind) - 1));
    let corners = |factors: [i64; 2]| {
        let products = [left.min, left.max].map(|own| factors.map(|factor| own.checked_mul(factor)));
        products.into_iter().flatten().try_fold(Type::range(i64::MAX, i64::MIN), |range, product| {
            product.map(|product| range.or(Type::range(product, product)))
        })
    };
    let are_natural = left.min >= 0 && right.min >= 0;
    Some(match op {
        BinaryOp::Add => Type::range(left.min.checked_add(right.min)?, left.max.checked_add(right.max)?),
        BinaryOp::Sub => Type::range(left.min.checked_sub(right.max)?, left.max.checked_sub(right.min)?),
        BinaryOp::Mul => corners([right.min, right.max])?,
        BinaryOp::Shl => corners([2i64.checked_pow(count? as u32)?; 2])?,
        BinaryOp::Div if right.min > 0 => Type::range((left.min / right.min).min(0), (left.max / right.min).max(0)),
        BinaryOp::Rem => {
            let largest = (right.min.checked_abs()?.max(right.max) - 1).max(0);
            Type::range(if left.min >= 0 { 0 } else { -largest }, largest)
        }
        BinaryOp::And => Type::range(0, [left, right].iter().filter(|side| side.min >= 0).map(|side| side.max).min()?),
        BinaryOp::Or | BinaryOp::Xor if are_natural => {
            Type::range(0, u64::MAX.checked_shr((left.max | right.max).leading_zeros()).unwrap_or(0) as i64)
        }
        BinaryOp::Ushr if left.min < 0 => Type::range(
            0,
            (u64::MAX >> (bit_width(Kind::Long) - bit_width(kind) + count.filter(|&count| count > 0)?)) as i64,
        ),
        BinaryOp::Shr | BinaryOp::Ushr => match count {
            Some(count) => Type::range(left.min >> count, left.max >> count),
            None => Type::range(left.min.min(0), left.max.max(0)),
        },
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use jvm_runtime::{Primitive, arithmetic};

    use super::*;

    #[test]
    fn results_lie_within_their_ranges() {
        use BinaryOp::*;
        let edges = [i32::MIN, -33, -7, -1, 0, 1, 2, 31, 255, i32::MAX];
        let spans: Vec<&[i32]> = (0..edges.len())
            .flat_map(|low| (low..edges.len()).map(move |high| low..=high))
            .map(|span| &edges[span])
            .collect();
        let range = |span: &[i32]| Type::range(span[0].into(), span[span.len() - 1].into());
        for op in [Add, Sub, Mul, Div, Rem, Shl, Shr, Ushr, And, Or, Xor] {
            for (lefts, rights) in spans.iter().flat_map(|lefts| spans.iter().map(move |rights| (*lefts, *rights))) {
                let known = binary_range(op, Kind::Int, range(lefts), range(rights));
                let Some(known) = known.filter(|known| known.fits(Type::any(Kind::Int))) else { continue };
                for (left, right) in lefts.iter().flat_map(|left| rights.iter().map(move |right| (left, right))) {
                    let result = arithmetic::binary(Kind::Int, op, left.to_slot(), right.to_slot());
                    let result = result.map(|bits| i64::from(bits as i32));
                    assert!(
                        result.is_none_or(|result| (known.min..=known.max).contains(&result)),
                        "{left} {op:?} {right}"
                    );
                }
            }
        }
    }
}
