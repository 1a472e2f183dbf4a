//! The order of the blocks in memory, so that few jumps are taken (Pettis and Hansen, 1990).

use super::lir::{Lir, Step};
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

/// The blocks in order, but for those that `targets` leads past. The cold ones come last.
pub fn arrange(lir: &Lir, targets: &[usize]) -> Vec<usize> {
    let blocks = || (0..lir.blocks.len()).filter(|&block| targets[block] == block);
    let mut edges: Vec<(f32, usize, usize)> = Vec::new();
    for from in blocks() {
        let data = &lir.blocks[from];
        match lir.steps_of(&lir.insts[data.insts.end - 1]).last() {
            Some(Step::Branch(_, sides)) => {
                let sides = sides.map(|side| (lir.blocks[side.0 as usize].frequency, from, targets[side.0 as usize]));
                edges.extend(sides.into_iter().filter(|&(_, _, to)| to > from));
            }
            // Falling through here saves an instruction too.
            Some(Step::Continue(to)) if targets[to.0 as usize] > from => {
                edges.push((2.0 * data.frequency, from, targets[to.0 as usize]));
            }
            _ => {}
        }
    }
    edges.sort_by(|left, right| right.0.total_cmp(&left.0));

    let (mut next, mut follows) = (vec![None; lir.blocks.len()], vec![false; lir.blocks.len()]);
    for (_, from, to) in edges {
        let are_alike = lir.blocks[from].is_cold == lir.blocks[to].is_cold;
        if are_alike && next[from].is_none() && !follows[to] {
            (next[from], follows[to]) = (Some(to), true);
        }
    }
    let chain = |first: usize| std::iter::successors(Some(first), |&block| next[block]);
    let mut firsts: Vec<usize> = blocks().filter(|&block| !follows[block]).collect();
    firsts.sort_by_key(|&first| lir.blocks[first].is_cold);
    firsts.into_iter().flat_map(chain).collect()
}
