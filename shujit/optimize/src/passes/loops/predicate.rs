//! Testing, before a counted loop, all the indices that it will use.
//!
//! An index that moves by equal steps is in bounds throughout if it is at both ends. A loop that would leave
//! early, or throw, fails the test needlessly; it then deoptimises once, and keeps its checks.

use jvm_classfile::{BasicType, BinaryOp, Kind};

use super::counted::{Counted, Region};
use crate::build::{Builder, Test};
use crate::ir::{Cond, Reason, Type, Value};

/// Adds guards to one loop's preheader.
pub struct Predicates<'a> {
    region: Region<'a>,
    counted: Counted,
    state: Value,
    /// What a slope is multiplied by to reach the last turn, once that is computed.
    distance: Option<Value>,
    has_met_array: bool,
}

impl<'a> Predicates<'a> {
    /// `state` is the loop's entry.
    pub fn new(region: Region<'a>, counted: Counted, state: Value) -> Self {
        Self { region, counted, state, distance: None, has_met_array: false }
    }

    /// Whether an array's length bounds the number of turns.
    pub fn bounds_turns(&self) -> bool {
        self.distance.is_some() && self.has_met_array
    }

    /// Whether a guard is the loop's own test.
    pub fn is_exit(&self, guard: Value) -> bool {
        guard == self.counted.exit
    }

    /// Makes sure that `index` is below the invariant `length` in every turn, if it can.
    pub fn cover(&mut self, build: &mut Builder<'_, '_>, index: Value, length: Value) -> bool {
        let slope = (build.type_of(length).min >= 0).then(|| self.slope(build, index)).flatten();
        let Some(slope) = slope.filter(|&slope| slope != 0) else { return false };
        let first = self.region.at_first_turn(build, index);
        build.guard_within(Test::new(Cond::Below, first, length), Reason::Predicate, self.state);
        let distance = self.distance.unwrap_or_else(|| self.compute_distance(build));
        self.distance = Some(distance);
        self.has_met_array |= build.graph.integer(length) != Some(i32::MAX.into());
        let (first, length) = (build.convert(BasicType::Long, first), build.convert(BasicType::Long, length));
        let moved = build.binary_with(BinaryOp::Mul, distance, slope);
        let last = build.binary(BinaryOp::Add, first, moved);
        build.guard_within(Test::new(Cond::Below, last, length), Reason::Predicate, self.state);
        true
    }

    /// How far an index moves in a turn. A long one, as into a memory segment, follows an int that must not wrap round.
    fn slope(&mut self, build: &mut Builder<'_, '_>, index: Value) -> Option<i64> {
        if build.kind(index) == Kind::Int {
            return self.region.slope(&build.graph, &self.counted, index);
        }
        let ((narrow, factor), highest) = (self.region.widened(&build.graph, index)?, build.int(i32::MAX));
        self.cover(build, narrow, highest).then_some(self.slope(build, narrow)? * factor)
    }

    fn compute_distance(&self, build: &mut Builder<'_, '_>) -> Value {
        let counted @ Counted { first, stride, direction, lead, .. } = self.counted;
        let (start, bound) = (build.convert(BasicType::Long, first), counted.bound(build));
        let was_tested = lead == 0 && build.simplify(Test::new(counted.cond, first, counted.limit)) == Err(true);
        let last = if was_tested { bound } else { build.select(counted.within(start, bound), bound, start) };

        // The last turn must end the loop, and not wrap round.
        let step = build.convert(BasicType::Long, stride);
        let next = build.binary(BinaryOp::Add, last, step);
        let tested = build.binary_with(BinaryOp::Add, next, lead * direction);
        let edge = build.integer(Kind::Long, if direction == 1 { i32::MAX } else { i32::MIN }.into());
        build.guard_within(counted.within(tested, edge), Reason::Predicate, self.state);

        let span = if direction == 1 {
            build.binary(BinaryOp::Sub, last, start)
        } else {
            build.binary(BinaryOp::Sub, start, last)
        };
        build.refine(span, Type::range(0, u32::MAX.into()));
        match build.graph.integer(stride) {
            Some(step) => build.binary_with(BinaryOp::Div, span, step.abs()),
            None => {
                let advances = build.test_with(Cond::Gt, stride, 0);
                build.guard_within(advances, Reason::Predicate, self.state);
                span
            }
        }
    }
}
