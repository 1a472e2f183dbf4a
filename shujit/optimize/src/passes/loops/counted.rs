//! Recognising loops that step an int towards a limit.
//!
//! The parser has put a loop's test at its end, so the body runs at least once:
//!
//! ```text
//! counter = first
//! do { ...; tested = counter + lead; counter += stride } while (tested < limit)
//! ```

use jvm_classfile::{BasicType, BinaryOp, Kind};

use crate::build::{Builder, Test};
use crate::ir::{Cond, Graph, Loop, Math, Op, Order, Type, Value};

/// Larger steps could overflow the sums here, and index no array twice anyway.
const LARGEST_STEP: i64 = 1 << 20;
/// How deep an expression is searched for the counter.
const DEEPEST_EXPRESSION: usize = 6;

/// A loop, with ways to ask about its values.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    pub order: &'a Order,
    pub cycle: &'a Loop,
}

/// A counted loop.
#[derive(Clone, Copy)]
pub struct Counted {
    pub counter: Value,
    pub first: Value,
    /// Invariant. If it is not constant, the loop counts up, and the stride has yet to be seen positive.
    pub stride: Value,
    /// 1 or -1.
    pub direction: i64,
    /// How much further the tested value is than the next counter, in that direction.
    pub lead: i64,
    /// `Lt`, `Le`, `Gt` or `Ge`.
    pub cond: Cond,
    pub limit: Value,
    /// The branch or the guard that ends it.
    pub exit: Value,
}

impl Region<'_> {
    pub fn is_invariant(self, graph: &Graph, value: Value) -> bool {
        !self.order.contains(self.cycle, graph[graph.resolved(value)].block)
    }

    /// The test that lets the loop go on, and its node.
    fn last_test(self, graph: &Graph) -> Option<(Test, Value)> {
        let latch = &graph[self.cycle.latch];
        let (exit, is_negated) = match (latch.nodes.last(), &latch.predecessors[..]) {
            (Some(&last), _) => (last, false),
            (None, &[before]) => (graph[before].end, graph[before].successors[0] != self.cycle.latch),
            _ => return None,
        };
        let (Op::Guard(cond, _) | Op::Branch(cond)) = graph[exit].op else { return None };
        let [left, right] = graph.operands(exit).map(|operand| graph.resolved(operand));
        let test = Test::new(if is_negated { cond.negated(Kind::Int) } else { cond }, left, right);
        (graph[left].kind == Kind::Int)
            .then_some((if self.is_invariant(graph, left) { test.swapped() } else { test }, exit))
    }

    /// What each turn adds to a phi of the header, if that is invariant.
    pub fn stride_of(self, graph: &Graph, phi: Value) -> Option<Value> {
        let is_phi = graph[phi].op == Op::Phi && graph[phi].block == self.cycle.header;
        let next = is_phi
            .then(|| graph.resolved(graph.inputs(phi)[1]))
            .filter(|&next| graph[next].op == Op::Binary(BinaryOp::Add))?;
        let [left, right] = graph.operands(next).map(|operand| graph.resolved(operand));
        (left == phi)
            .then_some(right)
            .or((right == phi).then_some(left))
            .filter(|&stride| self.is_invariant(graph, stride))
    }

    /// Recognises the loop.
    pub fn counted(self, graph: &Graph) -> Option<Counted> {
        self.stepping(graph).filter(|counted| self.is_invariant(graph, counted.limit))
    }

    /// The same, with a limit that may change.
    pub fn stepping(self, graph: &Graph) -> Option<Counted> {
        let (Test { cond, left: tested, right: limit }, exit) = self.last_test(graph)?;
        let operands = (graph[tested].op == Op::Binary(BinaryOp::Add)).then(|| graph.operands::<2>(tested))?;
        let (counter, stride) = operands.into_iter().find_map(|phi| Some((phi, self.stride_of(graph, phi)?)))?;
        let direction = match cond {
            Cond::Lt | Cond::Le => 1,
            Cond::Gt | Cond::Ge => -1,
            _ => return None,
        };
        let lead = match graph.integer(stride) {
            Some(step) if (1..=LARGEST_STEP).contains(&(step * direction)) => {
                (graph.with_constant(tested, BinaryOp::Add)?.1 - step) * direction
            }
            None if direction == 1 && tested == graph.inputs(counter)[1] => 0,
            _ => return None,
        };
        let first = graph.resolved(graph.inputs(counter)[0]);
        let counted = Counted { counter, first, stride, direction, lead, cond, limit, exit };
        (lead >= 0).then_some(counted)
    }

    /// How much an int changes with each turn, modulo 2^32. If the stride is not constant, with each unit of that.
    pub fn slope(self, graph: &Graph, counted: &Counted, value: Value) -> Option<i64> {
        self.slope_within(graph, counted, value, DEEPEST_EXPRESSION)
    }

    fn slope_within(self, graph: &Graph, counted: &Counted, value: Value, depth: usize) -> Option<i64> {
        let value = graph.resolved(value);
        let of =
            |position: usize| self.slope_within(graph, counted, graph.inputs(value)[position], depth.checked_sub(1)?);
        let slope = match graph[value].op {
            _ if self.is_invariant(graph, value) => 0,
            _ if graph[value].kind != Kind::Int => return None,
            Op::Phi if graph.integer(counted.stride).is_none() => (value == counted.counter).then_some(1)?,
            Op::Phi => graph.integer(self.stride_of(graph, value)?)?,
            Op::Binary(BinaryOp::Add) => of(0)? + of(1)?,
            Op::Binary(BinaryOp::Sub) => of(0)? - of(1)?,
            Op::Binary(BinaryOp::Mul) => of(0)? * graph.with_constant(value, BinaryOp::Mul)?.1,
            Op::Binary(BinaryOp::Shl) => of(0)? << graph.with_constant(value, BinaryOp::Shl)?.1,
            Op::Math(Math::Negate) => -of(0)?,
            _ => return None,
        };
        (slope.abs() <= LARGEST_STEP).then_some(slope)
    }

    /// For a long that is a multiple of an int plus something invariant, that int and the factor.
    pub fn widened(self, graph: &Graph, value: Value) -> Option<(Value, i64)> {
        let (mut value, mut factor) = (graph.resolved(value), 1i64);
        for _ in 0..DEEPEST_EXPRESSION {
            let input = |position: usize| graph.resolved(graph.inputs(value)[position]);
            (value, factor) = match graph[value].op {
                Op::Convert(BasicType::Long) if graph[input(0)].kind == Kind::Int => return Some((input(0), factor)),
                Op::Binary(BinaryOp::Add) if self.is_invariant(graph, input(1)) => (input(0), factor),
                Op::Binary(BinaryOp::Add) if self.is_invariant(graph, input(0)) => (input(1), factor),
                Op::Binary(BinaryOp::Mul) => (input(0), factor.checked_mul(graph.integer(input(1))?)?),
                Op::Binary(BinaryOp::Shl) => (input(0), factor.checked_mul(1 << (graph.integer(input(1))? & 63))?),
                _ => return None,
            };
            (1..=LARGEST_STEP).contains(&factor).then_some(())?;
        }
        None
    }

    /// Computes, before the loop, what a value that has a slope is in the first turn.
    pub fn at_first_turn(self, build: &mut Builder<'_, '_>, value: Value) -> Value {
        let value = build.graph.resolved(value);
        match build.graph[value].op {
            _ if self.is_invariant(&build.graph, value) => value,
            Op::Phi => build.graph.resolved(build.graph.inputs(value)[0]),
            op => {
                let inputs = build.graph.inputs(value).to_vec();
                let inputs: Vec<Value> = inputs.into_iter().map(|input| self.at_first_turn(build, input)).collect();
                build.pure(op, build.kind(value), &inputs)
            }
        }
    }
}

