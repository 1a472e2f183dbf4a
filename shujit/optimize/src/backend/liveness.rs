//! Which registers are live at each safepoint, which locations hold references, and which moves are needless.
//!
//! The allocator may leave a value in a register and in a slot at once, and read either later. So this goes
//! backwards over the allocated code: a location holds a reference if it is going to be read as one.

use regalloc2::{
    Allocation, Block, Edit, Function, InstOrEdit, InstPosition, OperandKind, OperandPos, Output, PRegSet, RegClass,
};
use smallvec::{SmallVec, smallvec};

use super::lir::{Lir, Step};
use super::points::Location;

const WORD_BITS: usize = u64::BITS as usize;

pub fn location_of(allocation: Allocation) -> Location {
    match allocation.as_reg() {
        Some(register) => Location::register(register.hw_enc() as u8, register.class() != RegClass::Int),
        None => Location::slot(allocation.index()),
    }
}

/// A bit for each of some locations.
#[derive(Clone, Copy, Default, PartialEq)]
struct Word {
    live: u64,
    references: u64,
}

/// The locations that are going to be read.
#[derive(Clone, Default, PartialEq)]
pub struct Live(SmallVec<[Word; 1]>);

impl Live {
    fn locations(&self, bits_of: fn(&Word) -> u64) -> impl Iterator<Item = Location> {
        let set_bits = |bits: u64| {
            let rests = std::iter::successors(Some(bits), |&bits| Some(bits & bits.wrapping_sub(1)));
            rests.take_while(|&bits| bits != 0).map(|bits| bits.trailing_zeros() as usize)
        };
        let words = self.0.iter().map(bits_of).enumerate();
        words.flat_map(move |(word, bits)| set_bits(bits).map(move |bit| Location((word * WORD_BITS + bit) as u16)))
    }

    /// The general registers first.
    pub fn registers(&self) -> impl Iterator<Item = Location> {
        self.locations(|word| word.live).take_while(|location| location.index() < Location::REGISTERS)
    }

    pub fn references(&self) -> impl Iterator<Item = Location> {
        self.locations(|word| word.references)
    }

    fn contains(&self, location: Location) -> bool {
        self.0[location.index() / WORD_BITS].live >> (location.index() % WORD_BITS) & 1 != 0
    }

    fn add(&mut self, location: Location, is_reference: bool) {
        let (word, bit) = (&mut self.0[location.index() / WORD_BITS], location.index() % WORD_BITS);
        word.live |= 1 << bit;
        word.references |= u64::from(is_reference) << bit;
    }

    /// If it was live, returns whether it held a reference.
    fn remove(&mut self, location: Location) -> Option<bool> {
        let (word, bit) = (&mut self.0[location.index() / WORD_BITS], 1 << (location.index() % WORD_BITS));
        let old = std::mem::replace(word, Word { live: word.live & !bit, references: word.references & !bit });
        (old.live & bit != 0).then_some(old.references & bit != 0)
    }
}

/// What the analysis finds.
pub struct Liveness {
    /// By instruction, what must survive it if it is a safepoint.
    pub across: Vec<Live>,
    /// By edit, whether anything reads what it moves.
    is_needed: Vec<bool>,
    /// By block, whether it is a back edge whose moves are made before the branch to it, which saves a jump.
    is_anticipated: Vec<bool>,
}

impl Liveness {
    pub fn of(lir: &Lir, allocated: &Output) -> Self {
        let words = (Location::REGISTERS + allocated.num_spillslots).div_ceil(WORD_BITS);
        let mut live = Live(smallvec![Word::default(); words]);
        let mut found = Self {
            across: vec![Live::default(); lir.insts.len()],
            is_needed: vec![false; allocated.edits.len()],
            is_anticipated: vec![false; lir.blocks.len()],
        };
        let (mut at_start, mut is_stale) = (vec![live.clone(); lir.blocks.len()], vec![true; lir.blocks.len()]);
        while is_stale.contains(&true) {
            for (index, block) in lir.blocks.iter().enumerate().rev() {
                if !std::mem::take(&mut is_stale[index]) {
                    continue;
                }
                live.0.fill(Word::default());
                for successor in &block.successors {
                    for (own, after) in live.0.iter_mut().zip(&at_start[successor.index()].0) {
                        *own = Word { live: own.live | after.live, references: own.references | after.references };
                    }
                }
                found.pass_backwards(lir, allocated, Block::new(index), &mut live);
                if live != at_start[index] {
                    std::mem::swap(&mut live, &mut at_start[index]);
                    block.predecessors.iter().for_each(|before| is_stale[before.index()] = true);
                }
            }
        }
        for block in 0..lir.blocks.len() {
            found.is_anticipated[block] = found.can_anticipate(lir, allocated, block, &at_start);
        }
        found
    }

