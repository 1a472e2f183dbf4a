//! Unrolling counted loops whose body is one block.
//!
//! A new loop, which does several turns at a time, goes in front. The old loop stays for the rest, and always
//! does the last turn, so no value of the new loop is used after it. A vector loop would take the same place.

use jvm_classfile::{BasicType, BinaryOp, Kind};

use super::counted::{Counted, Region};
use crate::build::{Builder, Path, Test};
use crate::ir::{Access, Cond, Loop, Op, Order, Value, Writes};

/// The most nodes in an unrolled body, and in a loop that is unrolled completely.
const MOST_NODES: usize = 64;
const MOST_NODES_WITHOUT_LOOP: usize = 128;
const MOST_COPIES: usize = 4;
/// A loop is unrolled if it usually makes this many turns for each copy.
const TURNS_PER_COPY: f32 = 4.0;

struct Unroller<'a> {
    region: Region<'a>,
    counted: Counted,
    phis: Vec<Value>,
    body: Vec<Value>,
}

/// What stands for the loop's values in one copy.
type Copies = Vec<(Value, Value)>;

pub fn unroll(build: &mut Builder<'_, '_>, order: &Order, cycle: &Loop) {
    let (graph, region) = (&build.graph, Region { order, cycle });
    let Some((counted, stride)) =
        region.counted(graph).and_then(|counted| Some((counted, graph.integer(counted.stride)?)))
    else {
        return;
    };
    let body: Vec<Value> = graph[cycle.header].nodes.iter().copied().filter(|&node| node != counted.exit).collect();
    let is_simple = |&node: &Value| {
        graph[node].op == Op::Poll || !graph[node].op.is_safepoint() && !matches!(graph[node].op, Op::Call { .. })
    };
    if graph[counted.exit].block != cycle.header || !body.iter().all(is_simple) {
        return;
    }
    let (size, usual_turns) = (body.len().max(1), graph[cycle.header].frequency / graph[cycle.preheader].frequency);
    let unroller = Unroller { region, counted, phis: graph[cycle.header].phis.clone(), body };
    build.resume(Path::at(cycle.preheader));
    let bound = counted.bound(build);
    let further_turns = build
        .graph
        .integer(bound)
        .zip(build.graph.integer(counted.first))
        .map(|(bound, first)| ((bound - first) / stride).max(0) as usize);
    let copies = (MOST_NODES / size).min(MOST_COPIES).min((usual_turns / TURNS_PER_COPY) as usize);
    match further_turns {
        Some(turns) if turns * size <= MOST_NODES_WITHOUT_LOOP => unroller.unroll_completely(build, turns),
        _ if copies > 1 => unroller.add_main_loop(build, 1 << copies.ilog2(), bound, stride),
        _ => {}
    }
    build.take();
}

