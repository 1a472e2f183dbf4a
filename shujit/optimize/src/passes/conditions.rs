//! Making one branch of `a && b` or `a || b`, where `a` may be hard to predict and `b` costs next to nothing.
//!
//! It works on the parser's graph, so that rebuilding can fold the result, and perhaps make a selection of it.

use jvm_classfile::{BinaryOp, Kind};

use crate::ir::{Block, Cond, Graph, Op, Order, Type, Value};

/// Each side of the first branch has at least this share.
const UNPREDICTABLE_SHARE: f32 = 0.2;
/// The most nodes that are run although the first test has settled the matter.
const MOST_SPECULATED: usize = 4;

/// Returns whether it has changed the graph.
pub fn merge_conditions(graph: &mut Graph, order: &Order) -> bool {
    let mut has_changed = false;
    for &block in order.blocks.iter().rev() {
        while let Some(sides) = find_pair(graph, order, block) {
            merge(graph, block, sides);
            has_changed = true;
        }
    }
    has_changed
}

fn tests_integers(graph: &Graph, block: Block) -> bool {
    let end = graph[block].end;
    matches!(graph[end].op, Op::Branch(_)) && matches!(graph[graph.inputs(end)[0]].kind, Kind::Int | Kind::Long)
}

/// Where a block that does nothing jumps to.
fn destination(graph: &Graph, block: Block) -> Option<Block> {
    let data = &graph[block];
    (data.nodes.is_empty() && graph[data.end].op == Op::Jump).then(|| data.successors[0])
}

/// Which side of `first` leads to a second test, and which side of that goes where the first one's other side does.
fn find_pair(graph: &Graph, order: &Order, first: Block) -> Option<[usize; 2]> {
    let is_cheap = |&node: &Value| graph[node].is_cheap();
    let is_likely = |&side: &Block| graph[side].frequency >= UNPREDICTABLE_SHARE * graph[first].frequency;
    let sides =
        Some(&graph[first].successors).filter(|sides| tests_integers(graph, first) && sides.iter().all(is_likely))?;
    [[0, 0], [0, 1], [1, 0], [1, 1]].into_iter().find(|&[onward, joining]| {
        let (second, early) = (&graph[sides[onward]], sides[1 - onward]);
        if !tests_integers(graph, sides[onward]) || second.nodes.len() > MOST_SPECULATED {
            return false;
        }
        let late = second.successors[joining];
        let Some(meeting) = destination(graph, early).filter(|&to| destination(graph, late) == Some(to)) else {
            return false;
        };
        let [early, late] = [early, late].map(|side| graph.edge_position(side));
        let agrees = |&phi: &Value| graph.resolved(graph.inputs(phi)[early]) == graph.resolved(graph.inputs(phi)[late]);
        // A loop's own test must stay as it is, to be counted.
        second.successors.iter().chain([&meeting]).all(|&block| order.loop_of(block) == order.loop_of(first))
            && second.nodes.iter().all(is_cheap)
            && graph[meeting].phis.iter().all(agrees)
    })
}

fn merge(graph: &mut Graph, first: Block, [onward, joining]: [usize; 2]) {
    let [second, early] = [onward, 1 - onward].map(|side| graph[first].successors[side]);
    let (late, meeting, ends) =
        (graph[second].successors[joining], graph[early].successors[0], [first, second].map(|block| graph[block].end));
    take_over(graph, first, second);

    let site = graph[ends[1]].site;
    let [no, yes] = [0, 1].map(|number| {
        let constant = graph.add(Op::Constant(number as u64), Kind::Int, &[], site);
        graph.declare(constant, Type::range(number, number));
        constant
    });
    let passes = [(ends[0], onward), (ends[1], 1 - joining)].map(|(end, side)| {
        let (Op::Branch(cond), [left, right]) = (graph[end].op, graph.operands(end)) else {
            unreachable!("it branches")
        };
        let cond = if side == 0 { cond } else { cond.negated(Kind::Int) };
        graph.add(Op::Select(cond), Kind::Int, &[left, right, yes, no], site)
    });
    let both = graph.add(Op::Binary(BinaryOp::And), Kind::Int, &passes, site);
    for node in passes.into_iter().chain([both]) {
        graph[node].block = first;
        graph[first].nodes.push(node);
    }
    graph.rewrite(ends[1], Op::Branch(if joining == 0 { Cond::Eq } else { Cond::Ne }), &[both, no]);

    let position = graph.edge_position(early);
    graph[late].frequency += graph[early].frequency;
    graph[meeting].predecessors.remove(position);
    for phi in graph[meeting].phis.clone() {
        let mut inputs = graph.inputs(phi).to_vec();
        inputs.remove(position);
        graph.rewrite(phi, Op::Phi, &inputs);
    }
    if graph[meeting].predecessors.len() == 1 {
        std::mem::take(&mut graph[meeting].phis).into_iter().for_each(|phi| graph.replace(phi, graph.inputs(phi)[0]));
        take_over(graph, late, meeting);
    }
}

/// Lets `block` go on with what `next` does, in place of its own end.
fn take_over(graph: &mut Graph, block: Block, next: Block) {
    let (nodes, successors) = (std::mem::take(&mut graph[next].nodes), std::mem::take(&mut graph[next].successors));
    let end = std::mem::take(&mut graph[next].end);
    nodes.iter().chain([&end]).for_each(|&node| graph[node].block = block);
    for &successor in &successors {
        graph[successor].predecessors.iter_mut().filter(|before| **before == next).for_each(|before| *before = block);
    }
    graph[block].nodes.extend(nodes);
    (graph[block].end, graph[block].successors) = (end, successors);
}
