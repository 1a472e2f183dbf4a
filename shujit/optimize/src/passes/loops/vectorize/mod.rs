//! Doing most turns of a counted loop with vectors.
//!
//! One [`Op::Vector`] goes in the preheader, and the loop starts where that stops. The loop itself is untouched. It
//! always does the last turn, so nothing after it changes, and it does them all if the arrays overlap harmfully.
//!
//! A loop that still has a poll is left alone, so vectors never lengthen the wait for a safepoint.

mod candidate;
mod overlap;
mod translate;

use jvm_classfile::{BasicType, BinaryOp, Kind};

use self::candidate::{Candidate, FEWEST_USUAL_TURNS};
use self::translate::{Translation, Translator};
use super::counted::{Region, advance};
use crate::build::{Builder, Path};
use crate::ir::{Combine, Isa, Loop, Op, Order, Type, Value};

/// Returns whether it has vectorised the loop.
pub fn vectorize(build: &mut Builder<'_, '_>, order: &Order, cycle: &Loop, isa: Isa) -> bool {
    let Some(candidate) = Candidate::of(&build.graph, Region { order, cycle }) else { return false };
    build.resume(Path::at(cycle.preheader));
    // What a failed attempt leaves in the preheader is unused, and is cleaned away.
    let mut attempt = |narrow, isa| Translator::new(build, &candidate, narrow).translate(isa);
    let narrow = candidate.narrow_lane().and_then(|lane| attempt(Some(lane), isa));
    let translation = narrow.or_else(|| attempt(None, isa));
    // Only AVX2 makes choices.
    let translation = translation.or_else(|| (isa != Isa::Avx2).then(|| attempt(None, Isa::Avx2))?);
    let is_done = translation.and_then(|translation| candidate.insert(build, translation)).is_some();
    build.take();
    if is_done {
        let entries = build.graph[cycle.preheader].frequency;
        order.body(cycle).iter().for_each(|&block| build.graph[block].frequency = entries);
    }
    is_done
}

impl Candidate<'_> {
    /// Adds the node, and lets the loop start after the turns that it does.
    fn insert(&self, build: &mut Builder<'_, '_>, translation: Translation) -> Option<()> {
        let Translation { kernel, mut inputs, fixed_loads, reduction } = translation;
        let wanted = self.counted.further_turns(build);
        let hazards = overlap::hazards(build, &kernel, &inputs, &fixed_loads, wanted)?;
        let none = build.integer(Kind::Long, 0);
        let turns = hazards.into_iter().fold(wanted, |turns, test| build.select(test, none, turns));
        let turns = build.binary_with(BinaryOp::And, turns, -(kernel.fewest_lanes() as i64));
        if build.type_of(turns).fits(Type::range(0, FEWEST_USUAL_TURNS as i64)) {
            return None;
        }

        inputs.push(turns);
        let (op, kind) = (Op::Vector(build.graph.kernels.len() as u32), self.total.map(|total| build.kind(total)));
        build.graph.kernels.push(kernel);
        let result = build.append(op, kind.unwrap_or(Kind::Int), &inputs, Value::NONE);
        let turns = build.convert(BasicType::Int, turns);
        for &(phi, slope) in &self.inductions {
            let moved = build.binary_with(BinaryOp::Mul, turns, slope);
            advance(build, phi, BinaryOp::Add, moved);
        }
        match self.total.zip(reduction) {
            Some((phi, Combine::Binary(op))) => advance(build, phi, op, result),
            Some((phi, _)) => build.graph.inputs_mut(phi)[0] = result,
            None => {}
        }
        Some(())
    }
}
