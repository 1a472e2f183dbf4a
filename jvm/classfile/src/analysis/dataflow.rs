//! A forward dataflow solver for code that meets the static constraints. Where a `ret` leads is for the analysis to say.

use std::collections::BTreeSet;

use crate::bytecode::decode::instructions;
use crate::bytecode::instruction::{Instruction, InvokeKind};
use crate::class::code::{Code, Handler};

/// The facts to compute, and how instructions change them.
pub trait Analysis {
    type State: Clone;
    type Error;

    /// Turns the state before an instruction into the state after it.
    fn step(&mut self, state: &mut Self::State, bci: usize, instruction: Instruction<'_>) -> Result<(), Self::Error>;

    /// The state in which `handler` starts if an exception is thrown in `state`.
    fn caught(&mut self, state: &Self::State, handler: Handler) -> Result<Self::State, Self::Error>;

    /// Weakens `known` until it also describes `incoming`, and says whether it changed.
    fn merge(&mut self, known: &mut Self::State, incoming: &Self::State) -> Result<bool, Self::Error>;

    /// Whether a handler can tell the state after `instruction` from the one before.
    fn concerns_handlers(instruction: &Instruction<'_>) -> bool {
        may_change_locals(instruction)
    }

    /// Passes on the `state` after a `jsr` or `ret`, beyond the instruction's own targets.
    fn follow_subroutine(
        &mut self,
        _: &mut Solution<Self::State>,
        _state: &Self::State,
        _bci: usize,
    ) -> Result<(), Self::Error> {
        Ok(())
    }
}

/// The state at the start of each block; states inside a block are found by replaying it.
pub struct Solution<State> {
    /// Ascending. A block starts where control joins, where a handler's range starts, at each `jsr` and `ret`, and
    /// after each `jsr`.
    starts: Vec<u16>,
    states: Vec<Option<State>>,
    /// The blocks whose states have changed since they were last visited.
    pending: BTreeSet<usize>,
}

impl<State: Clone> Solution<State> {
    /// Runs `analysis` from `entry` to its fixed point.
    pub fn solve<A: Analysis<State = State>>(
        analysis: &mut A,
        code: &Code<'_>,
        entry: State,
    ) -> Result<Self, A::Error> {
        let starts = block_starts(code);
        let mut solution = Solution { states: vec![None; starts.len()], starts, pending: BTreeSet::from([0]) };
        solution.states[0] = Some(entry);
        let mut block = 0;
        // Sweeping in the order of the code settles each join before it is visited, but for loops.
        while let Some(&next) = solution.pending.range(block..).next().or(solution.pending.first()) {
            block = next;
            solution.pending.remove(&block);
            solution.visit(analysis, code, block)?;
        }
        Ok(solution)
    }

    /// The state before the instruction at `bci`; `None` if it is unreachable.
    pub fn replay<A: Analysis<State = State>>(&self, analysis: &mut A, code: &Code<'_>, bci: usize) -> Option<State> {
        let block = self.block_of(bci);
        let mut state = self.states[block].clone()?;
        let mut current = usize::from(self.starts[block]);
        while current < bci {
            let (instruction, next) = Instruction::decode(code.bytecode, current);
            if !instruction.falls_through() {
                return None;
            }
            analysis.step(&mut state, current, instruction).ok()?;
            current = next;
        }
        Some(state)
    }

    /// The state so far at the start of the block that holds `bci`.
    pub fn block_state(&self, bci: usize) -> Option<&State> {
        self.states[self.block_of(bci)].as_ref()
    }

    /// Has the block that holds `bci`, which was reached, visited again.
    pub fn revisit(&mut self, bci: usize) {
        self.pending.insert(self.block_of(bci));
    }

    fn block_of(&self, bci: usize) -> usize {
        self.starts.partition_point(|&start| usize::from(start) <= bci) - 1
    }

    fn visit<A: Analysis<State = State>>(
        &mut self,
        analysis: &mut A,
        code: &Code<'_>,
        block: usize,
    ) -> Result<(), A::Error> {
        let mut state = self.states[block].clone().expect("a pending block has a state");
        let mut bci = usize::from(self.starts[block]);
        let end = self.starts.get(block + 1).map_or(code.bytecode.len(), |&start| start.into());
        let mut locals_are_new = true;
        while bci < end {
            if locals_are_new {
                self.throw(analysis, code, &state, bci)?;
            }
            let (instruction, next) = Instruction::decode(code.bytecode, bci);
            analysis.step(&mut state, bci, instruction)?;
            // A constructor can throw when its object is already half made, and a subroutine spoils such objects.
            let is_of_subroutine = matches!(instruction, Instruction::Jsr(_) | Instruction::Ret(_));
            if is_of_subroutine || matches!(instruction, Instruction::Invoke(InvokeKind::Special, _)) {
                self.throw(analysis, code, &state, bci)?;
            }
            instruction.targets().try_for_each(|target| self.flow(analysis, &state, target))?;
            if is_of_subroutine {
                return analysis.follow_subroutine(self, &state, bci);
            } else if !instruction.falls_through() {
                return Ok(());
            }
            locals_are_new = A::concerns_handlers(&instruction);
            bci = next;
        }
        if end < code.bytecode.len() { self.flow(analysis, &state, end) } else { Ok(()) }
    }

    fn throw<A: Analysis<State = State>>(
        &mut self,
        analysis: &mut A,
        code: &Code<'_>,
        state: &State,
        bci: usize,
    ) -> Result<(), A::Error> {
        code.handlers().filter(|handler| handler.covers(bci)).try_for_each(|handler| {
            let caught = analysis.caught(state, handler)?;
            self.flow(analysis, &caught, handler.target.into())
        })
    }

    /// Lets control pass to the block that starts at `target`, in `state`.
    pub fn flow<A: Analysis<State = State>>(
        &mut self,
        analysis: &mut A,
        state: &State,
        target: usize,
    ) -> Result<(), A::Error> {
        let block = self.block_of(target);
        let changed = match &mut self.states[block] {
            Some(known) => analysis.merge(known, state)?,
            unreached => unreached.replace(state.clone()).is_none(),
        };
        self.pending.extend(changed.then_some(block));
        Ok(())
    }
}

/// Whether the type of a local can differ after `instruction`. Creating and constructing an object retype its copies.
pub fn may_change_locals(instruction: &Instruction<'_>) -> bool {
    matches!(instruction, Instruction::Store(..) | Instruction::New(_) | Instruction::Invoke(InvokeKind::Special, _))
}

/// The bci of each block.
fn block_starts(code: &Code<'_>) -> Vec<u16> {
    let mut starts = vec![0];
    starts.extend(code.handlers().flat_map(|handler| [handler.start, handler.target]));
    for (bci, instruction) in instructions(code.bytecode) {
        instruction.targets().for_each(|target| starts.push(target as u16));
        match instruction {
            Instruction::Jsr(_) => starts.extend([bci, Instruction::decode(code.bytecode, bci).1].map(|at| at as u16)),
            Instruction::Ret(_) => starts.push(bci as u16),
            _ => {}
        }
    }
    starts.sort_unstable();
    starts.dedup();
    starts
}