impl Counted {
    /// The counter's range, if it starts within `first` and cannot wrap round.
    pub fn range(&self, graph: &Graph, first: Type) -> Option<Type> {
        let (limit, margin) =
            (graph.type_of(self.limit), i64::from(matches!(self.cond, Cond::Lt | Cond::Gt)) + self.lead);
        let range = match self.direction {
            1 => Type::range(first.min, first.max.max(limit.max - margin)),
            _ => Type::range(first.min.min(limit.min + margin), first.max),
        };
        let reach = graph.integer(self.stride)? + self.lead * self.direction;
        Type::range(range.min + reach, range.max + reach).fits(Type::any(Kind::Int)).then_some(range)
    }

    /// As a long, the furthest that the counter can be in a turn after the first.
    pub fn bound(&self, build: &mut Builder<'_, '_>) -> Value {
        let limit = build.convert(BasicType::Long, self.limit);
        let is_strict = matches!(self.cond, Cond::Lt | Cond::Gt);
        build.binary_with(BinaryOp::Sub, limit, self.direction * (self.lead + i64::from(is_strict)))
    }

    /// As a long, how many turns at least follow the first. The stride is constant.
    pub fn further_turns(&self, build: &mut Builder<'_, '_>) -> Value {
        let (bound, first) = (self.bound(build), build.convert(BasicType::Long, self.first));
        let [near, far] = if self.direction == 1 { [first, bound] } else { [bound, first] };
        let (span, none) = (build.binary(BinaryOp::Sub, far, near), build.integer(Kind::Long, 0));
        let span = build.select(Test::new(Cond::Lt, span, none), none, span);
        let step = build.graph.integer(self.stride).expect("the stride is constant");
        build.binary_with(BinaryOp::Div, span, step.abs())
    }

    /// Whether `left` is no further than `right`.
    pub fn within(&self, left: Value, right: Value) -> Test {
        Test::new(if self.direction == 1 { Cond::Le } else { Cond::Ge }, left, right)
    }
}

/// Combines the value that a phi starts with and `amount`.
pub fn advance(build: &mut Builder<'_, '_>, phi: Value, op: BinaryOp, amount: Value) {
    let first = build.graph.resolved(build.graph.inputs(phi)[0]);
    build.graph.inputs_mut(phi)[0] = build.binary(op, first, amount);
}
