//! Verification by type inference (JVMS 4.10.2), for classes without stack maps.
//!
//! Subroutines are inlined first, so what is verified is exactly what will run.

use super::frame::Frame;
use super::hierarchy::{Hierarchy, Verified, VerifyFailure};
use super::rules::{Rules, ensure};
use super::types::Type;
use crate::analysis::dataflow::{Analysis, Solution};
use crate::analysis::subroutines::inline_subroutines;
use crate::bytecode::decode::instructions;
use crate::bytecode::instruction::{Instruction, InvokeKind};
use crate::class::code::{Code, Handler};
use crate::class::error::require;
use crate::names::known::CONSTRUCTOR;

/// A bound on the types that are copied and compared for one method, far above what compilers' output needs.
const MAX_MERGED_TYPES: usize = 1 << 26;

/// Infers and checks the types in the method that `rules` are for.
pub fn infer<H: Hierarchy>(rules: &mut Rules<'_, '_, H>) -> Verified<(), H> {
    check_unreached_too(rules)?;
    let original = rules.code;
    let inlined = inline_subroutines(rules.types.pool, original).map_err(|error| rules.reject(error))?;
    let (code, origins) = match &inlined {
        Some(inlined) => (Code::parse(&inlined.body)?, inlined.origins.as_slice()),
        None => (original, [].as_slice()),
    };
    let inner = Rules { class: rules.class, types: &mut *rules.types, method: rules.method, code, bci: 0 };
    let mut inference = Inference { rules: inner, original: original.bytecode, origins, merged_types: 0 };
    let mut entry = Frame::default();
    inference.rules.enter(&mut entry);
    let verdict = Solution::solve(&mut inference, &code, entry).map(drop);
    rules.bci = origins.get(inference.rules.bci).map_or(inference.rules.bci, |&origin| origin.into());
    verdict
}

/// What HotSpot asks even of code that inference never reaches.
fn check_unreached_too<H: Hierarchy>(rules: &mut Rules<'_, '_, H>) -> Verified<(), H> {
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

struct Inference<'m, 'a, H: Hierarchy> {
    rules: Rules<'m, 'a, H>,
    original: &'m [u8],
    /// Empty unless subroutines were inlined.
    origins: &'m [u16],
    merged_types: usize,
}

impl<H: Hierarchy> Inference<'_, '_, H> {
    fn was_jsr(&self, bci: usize) -> bool {
        let original = self.origins.get(bci).map(|&origin| Instruction::decode(self.original, origin.into()).0);
        matches!(original, Some(Instruction::Jsr(_)))
    }

    fn account_for(&mut self, frame: &Frame, copies: usize) -> Verified<(), H> {
        self.merged_types += copies * (frame.locals.len() + frame.stack().len());
        ensure(self.merged_types <= MAX_MERGED_TYPES, "Method is too complex to verify")
    }
}

impl<H: Hierarchy> Analysis for Inference<'_, '_, H> {
    type State = Frame;
    type Error = VerifyFailure<H::Error>;

    fn step(&mut self, frame: &mut Frame, bci: usize, instruction: Instruction<'_>) -> Verified<(), H> {
        self.rules.bci = bci;
        self.rules.execute(frame, instruction)?;
        if matches!(instruction, Instruction::PushNull) && self.was_jsr(bci) {
            frame.pop()?;
            frame.push(Type::ReturnAddress);
        }
        let bytecode = self.rules.code.bytecode;
        ensure(
            !instruction.falls_through() || Instruction::decode(bytecode, bci).1 < bytecode.len(),
            "Falling off the end of the code",
        )?;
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
        ensure(known.stack().len() == incoming.stack().len(), "Inconsistent stack height")?;
        let mut changed = incoming.this_is_uninitialized && !known.this_is_uninitialized;
        known.this_is_uninitialized |= incoming.this_is_uninitialized;
        let mut join = |value: &mut Type, other: Type| -> Verified<Type, H> {
            let joined = self.rules.types.join(*value, other)?;
            changed |= std::mem::replace(value, joined) != joined;
            Ok(joined)
        };
        for (value, &other) in known.stack_mut().iter_mut().zip(incoming.stack()) {
            ensure(join(value, other)? != Type::Top, "Mismatched stack types")?;
        }
        for (slot, value) in known.locals.iter_mut().enumerate() {
            join(value, incoming.local(slot))?;
        }
        Ok(changed)
    }
}
