//! Verification by type inference (JVMS 4.10.2), for classes without stack maps.

use super::frame::Frame;
use super::hierarchy::{Hierarchy, Verified, VerifyFailure};
use super::rules::{Rules, ensure};
use super::subtyping::OBJECT;
use super::types::Type;
use crate::analysis::dataflow::{Analysis, Solution};
use crate::bytecode::decode::instructions;
use crate::bytecode::instruction::{Instruction, InvokeKind};
use crate::class::code::Handler;
use crate::class::error::require;
use crate::names::known::CONSTRUCTOR;

pub const FALLS_OFF: &str = "Falling off the end of the code";

/// A bound on the types that are copied and compared for one method, far above what compilers' output needs.
const MAX_MERGED_TYPES: usize = 1 << 26;

/// Infers and checks the types in the method that `rules` are for, which has no subroutines.
pub fn infer<H: Hierarchy>(rules: &mut Rules<'_, '_, H>) -> Verified<(), H> {
    let code = rules.code;
    let (mut inference, entry) = Inference::start(rules);
    Solution::solve(&mut inference, &code, entry).map(drop)
}

/// What HotSpot asks even of code that inference never reaches.
pub fn check_unreached_too<H: Hierarchy>(rules: &mut Rules<'_, '_, H>) -> Verified<(), H> {
    require!(rules.code.handlers().all(|handler| handler.target > 0), "Illegal exception table handler");
    for (bci, instruction) in instructions(rules.code.bytecode) {
        let Instruction::Invoke(InvokeKind::Special, index) = instruction else { continue };
        let method = rules.types.pool.member(index);
        if method.name != CONSTRUCTOR {
            rules.bci = bci;
            rules.check_special_class(method)?;
        }
    }
    Ok(())
}

/// The dataflow of types.
pub struct Inference<'r, 'm, 'a, H: Hierarchy> {
    pub rules: &'r mut Rules<'m, 'a, H>,
    merged_types: usize,
}

impl<'r, 'm, 'a, H: Hierarchy> Inference<'r, 'm, 'a, H> {
    /// Also gives the frame in which the method starts.
    pub fn start(rules: &'r mut Rules<'m, 'a, H>) -> (Self, Frame) {
        let mut entry = Frame::default();
        rules.enter(&mut entry);
        (Inference { rules, merged_types: 0 }, entry)
    }

    /// Accounts for copying or comparing this many types.
    pub fn spend(&mut self, types: usize) -> Verified<(), H> {
        self.merged_types += types;
        ensure(self.merged_types <= MAX_MERGED_TYPES, "Method is too complex to verify")
    }

    fn account_for(&mut self, frame: &Frame, copies: usize) -> Verified<(), H> {
        self.spend(copies * (frame.locals.len() + frame.stack().len()))
    }
}

impl<H: Hierarchy> Analysis for Inference<'_, '_, '_, H> {
    type State = Frame;
    type Error = VerifyFailure<H::Error>;

    fn step(&mut self, frame: &mut Frame, bci: usize, instruction: Instruction<'_>) -> Verified<(), H> {
        self.rules.bci = bci;
        self.rules.execute(frame, instruction)?;
        let bytecode = self.rules.code.bytecode;
        ensure(!instruction.falls_through() || Instruction::decode(bytecode, bci).1 < bytecode.len(), FALLS_OFF)?;
        self.account_for(frame, instruction.targets().count())
    }

    fn caught(&mut self, frame: &Frame, handler: Handler) -> Verified<Frame, H> {
        ensure(self.rules.code.max_stack > 0, "Operand stack overflow")?;
        self.account_for(frame, 1)?;
        let mut caught = frame.clone();
        caught.clear_stack();
        caught.push(self.rules.types.caught(handler.catch_type));
        Ok(caught)
    }

    fn merge(&mut self, known: &mut Frame, incoming: &Frame) -> Verified<bool, H> {
        const MISMATCHED: &str = "Mismatched stack types";
        ensure(known.stack().len() == incoming.stack().len(), "Inconsistent stack height")?;
        let mut join = |value: &mut Type, other: Type| -> Verified<bool, H> {
            let joined = self.rules.types.join(*value, other)?;
            Ok(std::mem::replace(value, joined) != joined)
        };
        let mut changed = false;
        for (value, &other) in known.stack_mut().iter_mut().zip(incoming.stack()) {
            ensure(value.is_wide() == other.is_wide(), MISMATCHED)?;
            changed |= join(value, other)?;
        }
        // An operand that a subroutine has spoilt passes only while nothing changes, as on HotSpot.
        ensure(!changed || !known.stack().contains(&Type::Top), MISMATCHED)?;
        let mut has_changed_local = false;
        for (slot, value) in known.locals.iter_mut().enumerate() {
            // Once one local differs, HotSpot loads no class to join it with `Object`.
            if has_changed_local && incoming.local(slot) == OBJECT && matches!(value, Type::Reference(_)) {
                *value = OBJECT;
            }
            has_changed_local |= join(value, incoming.local(slot))?;
        }
        changed |= has_changed_local;
        changed |= incoming.this_is_uninitialized && !known.this_is_uninitialized;
        known.this_is_uninitialized |= incoming.this_is_uninitialized;
        Ok(changed)
    }
}