impl Unroller<'_> {
    fn first_values(&self, build: &Builder<'_, '_>) -> Vec<Value> {
        self.phis.iter().map(|&phi| build.graph.inputs(phi)[0]).collect()
    }

    /// Does all turns but the last in the preheader.
    fn unroll_completely(&self, build: &mut Builder<'_, '_>, turns: usize) {
        let values = self.copy_turns(build, self.first_values(build), turns, false);
        self.phis.iter().zip(values).for_each(|(&phi, value)| build.graph.inputs_mut(phi)[0] = value);
        let (graph, Loop { header, latch, .. }) = (&mut build.graph, self.region.cycle.clone());
        let stride = graph.integer(self.counted.stride).unwrap_or_default();
        let tested = graph
            .integer(graph.inputs(self.counted.counter)[0])
            .map(|last| last + stride + self.counted.lead * self.counted.direction);
        if graph[header].end == self.counted.exit && tested.is_some_and(|tested| i32::try_from(tested).is_ok()) {
            graph.rewrite(self.counted.exit, Op::Jump, &[]);
            graph[header].successors.retain(|&successor| successor != latch);
            graph[header].predecessors.pop();
            graph[header].is_loop_header = false;
            std::mem::take(&mut graph[header].phis)
                .into_iter()
                .for_each(|phi| graph.replace(phi, graph.inputs(phi)[0]));
        }
    }

    fn add_main_loop(&self, build: &mut Builder<'_, '_>, copies: usize, bound: Value, stride: i64) {
        let (Loop { header, preheader, .. }, direction) = (self.region.cycle.clone(), self.counted.direction);
        // The counter must stay short of this, so that the old loop has a turn left.
        let limit = build.binary_with(BinaryOp::Sub, bound, copies as i64 * stride - direction);
        let edge = build.integer(Kind::Long, if direction == 1 { i32::MIN } else { i32::MAX }.into());
        let limit = build.select(self.counted.within(edge, limit), limit, edge);
        let limit = build.convert(BasicType::Int, limit);
        let has_room = |counter: Value| Test::new(if direction == 1 { Cond::Lt } else { Cond::Gt }, counter, limit);
        if build.simplify(has_room(self.counted.first)) == Err(false) {
            return;
        }

        let (turns, entries) = (build.graph[header].frequency / copies as f32, build.graph[preheader].frequency);
        let (firsts, position) =
            (self.first_values(build), self.phis.iter().position(|&phi| phi == self.counted.counter));
        build.graph[preheader].successors.clear();
        let [entering, skipping] = build.branch(has_room(self.counted.first), 1.0 - entries / (turns + entries));
        build.resume(entering);
        let main = build.open_loop(turns, &Writes::everything());
        let phis: Vec<Value> = firsts.iter().map(|&first| build.loop_phi(first)).collect();
        let nexts = self.copy_turns(build, phis.clone(), copies, true);
        phis.iter().zip(&nexts).for_each(|(&phi, &next)| build.graph.inputs_mut(phi)[1] = next);
        let [repeating, leaving] =
            build.branch(has_room(nexts[position.expect("the counter is a phi")]), 1.0 - entries / turns);
        build.resume(repeating);
        build.close_loop(main);

        let was_skippable = skipping.is_some();
        build.merge(leaving.into_iter().chain(skipping).collect());
        for ((&phi, next), first) in self.phis.iter().zip(nexts).zip(firsts) {
            build.graph.inputs_mut(phi)[0] = if was_skippable { build.phi(&[next, first]) } else { next };
        }
        let last = build.end(Op::Jump, &[], Value::NONE).expect("the new loop ends").block;
        build.graph[last].successors.push(header);
        build.graph[header].predecessors[0] = last;
        self.region
            .order
            .body(self.region.cycle)
            .iter()
            .for_each(|&block| build.graph[block].frequency = entries * copies as f32 / 2.0);
    }

    /// Copies the body `count` times, from these values of the phis. Returns their values afterwards.
    fn copy_turns(&self, build: &mut Builder<'_, '_>, mut values: Vec<Value>, count: usize, polls: bool) -> Vec<Value> {
        let mut first_turn = Copies::new();
        for turn in 0..count {
            let mut copies: Copies = self.phis.iter().copied().zip(values).collect();
            for &node in &self.body {
                if build.graph[node].op != Op::Poll || (polls && turn == 0) {
                    let copy = self.copy_node(
                        build,
                        node,
                        &mut copies,
                        Some((&first_turn, turn)).filter(|_| polls && turn > 0),
                    );
                    copies.push((node, copy));
                }
            }
            values = self.phis.iter().map(|&phi| copy_of(&copies, build.graph.inputs(phi)[1])).collect();
            if turn == 0 {
                first_turn = copies;
            }
        }
        values
    }

    /// In a `later` turn, an element is reached from the first turn's index.
    fn copy_node(
        &self,
        build: &mut Builder<'_, '_>,
        value: Value,
        copies: &mut Copies,
        later: Option<(&Copies, usize)>,
    ) -> Value {
        let mut node = build.graph[value];
        let state = copy_floating(build, node.state, copies);
        let mut inputs: Vec<Value> = build.graph.inputs(value).iter().map(|&input| copy_of(copies, input)).collect();
        if let (Op::Load(access) | Op::Store(access), Some((first_turn, turn))) = (&mut node.op, later)
            && let index = build.graph.inputs(value)[1]
            && let Some(slope) = self.region.slope(&build.graph, &self.counted, index).filter(|&slope| slope != 0)
        {
            *access = Access { offset: access.offset + ((slope * turn as i64) << access.shift) as i32, ..*access };
            inputs[1] = copy_of(first_turn, index);
        }
        if let Op::Guard(cond, reason) = node.op {
            build.site = node.site;
            build.guard_within(Test::new(cond, inputs[0], inputs[1]), reason, state);
            return Value::NONE;
        }
        build.add_like(node, build.graph.type_of(value), &inputs, state)
    }
}

fn copy_of(copies: &Copies, value: Value) -> Value {
    copies.iter().find(|&&(old, _)| old == value).map_or(value, |&(_, copy)| copy)
}

fn copy_floating(build: &mut Builder<'_, '_>, value: Value, copies: &mut Copies) -> Value {
    let node = build.graph[value];
    if matches!(node.op, Op::State { .. } | Op::Virtual(_)) && copy_of(copies, value) == value {
        let old = build.graph.inputs(value).to_vec();
        let new: Vec<Value> = old.iter().map(|&input| copy_floating(build, input, copies)).collect();
        if new != old {
            copies.push((value, build.graph.add(node.op, node.kind, &new, node.site)));
        }
    }
    copy_of(copies, value)
}
