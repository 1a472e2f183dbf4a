//! The order of the blocks in memory, so that few jumps are taken (Pettis and Hansen, 1990).

use jvm_heap::CACHE_LINE;

use super::lir::{Lir, Step};
use crate::ir::{Block, Graph, Op, Order};

/// The side of a branch with less than this share is cold.
const COLD_SHARE: f32 = 0.1;

/// A loop that crosses a cache line takes a cycle more each turn. Padding takes time too, on each entry.
const TURNS_WORTH_PADDING: f32 = 2.0;
const TURNS_WORTH_A_LINE: f32 = 32.0;

/// What the address of a block that is not cold should be a multiple of.
pub fn alignment(graph: &Graph, order: &Order, block: Block) -> usize {
    let Some(cycle) = order.loop_of(block).map(|index| &order.loops[index]) else { return 1 };
    let data = &graph[block];
    let is_case = matches!(data.predecessors[..], [before] if matches!(graph[graph[before].end].op, Op::Switch(_)));
    let turns = if data.is_loop_header { data.frequency / graph[cycle.preheader].frequency } else { 0.0 };
    if turns >= TURNS_WORTH_A_LINE {
        CACHE_LINE
    } else if cycle.is_innermost && (turns > TURNS_WORTH_PADDING || is_case) {
        CACHE_LINE / 2
    } else {
        1
    }
}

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
