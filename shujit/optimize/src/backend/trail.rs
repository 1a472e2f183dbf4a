//! Which node each piece of the code came from. It is kept only for a tool.

use super::assembler::{Assembler, Position};
use super::lir::Step;
use crate::ir::Value;

/// What a piece of code is there for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Purpose {
    /// Makes the frame.
    Entry,
    /// The work of its node.
    Work,
    /// A conditional jump within that.
    Branch,
    /// The jump of a bet, which has this reason in statistics.
    Guard(&'static str),
    /// An access whose fault stands for a check.
    Trap,
    /// Leaves for the interpreter, for this reason.
    Exit(&'static str),
    /// A call, of Java or of the VM.
    Call,
    /// The register allocator's.
    Move,
    /// Aligns what follows.
    Padding,
    /// Takes an invalidated frame, or one that an exception has reached, to the interpreter.
    Tail,
    /// A jump table's entry, or a constant.
    Data,
}

impl Purpose {
    /// As far as a step tells.
    pub(super) fn of(step: Step) -> Self {
        match step {
            Step::Jump(Some(_), _) => Self::Branch,
            Step::Call(_) | Step::CallSelf => Self::Call,
            Step::Address(_) => Self::Data,
            _ => Self::Work,
        }
    }
}

/// Where a piece of the code starts. It ends at the next.
pub struct Mark {
    pub offset: usize,
    pub purpose: Purpose,
    pub node: Value,
    pub is_cold: bool,
    /// Whether the frame has been begun.
    pub has_frame: bool,
}

/// The marks of code in the making.
pub struct Trail {
    is_kept: bool,
    /// Whether the block that is being written is rarely run.
    pub is_in_cold_block: bool,
    /// Each with the size of the whole when it was made.
    marks: Vec<(Position, usize, Mark)>,
}

impl Trail {
    /// It stays empty unless it `is_kept`.
    pub fn new(is_kept: bool) -> Self {
        Self { is_kept, is_in_cold_block: false, marks: Vec::new() }
    }

    /// Says what the next bytes are.
    #[inline]
    pub fn mark(&mut self, code: &Assembler, purpose: Purpose, node: Value, has_frame: bool) {
        if self.is_kept {
            self.add(code, purpose, node, has_frame);
        }
    }

    #[cold]
    fn add(&mut self, code: &Assembler, purpose: Purpose, node: Value, has_frame: bool) {
        let _got_no_bytes = self.marks.pop_if(|&mut (_, size, _)| size == code.size());
        let is_cold = self.is_in_cold_block || code.position().is_cold;
        self.marks.push((code.position(), code.size(), Mark { offset: 0, purpose, node, is_cold, has_frame }));
    }

    /// The marks in order, once all is written.
    pub fn finish(self, code: &Assembler) -> Vec<Mark> {
        let place = |(position, _, mark)| Mark { offset: code.offset_of(position), ..mark };
        let mut marks: Vec<Mark> = self.marks.into_iter().map(place).collect();
        marks.sort_by_key(|mark| mark.offset);
        marks
    }
}
