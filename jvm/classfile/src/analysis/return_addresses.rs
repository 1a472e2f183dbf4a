//! Following the return addresses that `jsr` pushes through the stack and the locals, to the `ret` that uses them.

use crate::bytecode::decode::instructions;
use crate::bytecode::instruction::Instruction;
use crate::class::code::Code;
use crate::class::pool::ConstantPool;
use crate::names::types::Kind;

/// Why the inliner gives up on code that no compiler would write.
pub const TOO_COMPLEX: &str = "Subroutines are too complex";
/// How far down the stack a return address is followed.
const MAX_DEPTH: usize = 64;
/// The most slots that a shuffle touches.
const SHUFFLE_REACH: usize = 4;

/// A bound on the steps spent on one method.
pub struct Budget(usize);

impl Budget {
    const STEPS: usize = 1 << 26;

    /// A full budget.
    pub fn new() -> Budget {
        Budget(Self::STEPS)
    }

    /// Accounts for `steps`.
    pub fn spend(&mut self, steps: usize) -> Result<(), &'static str> {
        self.0 = self.0.checked_sub(steps).ok_or(TOO_COMPLEX)?;
        Ok(())
    }
}

/// For each instruction, the locals that a `ret` may read before they are next written.
pub struct Liveness {
    /// The locals that some `ret` reads; a local's position here is its bit.
    slots: Vec<u16>,
    live: Vec<u128>,
}

impl Liveness {
    /// Solves backwards. A `jsr` leads both to its subroutine and past it, so a `ret` need lead nowhere.
    pub fn analyze(code: &Code<'_>, budget: &mut Budget) -> Result<Liveness, &'static str> {
        let all: Vec<_> = instructions(code.bytecode).collect();
        let mut liveness = Liveness { slots: Vec::new(), live: vec![0; code.bytecode.len() + 1] };
        for (_, instruction) in &all {
            if let Instruction::Ret(slot) = *instruction
                && liveness.bit(slot) == 0
            {
                if liveness.slots.len() == u128::BITS as usize {
                    return Err(TOO_COMPLEX);
                }
                liveness.slots.push(slot);
            }
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            budget.spend(code.bytecode.len() + all.len() * code.handlers().len())?;
            let mut next = code.bytecode.len();
            for &(bci, instruction) in all.iter().rev() {
                let live = liveness.before(code, bci, instruction, next);
                changed |= std::mem::replace(&mut liveness.live[bci], live) != live;
                next = bci;
            }
        }
        Ok(liveness)
    }

    fn before(&self, code: &Code<'_>, bci: usize, instruction: Instruction<'_>, next: usize) -> u128 {
        let continues = instruction.falls_through() || matches!(instruction, Instruction::Jsr(_));
        let after =
            instruction.targets().chain(continues.then_some(next)).fold(0, |live, target| live | self.live[target]);
        let live = match instruction {
            Instruction::Ret(slot) => self.bit(slot),
            Instruction::Store(_, slot) => after & !self.bit(slot),
            _ => after,
        };
        let handlers = code.handlers().filter(|handler| handler.covers(bci));
        handlers.fold(live, |live, handler| live | self.live[usize::from(handler.target)])
    }

    fn bit(&self, slot: u16) -> u128 {
        self.slots.iter().position(|&known| known == slot).map_or(0, |position| 1 << position)
    }
}

/// One call of a subroutine.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ReturnAddress {
    subroutine: u16,
    resume: u16,
}

/// Where return addresses are, before some instruction. Code is copied once for each different answer.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct ReturnAddresses {
    /// The top slots of the stack, from the deepest address up.
    stack: Vec<Option<ReturnAddress>>,
    /// Locals and their addresses, the outermost call first.
    locals: Vec<(u16, ReturnAddress)>,
}

impl ReturnAddresses {
    /// Becomes the state after `instruction`, which ends at `next`.
    pub fn step(
        &mut self,
        pool: ConstantPool<'_>,
        instruction: Instruction<'_>,
        next: usize,
    ) -> Result<(), &'static str> {
        match instruction {
            Instruction::Jsr(target) => {
                let subroutine = target as u16;
                // Verified code cannot return from an earlier call of the same subroutine.
                self.locals.retain(|(_, address)| address.subroutine != subroutine);
                self.stack.push(Some(ReturnAddress { subroutine, resume: next as u16 }));
            }
            Instruction::Shuffle(shuffle) => {
                self.stack.splice(..0, [None; SHUFFLE_REACH]);
                shuffle.apply(&mut self.stack, |_| false).expect("the stack was padded");
            }
            _ => {
                if let Instruction::Store(kind, slot) = instruction {
                    let written = usize::from(slot)..usize::from(slot) + kind.slots();
                    self.locals.retain(|&(local, _)| !written.contains(&local.into()));
                    self.locals.extend(self.stack.last().copied().flatten().map(|address| (slot, address)));
                }
                let effect = instruction.stack_effect(pool);
                let kept = self.stack.len().saturating_sub(effect.popped);
                self.stack.truncate(kept);
                self.stack.resize(kept + effect.pushed.map_or(0, Kind::slots), None);
            }
        }
        let deepest = self.stack.iter().position(Option::is_some).unwrap_or(self.stack.len());
        self.stack.drain(..deepest);
        if self.stack.len() + self.locals.len() > MAX_DEPTH { Err(TOO_COMPLEX) } else { Ok(()) }
    }

    /// Where `ret slot` goes.
    pub fn resume_point(&self, slot: u16) -> Result<usize, &'static str> {
        let (_, address) =
            self.locals.iter().find(|&&(local, _)| local == slot).ok_or("Register does not contain return address")?;
        Ok(address.resume.into())
    }

    /// The state in which a handler starts.
    pub fn caught(&self) -> ReturnAddresses {
        ReturnAddresses { stack: Vec::new(), locals: self.locals.clone() }
    }

    /// Forgets the calls that cannot return any more from `bci`, so that leaving a subroutine rejoins its caller.
    ///
    /// Liveness does not see past a `ret`, so a call is kept as long as one inside it is.
    pub fn forget_finished(&mut self, liveness: &Liveness, bci: usize) {
        if self.stack.is_empty() {
            while self.locals.pop_if(|(slot, _)| liveness.live[bci] & liveness.bit(*slot) == 0).is_some() {}
        }
    }
}