    /// Whether `block` only moves and jumps back, and neither the branch to it nor its other side minds the moves.
    fn can_anticipate(&self, lir: &Lir, allocated: &Output, block: usize, at_start: &[Live]) -> bool {
        let own = &lir.blocks[block];
        let ([before], [header], 1) = (&own.predecessors[..], &own.successors[..], own.insts.len()) else {
            return false;
        };
        let (before, sides) = (&lir.blocks[before.index()], &lir.blocks[before.index()].successors[..]);
        let branch = regalloc2::Inst::new(before.insts.end - 1);
        let is_branch = matches!(lir.steps_of(&lir.insts[branch.index()]).last(), Some(Step::Branch(..)));
        let other =
            sides.iter().find(|side| side.index() != block && lir.blocks[side.index()].frequency < own.frequency);
        let Some(other) = other.filter(|_| is_branch && header.index() < block) else { return false };
        self.own_code(lir, allocated, block).all(|item| match item {
            InstOrEdit::Edit(&Edit::Move { to, .. }) => {
                !allocated.inst_allocs(branch).contains(&to) && !at_start[other.index()].contains(location_of(to))
            }
            InstOrEdit::Inst(_) => lir.insts[branch.index()].clobbers == PRegSet::empty(),
        })
    }

    /// A block's instructions, and the moves that must be made between them.
    pub fn code<'a>(
        &'a self,
        lir: &'a Lir,
        allocated: &'a Output,
        block: usize,
    ) -> impl Iterator<Item = InstOrEdit<'a>> {
        let is_move = |item: &InstOrEdit<'_>| matches!(item, InstOrEdit::Edit(_));
        let end = regalloc2::Inst::new(lir.blocks[block].insts.end - 1);
        let own = self.own_code(lir, allocated, block).filter(move |item| match item {
            InstOrEdit::Inst(inst) => *inst != end,
            InstOrEdit::Edit(_) => !self.is_anticipated[block],
        });
        let successors = lir.blocks[block].successors.iter().map(|successor| successor.index());
        let anticipated = successors.filter(|&successor| self.is_anticipated[successor]);
        let moves = anticipated.flat_map(move |latch| self.own_code(lir, allocated, latch).filter(is_move));
        own.chain(moves).chain([InstOrEdit::Inst(end)])
    }

    fn own_code<'a>(
        &'a self,
        lir: &'a Lir,
        allocated: &'a Output,
        block: usize,
    ) -> impl Iterator<Item = InstOrEdit<'a>> {
        let first = allocated.edits.partition_point(|(point, _)| point.inst().index() < lir.blocks[block].insts.start);
        let mut are_needed = self.is_needed[first..].iter();
        let all = allocated.block_insts_and_edits(lir, Block::new(block));
        all.filter(move |item| matches!(item, InstOrEdit::Inst(_)) || are_needed.next() == Some(&true))
    }

    fn pass_backwards(&mut self, lir: &Lir, allocated: &Output, block: Block, live: &mut Live) {
        let insts = lir.block_insns(block);
        let edits = &allocated.edits[..allocated.edits.partition_point(|(point, _)| point.inst() <= insts.last())];
        let mut edits = edits.iter().zip(&mut self.is_needed).rev().peekable();
        let mut undo_moves = |live: &mut Live, inst, position| {
            while let Some((&(_, Edit::Move { from, to }), is_needed)) =
                edits.next_if(|((point, _), _)| (point.inst(), point.pos()) == (inst, position))
            {
                *is_needed = live
                    .remove(location_of(to))
                    .inspect(|&is_reference| live.add(location_of(from), is_reference))
                    .is_some();
            }
        };
        for inst in insts.iter().rev() {
            undo_moves(live, inst, InstPosition::After);
            let operands = || lir.inst_operands(inst).iter().zip(allocated.inst_allocs(inst));
            for (_, &place) in operands().filter(|(operand, _)| operand.kind() == OperandKind::Def) {
                live.remove(location_of(place));
            }
            for position in [OperandPos::Late, OperandPos::Early] {
                let uses =
                    operands().filter(|(operand, _)| (operand.kind(), operand.pos()) == (OperandKind::Use, position));
                uses.for_each(|(operand, &place)| {
                    live.add(location_of(place), lir.is_reference[operand.vreg().vreg()])
                });
                if position == OperandPos::Late && lir.insts[inst.index()].is_safepoint {
                    self.across[inst.index()].clone_from(live);
                }
            }
            undo_moves(live, inst, InstPosition::Before);
        }
    }
}
