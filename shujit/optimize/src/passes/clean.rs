//! Removing phis that have one value, and nodes that nothing needs.

use crate::ir::{Graph, Op, Order, Value};

pub fn clean(graph: &mut Graph, order: &Order) {
    while remove_trivial_phis(graph, order) {}
    graph.resolve_aliases();
    let is_needed = find_needed(graph, order);
    for &block in &order.blocks {
        let mut lists = [std::mem::take(&mut graph[block].phis), std::mem::take(&mut graph[block].nodes)];
        for list in &mut lists {
            // Value numbering must not find it again.
            list.extract_if(.., |value| !is_needed[value.index()]).for_each(|value| graph[value].op = Op::Nothing);
        }
        [graph[block].phis, graph[block].nodes] = lists;
    }
}

/// Returns whether there were any.
fn remove_trivial_phis(graph: &mut Graph, order: &Order) -> bool {
    let mut has_removed = false;
    for &block in &order.blocks {
        for position in (0..graph[block].phis.len()).rev() {
            let phi = graph[block].phis[position];
            let mut others = graph.inputs(phi).iter().map(|&input| graph.resolved(input)).filter(|&input| input != phi);
            if let Some(only) = others.next().filter(|&first| others.all(|other| other == first)) {
                drop(others);
                graph.replace(phi, only);
                graph[block].phis.swap_remove(position);
                has_removed = true;
            }
        }
    }
    has_removed
}

fn find_needed(graph: &Graph, order: &Order) -> Vec<bool> {
    let has_effect = |&value: &Value| match graph[value].op {
        Op::NewArray(_) => graph.inputs(value).len() == 1,
        op => !op.is_removable() && op != Op::Alias,
    };
    let mut work: Vec<Value> =
        order.blocks.iter().flat_map(|&block| graph.all_nodes(block)).filter(has_effect).collect();
    let mut is_needed = vec![false; graph.node_count()];
    work.iter().for_each(|value| is_needed[value.index()] = true);
    while let Some(value) = work.pop() {
        work.extend(graph.uses(value).filter(|used| !std::mem::replace(&mut is_needed[used.index()], true)));
    }
    is_needed
}
