//! Taking polls off the paths that need none.
//!
//! A loop that an array bounds runs without: a stop then waits about as long as it would for the copy of that array.

use crate::ir::{Block, Graph, Loop, Op, Order, Value};

/// A poll gives way to those of inner loops only if they run in less than this share of its turns.
const WORTHWHILE_SHARE: f32 = 0.5;

fn take_poll(graph: &mut Graph, block: Block) -> Option<Value> {
    let position = graph[block].nodes.iter().position(|&node| graph[node].op == Op::Poll)?;
    Some(graph[block].nodes.remove(position))
}

/// Removes the poll of a loop with few enough turns. The loops directly in it poll on entry instead.
pub fn remove_from_loop(graph: &mut Graph, order: &Order, cycle: &Loop) {
    let mut nodes = order.body(cycle).iter().flat_map(|&block| &graph[block].nodes);
    if nodes.any(|&node| matches!(graph[node].op, Op::Call { .. })) {
        return;
    }
    let own = order.loop_of(cycle.header);
    let inner_loops = order.loops.iter().filter(|inner| inner.outer == own);
    let entry_of = |inner: &Loop| Some((inner.preheader, inner.entry_position(graph)?));
    let Some(entries) = inner_loops.map(entry_of).collect::<Option<Vec<_>>>() else { return };
    let polls_to_come: f32 = entries.iter().map(|&(block, _)| graph[block].frequency).sum();
    if polls_to_come >= WORTHWHILE_SHARE * graph[cycle.header].frequency || take_poll(graph, cycle.header).is_none() {
        return;
    }
    for (block, position) in entries {
        let entry = graph[graph[block].nodes[position]];
        let poll = graph.add(Op::Poll, entry.kind, &[], entry.site);
        (graph[poll].state, graph[poll].block) = (entry.state, block);
        graph[block].nodes.insert(position, poll);
    }
}

/// Moves the entry's poll past the branches that return at once, as a recursion's base cases do.
pub fn defer_from_entry(graph: &mut Graph, order: &Order) {
    let only_computes = |graph: &Graph, block: Block| {
        let is_harmless = |op: Op| op.is_pure() || matches!(op, Op::Parameter(_) | Op::Poll);
        graph[block].nodes.iter().all(|&node| is_harmless(graph[node].op))
    };
    let mut block = Block::ENTRY;
    while let [first, second] = graph[block].successors[..]
        && only_computes(graph, block)
    {
        let returns = |side: Block| graph[graph[side].end].op == Op::Return && only_computes(graph, side);
        let onward = [(first, second), (second, first)].into_iter().find(|&(side, _)| returns(side));
        let Some((_, onward)) = onward.filter(|&(_, onward)| order.loop_of(onward).is_none()) else { return };
        let Some(poll) = take_poll(graph, block) else { return };
        graph[poll].block = onward;
        graph[onward].nodes.insert(0, poll);
        block = onward;
    }
}
