//! Doing most turns of a counted loop with vectors.
//!
//! One [`Op::Vector`] goes in the preheader, and the loop starts where that stops. The loop itself is untouched. It
//! always does the last turn, so nothing after it changes, and it does them all if the arrays overlap harmfully.
//!
//! A loop that still has a poll is left alone, so vectors never lengthen the wait for a safepoint.

mod overlap;
mod translate;

use jvm_classfile::{BasicType, BinaryOp, Kind};

use self::translate::{Translation, Translator};
use super::counted::{Counted, Region, advance};
use crate::build::{Builder, Path};
use crate::ir::{Access, Combine, Graph, Isa, Loop, Op, Order, Type, Value};

/// A loop that usually makes fewer turns stays scalar.
const FEWEST_USUAL_TURNS: f32 = 10.0;
const MOST_NODES: usize = 96;

/// A loop of one block that counts by a constant, and can only end at its test.
struct Candidate<'a> {
    region: Region<'a>,
    counted: Counted,
    /// Its loads and stores, in order.
    accesses: Vec<(Value, Access)>,
    /// The phis that move by a constant, with that.
    inductions: Vec<(Value, i64)>,
    /// The one other phi that it may have.
    total: Option<Value>,
}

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
    is_done
}

impl<'a> Candidate<'a> {
    fn of(graph: &Graph, region: Region<'a>) -> Option<Self> {
        let counted = region.counted(graph).filter(|counted| graph.integer(counted.stride).is_some())?;
        let header = &graph[region.cycle.header];
        // The exit's share is measured even where the loop's own frequency is guessed.
        let exits = header.successors.iter().filter(|&&block| !region.order.contains(region.cycle, block));
        if graph[counted.exit].block != region.cycle.header
            || header.nodes.len() > MOST_NODES
            || header.frequency < FEWEST_USUAL_TURNS * exits.map(|&exit| graph[exit].frequency).sum::<f32>()
        {
            return None;
        }
        let mut candidate = Self { region, counted, accesses: Vec::new(), inductions: Vec::new(), total: None };
        for &node in header.nodes.iter().filter(|&&node| node != counted.exit && !graph[node].op.is_pure()) {
            let (Op::Load(access) | Op::Store(access)) = graph[node].op else { return None };
            let array = graph.resolved(graph.inputs(node)[0]);
            let is_element = access == Access { offset: access.offset, ..Access::element(access.stored) };
            let is_array = graph[array].kind == Kind::Ref && region.is_invariant(graph, array);
            if !is_element || !is_array || access.stored == BasicType::Object {
                return None;
            }
            candidate.accesses.push((node, access));
        }
        for &phi in &header.phis {
            match region.slope(graph, &counted, phi) {
                Some(slope) => candidate.inductions.push((phi, slope)),
                None if candidate.total.is_none() => candidate.total = Some(phi),
                None => return None,
            }
        }
        Some(candidate)
    }

    /// If all elements have one size that is less than an int's, lanes of that size may do.
    fn narrow_lane(&self) -> Option<BasicType> {
        let fits = |lane: &BasicType| self.accesses.iter().all(|(_, access)| access.stored.size() == lane.size());
        [BasicType::Byte, BasicType::Short].into_iter().find(fits).filter(|_| self.total.is_none())
    }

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
