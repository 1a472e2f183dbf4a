//! Which kind of value each local and operand holds at each instruction: the collector's map of a frame.
//!
//! It follows descriptors and loads no class. A local that holds different kinds on different paths is dead:
//! verified code writes it before it next reads it.

use std::convert::Infallible;

use super::dataflow::{Analysis, Solution};
use crate::bytecode::instruction::{Instruction, Shuffle};
use crate::class::code::{Code, Handler};
use crate::class::pool::ConstantPool;
use crate::names::descriptor;
use crate::names::types::Kind;

const VERIFIED: &str = "the code was verified";

/// The kinds in a frame before one instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameKinds {
    /// `None` for a dead slot, and for the second slot of a long or double.
    pub locals: Vec<Option<Kind>>,
    /// One entry for each value, from the bottom up.
    pub stack: Vec<Kind>,
}

impl FrameKinds {
    /// Becomes the state after `instruction`.
    pub fn step(&mut self, pool: ConstantPool<'_>, instruction: Instruction<'_>) {
        match instruction {
            Instruction::Shuffle(shuffle) => shuffle.apply(&mut self.stack, |kind| kind.is_wide()).expect(VERIFIED),
            Instruction::Store(kind, slot) => self.store(slot.into(), kind),
            _ => {}
        }
        let effect = instruction.stack_effect(pool);
        let mut popped = 0;
        while popped < effect.popped {
            popped += self.stack.pop().expect(VERIFIED).slots();
        }
        self.stack.extend(effect.pushed);
    }

    /// How many values `shuffle` drops, copies or moves here, and how many more it puts them under.
    pub fn shuffled_values(&self, shuffle: Shuffle) -> (usize, usize) {
        shuffle.values(self.stack.iter().rev().map(|kind| kind.is_wide())).expect(VERIFIED)
    }

    /// Operands that differ between paths are dead, with all below them: see [`crate::has_dead_operands`]. Their slots
    /// count as ints. Returns whether that is news.
    #[cold]
    fn forget_operands_unlike(&mut self, other: &[Kind]) -> bool {
        let alike = self.stack.iter().rev().zip(other.iter().rev()).take_while(|(own, other)| own == other).count();
        let dead = self.stack.len() - alike;
        let slots = self.stack[..dead].iter().map(|kind| kind.slots()).sum();
        let forgotten: Vec<Kind> = self.stack.splice(..dead, std::iter::repeat_n(Kind::Int, slots)).collect();
        forgotten.iter().any(|&kind| kind != Kind::Int)
    }

    /// While solving, `locals` is only as long as it needs to be.
    fn store(&mut self, slot: usize, kind: Kind) {
        let end = slot + kind.slots();
        if self.locals.len() < end {
            self.locals.resize(end, None);
        }
        if let Some(previous) = self.locals[..slot].last_mut() {
            previous.take_if(|kind| kind.is_wide());
        }
        self.locals[end - 1] = None;
        self.locals[slot] = Some(kind);
    }
}

/// The kinds throughout one method.
pub struct SlotKinds<'a> {
    pool: ConstantPool<'a>,
    code: Code<'a>,
    blocks: Solution<FrameKinds>,
}

impl<'a> SlotKinds<'a> {
    /// Analyses verifiable code whose subroutines have been inlined.
    pub fn analyze(pool: ConstantPool<'a>, code: Code<'a>, descriptor: &[u8], is_static: bool) -> SlotKinds<'a> {
        let mut entry = FrameKinds { locals: Vec::new(), stack: Vec::new() };
        let receiver = (!is_static).then_some(Kind::Ref);
        for kind in receiver.into_iter().chain(descriptor::parameters(descriptor).filter_map(Kind::of)) {
            entry.store(entry.locals.len(), kind);
        }
        let Ok(blocks) = Solution::solve(&mut KindAnalysis(pool), &code, entry);
        SlotKinds { pool, code, blocks }
    }

    /// The state before the instruction at `bci`, with `max_locals` locals; `None` if it is unreachable.
    pub fn at(&self, bci: usize) -> Option<FrameKinds> {
        let mut frame = self.blocks.replay(&mut KindAnalysis(self.pool), &self.code, bci)?;
        frame.locals.resize(self.code.max_locals.into(), None);
        Some(frame)
    }
}

struct KindAnalysis<'a>(ConstantPool<'a>);

impl Analysis for KindAnalysis<'_> {
    type State = FrameKinds;
    type Error = Infallible;

    fn step(&mut self, frame: &mut FrameKinds, _: usize, instruction: Instruction<'_>) -> Result<(), Infallible> {
        frame.step(self.0, instruction);
        Ok(())
    }

    fn caught(&mut self, frame: &FrameKinds, _: Handler) -> Result<FrameKinds, Infallible> {
        Ok(FrameKinds { locals: frame.locals.clone(), stack: vec![Kind::Ref] })
    }

    fn merge(&mut self, known: &mut FrameKinds, incoming: &FrameKinds) -> Result<bool, Infallible> {
        let mut changed = known.stack != incoming.stack && known.forget_operands_unlike(&incoming.stack);
        for (slot, local) in known.locals.iter_mut().enumerate() {
            changed |= local.take_if(|kind| incoming.locals.get(slot) != Some(&Some(*kind))).is_some();
        }
        Ok(changed)
    }
}
