//! Unrolling counted loops whose body is one chain of blocks.
//!
//! A new loop, which does several turns at a time, goes in front. The old loop stays for the rest, and always
//! does the last turn, so no value of the new loop is used after it.
//! Where the body may leave early, before it has written anything, the old loop repeats that turn and leaves.

use jvm_classfile::{BasicType, BinaryOp, Kind};

use super::counted::{Counted, Region};
use crate::build::{Builder, Path, Test};
use crate::ir::{Access, Cond, Graph, Loop, Op, Order, Value, Writes};

/// The most nodes in an unrolled body, and in a loop that is unrolled completely.
const MOST_NODES: usize = 128;
const MOST_NODES_WITHOUT_LOOP: usize = 128;
const MOST_COPIES: usize = 4;
/// A loop is unrolled if it usually makes this many turns for each copy.
const TURNS_PER_COPY: f32 = 4.0;

struct Unroller<'a> {
    region: Region<'a>,
    counted: Counted,
    phis: Vec<Value>,
    /// The nodes of one turn, with the branches that leave early.
    body: Vec<Value>,
}

/// A way into the old loop, with the values of its phis.
type Entrance = (Path, Vec<Value>);

/// What stands for the loop's values in one copy.
type Copies = Vec<(Value, Value)>;

pub fn unroll(build: &mut Builder<'_, '_>, order: &Order, cycle: &Loop) {
    let (graph, region) = (&build.graph, Region { order, cycle });
    let Some((counted, stride)) =
        region.counted(graph).and_then(|counted| Some((counted, graph.integer(counted.stride)?)))
    else {
        return;
    };
    let Some(body) = find_chain(graph, region, counted.exit) else { return };
    let is_straight = graph[counted.exit].block == cycle.header;
    let (size, usual_turns) = (body.len().max(1), graph[cycle.header].frequency / graph[cycle.preheader].frequency);
    let unroller = Unroller { region, counted, phis: graph[cycle.header].phis.clone(), body };
    build.resume(Path::at(cycle.preheader));
    let (bound, further_turns) = (counted.bound(build), counted.further_turns(build));
    let copies = (MOST_NODES / size).min(MOST_COPIES).min((usual_turns / TURNS_PER_COPY) as usize);
    match build.graph.integer(further_turns).map(|turns| turns as usize) {
        Some(turns) if is_straight && turns * size <= MOST_NODES_WITHOUT_LOOP => {
            unroller.unroll_completely(build, turns)
        }
        _ if copies > 1 => unroller.add_main_loop(build, 1 << copies.ilog2(), bound, stride),
        _ => {}
    }
    build.take();
}

/// The loop's nodes but for its own test, if they can be copied.
fn find_chain(graph: &Graph, Region { order, cycle }: Region<'_>, exit: Value) -> Option<Vec<Value>> {
    let (mut body, mut has_written) = (Vec::new(), false);
    for data in order.body(cycle).iter().map(|&block| &graph[block]) {
        if data.successors.iter().filter(|&&successor| order.contains(cycle, successor)).count() != 1 {
            return None;
        }
        for &node in data.nodes.iter().chain([&data.end]).filter(|&&node| node != exit) {
            match graph[node].op {
                Op::Jump => continue,
                Op::Poll => {}
                Op::Branch(_) if !has_written => {}
                Op::Branch(_) | Op::Switch(_) | Op::Call { .. } => return None,
                op if op.is_safepoint() => return None,
                op => has_written |= op.writes().is_some(),
            }
            body.push(node);
        }
    }
    Some(body)
}

