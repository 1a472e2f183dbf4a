//! Moving cheap arithmetic down to where it is used, or out of the code.

use jvm_classfile::BinaryOp;

use crate::ir::{Block, Graph, Math, Op, Order, Type, Value};

/// Makes one operation of `x & ~y`, and of `x & !y` on booleans.
pub fn merge_complements(graph: &mut Graph, order: &Order) {
    for &block in &order.blocks {
        for position in 0..graph[block].nodes.len() {
            let node = graph[block].nodes[position];
            if graph[node].op != Op::Binary(BinaryOp::And) {
                continue;
            }
            let [left, right] = graph.operands(node);
            let operands = [(left, right), (right, left)].into_iter().find_map(|(kept, complement)| {
                let (cleared, mask) = graph.with_constant(complement, BinaryOp::Xor)?;
                let flips_all = mask == -1 || (mask == 1 && graph.type_of(kept).fits(Type::range(0, 1)));
                (flips_all && !graph[kept].op.is_constant()).then_some([kept, cleared])
            });
            operands.inspect(|operands| graph.rewrite(node, Op::Math(Math::AndNot), operands));
        }
    }
}

/// Moves what is computed from one value to the last block that comes before all its uses, and drops it if it has none.
///
/// Such a move keeps no more values alive than before.
pub fn sink_across_blocks(graph: &mut Graph, order: &Order) {
    let mut wanted_in: Vec<Option<Block>> = vec![None; graph.node_count()];
    for &block in &order.blocks {
        for &phi in &graph[block].phis {
            let edges = graph.inputs(phi).iter().zip(&graph[block].predecessors);
            edges.for_each(|(&input, &before)| note_use(graph, &mut wanted_in, input, before));
        }
    }
    for &block in order.blocks.iter().rev() {
        graph.uses(graph[block].end).for_each(|used| note_use(graph, &mut wanted_in, used, block));
        for position in (0..graph[block].nodes.len()).rev() {
            let node = graph[block].nodes[position];
            let is_movable =
                graph[node].is_cheap() && graph.uses(node).filter(|&used| !graph[used].op.floats()).count() == 1;
            let suits = |later: Block| order.loop_of(later) == order.loop_of(block) && graph.dominates(block, later);
            match wanted_in[node.index()] {
                None if is_movable => {
                    graph[block].nodes.remove(position);
                    continue;
                }
                Some(later) if is_movable && later != block && suits(later) => {
                    graph[block].nodes.remove(position);
                    // A caught exception must stay first.
                    let first = graph[later].nodes.iter().take_while(|&&node| graph[node].op == Op::Caught).count();
                    graph[later].nodes.insert(first, node);
                    graph[node].block = later;
                }
                _ => {}
            }
            graph.uses(node).for_each(|used| note_use(graph, &mut wanted_in, used, graph[node].block));
        }
    }
}

fn note_use(graph: &Graph, wanted_in: &mut [Option<Block>], used: Value, block: Block) {
    let known = wanted_in[used.index()];
    let common = known.map_or(block, |known| graph.common_dominator(known, block));
    if known != Some(common) {
        wanted_in[used.index()] = Some(common);
        if graph[used].op.floats() {
            graph.uses(used).for_each(|inner| note_use(graph, wanted_in, inner, common));
        }
    }
}

/// Moves the step of a counter down to its first use in the block.
///
/// `a[i++]` adds before it checks. The check's state needs the old counter, so the two could not share a register.
pub fn sink_steps(graph: &mut Graph, order: &Order) {
    let mut waiting: Vec<Value> = Vec::new();
    for &block in &order.blocks {
        if !graph[block].nodes.iter().any(|&node| is_step(graph, node)) {
            continue;
        }
        let mut nodes = Vec::with_capacity(graph[block].nodes.len());
        for node in std::mem::take(&mut graph[block].nodes) {
            // A call must stay last before its catch, and nothing is gained by keeping an operand across one.
            let is_barrier = graph[node].op.is_safepoint();
            nodes.extend(waiting.extract_if(.., |&mut step| is_barrier || needs(graph, node, step)));
            if is_step(graph, node) { waiting.push(node) } else { nodes.push(node) }
        }
        nodes.append(&mut waiting);
        graph[block].nodes = nodes;
    }
}

/// Takes out of the code the sums with a constant that only states use, as an unrolled loop's counters are.
pub fn leave_sums_to_states(graph: &mut Graph, order: &Order) {
    let mut is_used_by_code = vec![false; graph.node_count()];
    for user in order.blocks.iter().flat_map(|&block| graph.all_nodes(block)) {
        graph.inputs(user).iter().for_each(|input| is_used_by_code[input.index()] = true);
    }
    for &block in &order.blocks {
        let mut nodes = std::mem::take(&mut graph[block].nodes);
        nodes.retain(|&node| {
            let sum = graph.with_constant(node, BinaryOp::Add).filter(|_| !is_used_by_code[node.index()]);
            let Some((base, Ok(amount))) = sum.map(|(base, amount)| (base, amount.try_into())) else { return true };
            graph.rewrite(node, Op::Sum(amount), &[base]);
            false
        });
        graph[block].nodes = nodes;
    }
}

/// Whether it adds a constant to a phi.
fn is_step(graph: &Graph, node: Value) -> bool {
    graph.with_constant(node, BinaryOp::Add).is_some_and(|(old, _)| graph[old].op == Op::Phi)
}

fn needs(graph: &Graph, user: Value, value: Value) -> bool {
    graph.uses(user).any(|used| used == value || (graph[used].op.floats() && needs(graph, used, value)))
}
