//! Moving out of a loop what is the same in every turn: arithmetic, loads, guards, and bounds checks as a whole.
//!
//! A load or a division is safe only after the tests that have let its checks go. So once a test stays in the loop,
//! all that it is computed from is *tested*, and nothing leaves that could fault on what is computed from that.

use jvm_classfile::Kind;
use rustc_hash::FxHashSet;

use super::counted::{Counted, Region};
use super::predicate::Predicates;
use crate::build::{Builder, Path, Test};
use crate::ir::{Block, Cond, Graph, Loop, Node, Op, Order, Place, Reason, Value, Writes};
use crate::passes::polls;

/// A guard leaves only if it runs in at least this share of the turns, since it might fail where it would not run.
const USUAL_SHARE: f32 = 0.5;
/// A loop of at most this many turns needs no poll.
const SHORT_LOOP_TURNS: i64 = 1 << 12;

struct Hoister<'a> {
    region: Region<'a>,
    writes: Writes,
    /// The loop's [`Op::LoopEntry`].
    entry: Node,
    tested: FxHashSet<Value>,
}

pub fn hoist(build: &mut Builder<'_, '_>, order: &Order, cycle: &Loop) {
    let graph = &build.graph;
    let Some(position) = cycle.entry_position(graph) else { return };
    let entry = graph[graph[cycle.preheader].nodes[position]];
    let region = Region { order, cycle };
    let mut hoister = Hoister { region, writes: order.writes(graph, cycle), entry, tested: FxHashSet::default() };
    build.resume(Path::at(cycle.preheader));
    hoister.sweep(build, None);
    if let Some(counted) = region.counted(&build.graph) {
        let mut predicates = Predicates::new(region, counted, entry.state);
        if matches!(entry.op, Op::LoopEntry { may_predicate: true, .. }) {
            hoister.sweep(build, Some(&mut predicates));
        }
        if predicates.bounds_turns() || is_short(build, &counted) {
            polls::remove_from_loop(&mut build.graph, order, cycle);
        }
    }
    build.take();
}

/// Whether the loop makes few turns, or no more than an array has elements.
fn is_short(build: &Builder<'_, '_>, counted: &Counted) -> bool {
    let (first, limit) = (build.type_of(counted.first), build.type_of(counted.limit));
    let span = if counted.direction == 1 { limit.max - first.min } else { first.max - limit.min };
    let follows_array = build.graph[counted.limit].op == Op::ArrayLength && counted.direction == 1 && first.min >= 0;
    build
        .graph
        .integer(counted.stride)
        .is_some_and(|step| step.abs() == 1 && counted.lead == 0 && follows_array && counted.cond == Cond::Lt)
        || (build.graph.integer(counted.stride).is_some()
            && span <= SHORT_LOOP_TURNS
            && limit.max.max(-limit.min) < i64::from(i32::MAX / 2))
}

/// Adds to `found` a node's inputs and all that they are computed from. A new array goes with its length.
fn add_sources(graph: &Graph, node: Value, found: &mut FxHashSet<Value>) {
    let mut work = graph.inputs(node).to_vec();
    while let Some(value) = work.pop().map(|value| graph.resolved(value)) {
        match graph[value].op {
            op if op.floats() || !found.insert(value) => {}
            Op::NewArray(_) => work.push(graph.inputs(value)[0]),
            op if op.is_pure() => work.extend(graph.inputs(value)),
            _ => {}
        }
    }
}