impl Unroller<'_> {
    fn first_values(&self, build: &Builder<'_, '_>) -> Vec<Value> {
        self.phis.iter().map(|&phi| build.graph.inputs(phi)[0]).collect()
    }

    /// Does all turns but the last in the preheader.
    fn unroll_completely(&self, build: &mut Builder<'_, '_>, turns: usize) {
        let values = self.copy_turns(build, self.first_values(build), turns, None);
        self.phis.iter().zip(values).for_each(|(&phi, value)| build.graph.inputs_mut(phi)[0] = value);
        let (graph, Loop { header, latch, .. }) = (&mut build.graph, self.region.cycle.clone());
        let stride = graph.integer(self.counted.stride).unwrap_or_default();
        let tested = graph
            .integer(graph.inputs(self.counted.counter)[0])
            .map(|last| last + stride + self.counted.lead * self.counted.direction);
        if graph[header].end == self.counted.exit && tested.is_some_and(|tested| i32::try_from(tested).is_ok()) {
            graph.rewrite(self.counted.exit, Op::Jump, &[]);
            graph[header].successors.retain(|&mut successor| successor != latch);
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
        let mut entrances = Vec::new();
        let nexts = self.copy_turns(build, phis.clone(), copies, Some(&mut entrances));
        phis.iter().zip(&nexts).for_each(|(&phi, &next)| build.graph.inputs_mut(phi)[1] = next);
        let [repeating, leaving] =
            build.branch(has_room(nexts[position.expect("the counter is a phi")]), 1.0 - entries / turns);
        build.resume(repeating);
        build.close_loop(main);

        entrances.extend(leaving.map(|path| (path, nexts)).into_iter().chain(skipping.map(|path| (path, firsts))));
        let (paths, values): (Vec<Path>, Vec<Vec<Value>>) = entrances.into_iter().unzip();
        build.merge(paths);
        for (position, &phi) in self.phis.iter().enumerate() {
            build.graph.inputs_mut(phi)[0] =
                build.phi(&values.iter().map(|values| values[position]).collect::<Vec<_>>());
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
    ///
    /// For a new loop, it adds the early ways out to `entrances`.
    fn copy_turns(
        &self,
        build: &mut Builder<'_, '_>,
        mut values: Vec<Value>,
        count: usize,
        mut entrances: Option<&mut Vec<Entrance>>,
    ) -> Vec<Value> {
        let (mut first_turn, is_loop) = (Copies::new(), entrances.is_some());
        for turn in 0..count {
            let mut copies: Copies = self.phis.iter().copied().zip(values.iter().copied()).collect();
            for &node in &self.body {
                match (build.graph[node].op, &mut entrances) {
                    (Op::Poll, _) if !is_loop || turn > 0 => {}
                    (Op::Branch(cond), Some(entrances)) => {
                        entrances.push(self.copy_way_out(build, node, cond, &copies, &values))
                    }
                    _ => {
                        let later = Some((&first_turn, turn)).filter(|_| is_loop && turn > 0);
                        let copy = self.copy_node(build, node, &mut copies, later);
                        copies.push((node, copy));
                    }
                }
            }
            values = self.phis.iter().map(|&phi| copy_of(&copies, build.graph.inputs(phi)[1])).collect();
            if turn == 0 {
                first_turn = copies;
            }
        }
        values
    }

    /// Copies a branch that leaves the loop, in a turn that began with `values`.
    fn copy_way_out(
        &self,
        build: &mut Builder<'_, '_>,
        branch: Value,
        cond: Cond,
        copies: &Copies,
        values: &[Value],
    ) -> Entrance {
        let (from, Region { order, cycle }) = (&build.graph[build.graph[branch].block], self.region);
        let stays_if_true = order.contains(cycle, from.successors[0]);
        let share = build.graph[from.successors[usize::from(stays_if_true)]].frequency / from.frequency;
        let operands = build.graph.operands::<2>(branch).map(|operand| copy_of(copies, operand));
        let ended = build.end(Op::Branch(cond), &operands, Value::NONE).expect("the copy goes on");
        let [first, second] =
            [stays_if_true, !stays_if_true].map(|stays| build.fork(&ended, if stays { 1.0 - share } else { share }));
        let (staying, leaving) = if stays_if_true { (first, second) } else { (second, first) };
        // A stepped counter is computed again on the way out, so that the loop need not.
        build.resume(leaving);
        let recompute = |&value: &Value| match build.graph.with_constant(value, BinaryOp::Add) {
            Some(_) => build.append(
                Op::Binary(BinaryOp::Add),
                build.kind(value),
                &build.graph.operands::<2>(value),
                Value::NONE,
            ),
            None => value,
        };
        let values = values.iter().map(recompute).collect();
        let leaving = build.take().expect("it was resumed");
        build.resume(staying);
        (leaving, values)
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
