//! Verification by type checking (JVMS 4.10.1): one pass, against the frames that the compiler declared.

use super::frame::Frame;
use super::hierarchy::{Hierarchy, Verified};
use super::rules::{BAD_OPERAND, Rules, ensure};
use super::stack_map::StackMap;
use super::types::Type;
use crate::analysis::dataflow::may_change_locals;
use crate::bytecode::constraints::Boundaries;
use crate::bytecode::instruction::{Instruction, InvokeKind};

const INCONSISTENT: &str = "Inconsistent stackmap frames";

/// The checker's memory, which is reused from method to method.
#[derive(Default)]
pub struct Checker {
    map: StackMap,
    frame: Frame,
}

impl Checker {
    /// Checks the method that `rules` are for.
    pub fn check<H: Hierarchy>(&mut self, rules: &mut Rules<'_, '_, H>, boundaries: &Boundaries) -> Verified<(), H> {
        let bytecode = rules.code.bytecode;
        rules.enter(&mut self.frame);
        self.map.read(rules, boundaries, &self.frame)?;
        let mut declared_frames = self.map.frames.iter().peekable();
        let (mut bci, mut is_reached, mut locals_are_new) = (0, true, true);
        while bci < bytecode.len() {
            rules.bci = bci;
            if let Some(declared) = declared_frames.next_if(|declared| declared.bci == bci) {
                if is_reached {
                    self.check_flow(rules, self.frame.stack(), bci)?;
                }
                self.map.restore(declared, &mut self.frame);
                locals_are_new = true;
            } else {
                ensure(is_reached, "Expecting a stack map frame")?;
            }
            self.check_handlers(rules, locals_are_new)?;
            let (instruction, next) = Instruction::decode(bytecode, bci);
            if let Instruction::Shuffle(shuffle) = instruction {
                ensure(!self.frame.shuffles_top(shuffle), BAD_OPERAND)?;
            }
            rules.execute(&mut self.frame, instruction)?;
            // A constructor can throw when its object is already half made.
            if matches!(instruction, Instruction::Invoke(InvokeKind::Special, _)) {
                self.check_handlers(rules, true)?;
            }
            instruction.targets().try_for_each(|target| self.check_flow(rules, self.frame.stack(), target))?;
            (bci, is_reached, locals_are_new) = (next, instruction.falls_through(), may_change_locals(&instruction));
        }
        ensure(!is_reached, "Control flow falls through code end")
    }

    /// Checks the handlers that guard this instruction, but for those that have seen these locals already.
    #[inline]
    fn check_handlers<H: Hierarchy>(&self, rules: &mut Rules<'_, '_, H>, locals_are_new: bool) -> Verified<(), H> {
        for handler in rules.code.handlers() {
            if usize::from(handler.start) == rules.bci || locals_are_new && handler.covers(rules.bci) {
                let exception = rules.types.caught(handler.catch_type);
                self.check_flow(rules, &[exception], handler.target.into())?;
            }
        }
        Ok(())
    }

    /// Checks that control can pass to `target` with the current locals and with `stack`.
    fn check_flow<H: Hierarchy>(&self, rules: &mut Rules<'_, '_, H>, stack: &[Type], target: usize) -> Verified<(), H> {
        let declared = self.map.at(target).ok_or("Expecting a stackmap frame at branch target")?;
        let slots = |stack: &[Type]| stack.iter().map(|value| value.slots()).sum::<usize>();
        let declared_stack = self.map.stack(declared);
        ensure(slots(stack) == slots(declared_stack), "Current frame's stack size doesn't match stackmap")?;
        ensure(!self.frame.this_is_uninitialized || self.map.this_is_uninitialized(declared), INCONSISTENT)?;
        for (slot, expected) in self.map.locals(declared) {
            rules.check_assignable(self.frame.local(slot), expected, INCONSISTENT)?;
        }
        by_slot(stack)
            .zip(by_slot(declared_stack))
            .try_for_each(|(actual, expected)| rules.check_assignable(actual, expected, INCONSISTENT))
    }
}

/// The operands as JVMS 4.10.1.4 compares them, with `top` for the second slot of a long or double.
fn by_slot(stack: &[Type]) -> impl Iterator<Item = Type> {
    stack.iter().flat_map(|&value| [value, Type::Top].into_iter().take(value.slots()))
}