impl Hoister<'_> {
    fn sweep(&mut self, build: &mut Builder<'_, '_>, mut predicates: Option<&mut Predicates<'_>>) {
        self.tested.clear();
        for &block in self.region.order.body(self.region.cycle) {
            let mut nodes = std::mem::take(&mut build.graph[block].nodes);
            nodes.retain(|&node| {
                let has_left = self.try_hoist(build, block, node)
                    || predicates.as_mut().is_some_and(|predicates| self.try_predicate(build, block, node, predicates));
                if !has_left && matches!(build.graph[node].op, Op::Guard(..)) {
                    add_sources(&build.graph, node, &mut self.tested);
                }
                !has_left
            });
            build.graph[block].nodes = nodes;
            add_sources(&build.graph, build.graph[block].end, &mut self.tested);
        }
    }

    fn rests_on_test(&self, graph: &Graph, node: Value) -> bool {
        let mut sources = FxHashSet::default();
        add_sources(graph, node, &mut sources);
        !sources.is_disjoint(&self.tested)
    }

    fn try_hoist(&self, build: &mut Builder<'_, '_>, block: Block, value: Value) -> bool {
        let (graph, cycle) = (&build.graph, self.region.cycle);
        let node = graph[value];
        let can_move = match node.op {
            Op::Load(access) => !access.is_ordered && access.place != Place::ANY && !self.writes.affect(access),
            Op::Guard(..) => {
                matches!(self.entry.op, Op::LoopEntry { may_hoist: true, .. })
                    && graph[block].frequency >= USUAL_SHARE * graph[cycle.header].frequency
            }
            Op::ThreadRoot(_) => !self.writes.names(Place::ANY),
            op => op.is_pure(),
        };
        let is_worthwhile = graph[block].frequency >= USUAL_SHARE * graph[cycle.preheader].frequency;
        if !can_move
            || !is_worthwhile
            || !graph.inputs(value).iter().all(|&input| self.region.is_invariant(graph, input))
        {
            return false;
        }
        let inputs: Vec<Value> = graph.inputs(value).iter().map(|&input| graph.resolved(input)).collect();
        match node.op {
            // What a guard proves of one operand may rest on a test of the other. No load owes its safety to a predicate.
            Op::Guard(_, reason) if reason != Reason::Predicate && self.rests_on_test(graph, value) => return false,
            op if op.can_fault() && self.rests_on_test(graph, value) => return false,
            Op::Guard(cond, reason) => {
                // A check that fails here may not have failed in its place, so the loop takes the blame.
                let (site, reason) =
                    if reason == Reason::Check { (self.entry.site, Reason::Hoisted) } else { (node.site, reason) };
                build.site = site;
                build.guard_within(Test::new(cond, inputs[0], inputs[1]), reason, self.entry.state);
            }
            _ => {
                let hoisted = build.add_like(node, graph.type_of(value), &inputs, Value::NONE);
                build.graph.replace(value, hoisted);
            }
        }
        true
    }

    fn try_predicate(
        &self,
        build: &mut Builder<'_, '_>,
        block: Block,
        guard: Value,
        predicates: &mut Predicates<'_>,
    ) -> bool {
        let graph = &build.graph;
        let Op::Guard(cond, _) = graph[guard].op else { return false };
        if !graph.dominates(block, self.region.cycle.latch) || predicates.is_exit(guard) {
            return false;
        }
        // The library often checks an index with two signed tests.
        let [index, bound] = graph.operands(guard).map(|operand| graph.resolved(operand));
        let length = match (cond, graph[bound].op) {
            (Cond::Below, _) => bound,
            // This one also shows how long the array is at least, if a test has bounded the index.
            (Cond::Lt, Op::ArrayLength) if !self.rests_on_test(graph, guard) => bound,
            (Cond::Ge, Op::Constant(0)) if graph[index].kind == Kind::Int => build.int(i32::MAX),
            _ => return false,
        };
        build.site = self.entry.site;
        self.region.is_invariant(&build.graph, length) && predicates.cover(build, index, length)
    }
}

/// In a loop where no object moves, finds the arrays' addresses once. A reference and an index cannot both be scaled.
pub fn hoist_addresses(build: &mut Builder<'_, '_>, order: &Order, cycle: &Loop) {
    let nodes: Vec<Value> = order.body(cycle).iter().flat_map(|&block| &build.graph[block].nodes).copied().collect();
    if nodes.iter().any(|&node| build.graph[node].op.is_safepoint()) {
        return;
    }
    build.resume(Path::at(cycle.preheader));
    let mut addresses: Vec<(Value, Value)> = Vec::new();
    for node in nodes {
        let (Op::Load(access) | Op::Store(access)) = build.graph[node].op else { continue };
        let [array, index] = build.graph.operands(node);
        let is_usual =
            build.graph[build.graph[node].block].frequency >= USUAL_SHARE * build.graph[cycle.header].frequency;
        let is_costly = access.shift > 0 || build.graph[array].op.is_constant();
        if index.exists()
            && is_costly
            && is_usual
            && build.kind(array) == Kind::Ref
            && (Region { order, cycle }).is_invariant(&build.graph, array)
        {
            if !addresses.iter().any(|&(known, _)| known == array) {
                addresses.push((array, build.append(Op::Address, Kind::Long, &[array], Value::NONE)));
            }
            build.graph.inputs_mut(node)[0] =
                addresses.iter().find(|&&(known, _)| known == array).expect("it was added").1;
        }
    }
    build.take();
}
