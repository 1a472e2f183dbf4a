//! One bounds check for all the constant indices that a block uses in an array.
//!
//! The first check takes on the highest index. If that fails too soon, its place gets a branch next time.

use crate::ir::{Cond, Graph, Op, Order, Reason, Value};

pub fn merge_checks(graph: &mut Graph, order: &Order) {
    let mut firsts: Vec<Value> = Vec::new();
    for &block in &order.blocks {
        let mut nodes = std::mem::take(&mut graph[block].nodes);
        firsts.clear();
        nodes.retain(|&node| {
            let Some((length, index)) = constant_check(graph, node) else { return true };
            let Some(&first) = firsts.iter().find(|&&first| graph.inputs(first)[0] == length) else {
                firsts.push(node);
                return true;
            };
            if constant_check(graph, first).is_some_and(|(_, highest)| highest < index) {
                graph.inputs_mut(first)[1] = graph.inputs(node)[1];
            }
            false
        });
        graph[block].nodes = nodes;
    }
}

/// The length and the index, if the node checks a constant index.
fn constant_check(graph: &Graph, node: Value) -> Option<(Value, u64)> {
    let [length, index] = (graph[node].op == Op::Guard(Cond::Above, Reason::Check)).then(|| graph.operands(node))?;
    Some((length, graph.bits(index)?))
}
