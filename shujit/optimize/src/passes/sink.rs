//! Moving the step of a counter down to its first use in the block, or out of the code.
//!
//! `a[i++]` adds before it checks. The check's state needs the old counter, so the two could not share a register.

use jvm_classfile::BinaryOp;

use crate::ir::{Graph, Op, Order, Value};

pub fn sink(graph: &mut Graph, order: &Order) {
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
