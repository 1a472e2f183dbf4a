//! Which blocks run with a frame. A path that returns before it calls or spills makes none.

use regalloc2::{Edit, InstOrEdit, Output};

use super::lir::{Lir, Step};
use super::liveness::Liveness;

/// What a block does about the frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Frame {
    Absent,
    /// It starts by making it.
    Made,
    Inherited,
}

/// By block.
pub fn plan(lir: &Lir, allocated: &Output, liveness: &Liveness) -> Vec<Frame> {
    let needs_frame = |block: usize| {
        liveness.code(lir, allocated, block).any(|item| match item {
            InstOrEdit::Edit(Edit::Move { from, to }) => from.is_stack() || to.is_stack(),
            InstOrEdit::Inst(inst) => {
                let calls = |step: &Step| matches!(step, Step::Point { .. } | Step::ResetStack);
                allocated.inst_allocs(inst).iter().any(|place| place.is_stack())
                    || lir.steps_of(&lir.insts[inst.index()]).iter().any(calls)
            }
        })
    };
    let mut frames = vec![Frame::Absent; lir.blocks.len()];
    let Some(first_in_need) = (0..lir.blocks.len()).position(needs_frame) else { return frames };
    for (index, block) in lir.blocks.iter().enumerate() {
        // Paths that meet must agree, so one that is about to makes the frame.
        let meets_others = block.successors.iter().any(|next| lir.blocks[next.index()].predecessors.len() > 1);
        frames[index] = match block.predecessors.first().map(|before| frames[before.index()]) {
            Some(Frame::Made | Frame::Inherited) => Frame::Inherited,
            _ if meets_others || index == first_in_need || (index > first_in_need && needs_frame(index)) => Frame::Made,
            _ => Frame::Absent,
        };
    }
    // With no path that stays without, one prologue serves all.
    let is_exit = |index: usize| lir.blocks[index].successors.is_empty();
    if !(0..frames.len()).any(|index| frames[index] == Frame::Absent && is_exit(index)) {
        frames.fill(Frame::Inherited);
        frames[0] = Frame::Made;
    }
    frames
}
