//! Which registers are live at each safepoint, and which locations hold references.
//!
//! The allocator may leave a value in a register and in a slot at once, and read either later. So this goes
//! backwards over the allocated code: a location holds a reference if it is going to be read as one.

use regalloc2::{Allocation, Block, Edit, Function, InstPosition, OperandKind, OperandPos, Output, RegClass};

use super::lir::Lir;
use super::points::Location;

const WORD_BITS: usize = u64::BITS as usize;

pub fn location_of(allocation: Allocation) -> Location {
    match allocation.as_reg() {
        Some(register) => Location::register(register.hw_enc() as u8, register.class() != RegClass::Int),
        None => Location::slot(allocation.index()),
    }
}

/// Sets of locations, a bit for each.
#[derive(Clone, Default, PartialEq)]
pub struct Live {
    pub registers: u32,
    references: Vec<u64>,
}

impl Live {
    pub fn references(&self) -> impl Iterator<Item = Location> {
        self.references
            .iter()
            .enumerate()
            .flat_map(|(word, &bits)| set_bits(bits).map(move |bit| Location((word * WORD_BITS + bit) as u16)))
    }

    fn add(&mut self, location: Location, is_reference: bool) {
        self.registers |= 1u32.checked_shl(location.0.into()).unwrap_or(0);
        self.references[location.index() / WORD_BITS] |= u64::from(is_reference) << (location.index() % WORD_BITS);
    }

    /// Returns whether it held a reference.
    fn remove(&mut self, location: Location) -> bool {
        self.registers &= !1u32.checked_shl(location.0.into()).unwrap_or(0);
        let (word, bit) = (&mut self.references[location.index() / WORD_BITS], 1 << (location.index() % WORD_BITS));
        std::mem::replace(word, *word & !bit) & bit != 0
    }
}

/// The positions of a word's bits, the lowest first.
pub fn set_bits(bits: u64) -> impl Iterator<Item = usize> {
    let without_lowest = |&bits: &u64| Some(bits & bits.wrapping_sub(1));
    std::iter::successors(Some(bits), without_lowest)
        .take_while(|&bits| bits != 0)
        .map(|bits| bits.trailing_zeros() as usize)
}

/// By instruction, what must survive it if it is a safepoint.
pub fn analyze(lir: &Lir, allocated: &Output) -> Vec<Live> {
    let nothing = Live {
        registers: 0,
        references: vec![0; (Location::REGISTERS + allocated.num_spillslots).div_ceil(WORD_BITS)],
    };
    let (mut at_start, mut across) = (vec![nothing.clone(); lir.blocks.len()], vec![Live::default(); lir.insts.len()]);
    let mut is_stale = vec![lir.insts.iter().any(|inst| inst.is_safepoint); lir.blocks.len()];
    let (mut live, mut end) = (nothing.clone(), lir.blocks.len());
    while let Some(index) = is_stale[..end]
        .iter()
        .rposition(|&is_stale| is_stale)
        .or_else(|| is_stale.iter().rposition(|&is_stale| is_stale))
    {
        (is_stale[index], end, live.registers) = (false, index, 0);
        live.references.fill(0);
        for after in lir.blocks[index].successors.iter().map(|successor| &at_start[successor.index()]) {
            live.registers |= after.registers;
            live.references.iter_mut().zip(&after.references).for_each(|(own, other)| *own |= other);
        }
        pass_backwards(lir, allocated, Block::new(index), &mut live, &mut across);
        if live != at_start[index] {
            std::mem::swap(&mut live, &mut at_start[index]);
            lir.blocks[index].predecessors.iter().for_each(|before| is_stale[before.index()] = true);
        }
    }
    across
}

fn pass_backwards(lir: &Lir, allocated: &Output, block: Block, live: &mut Live, across: &mut [Live]) {
    let insts = lir.block_insns(block);
    let edits = &allocated.edits[..allocated.edits.partition_point(|(point, _)| point.inst() <= insts.last())];
    let mut edits = edits.iter().rev().peekable();
    let mut undo_moves = |live: &mut Live, inst, position| {
        while let Some(&(_, Edit::Move { from, to })) =
            edits.next_if(|(point, _)| (point.inst(), point.pos()) == (inst, position))
        {
            let is_reference = live.remove(location_of(to));
            live.add(location_of(from), is_reference);
        }
    };
    for inst in insts.iter().rev() {
        undo_moves(live, inst, InstPosition::After);
        let operands = || lir.inst_operands(inst).iter().zip(allocated.inst_allocs(inst));
        operands()
            .filter(|(operand, _)| operand.kind() == OperandKind::Def)
            .for_each(|(_, &place)| _ = live.remove(location_of(place)));
        for position in [OperandPos::Late, OperandPos::Early] {
            for (operand, &place) in
                operands().filter(|(operand, _)| operand.kind() == OperandKind::Use && operand.pos() == position)
            {
                live.add(location_of(place), lir.is_reference[operand.vreg().vreg()]);
            }
            if position == OperandPos::Late && lir.insts[inst.index()].is_safepoint {
                across[inst.index()].clone_from(live);
            }
        }
        undo_moves(live, inst, InstPosition::Before);
    }
}
