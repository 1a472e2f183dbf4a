//! Which blocks are so rare that they go after all the others.

use crate::ir::{Graph, Order};

/// The side of a branch with less than this share is cold.
const COLD_SHARE: f32 = 0.1;

/// By position in the order.
pub fn find_cold(graph: &Graph, order: &Order) -> Vec<bool> {
    let mut is_cold = vec![false; order.blocks.len()];
    for (position, &block) in order.blocks.iter().enumerate().skip(1) {
        let data = &graph[block];
        let mut earlier =
            data.predecessors.iter().map(|&before| order.position(before)).filter(|&before| before < position);
        // A loop's exit is as usual as its entry.
        let left = order
            .loop_of(data.predecessors[0])
            .map(|index| &order.loops[index])
            .filter(|cycle| !order.contains(cycle, block));
        let usual = graph[left.map_or(data.predecessors[0], |cycle| cycle.preheader)].frequency;
        // Each of many cases is rare.
        let usual = usual / (graph[data.predecessors[0]].successors.len() / 2).max(1) as f32;
        is_cold[position] = earlier.all(|before| is_cold[before])
            || (data.predecessors.len() == 1 && data.frequency < COLD_SHARE * usual);
    }
    is_cold
}
