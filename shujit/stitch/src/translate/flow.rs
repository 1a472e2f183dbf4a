//! Jumps, and the comparisons that are fused with them.

use jvm_classfile::{Comparison, Condition, Instruction, Kind};
use jvm_runtime::arithmetic;
use shujit_x64::Service;

use super::Translator;
use crate::frame::Frame;
use crate::table::{Flags, Op, State};

/// By [`Comparison`].
const SIGNED: [Flags; 6] =
    [Flags::Equal, Flags::NotEqual, Flags::Less, Flags::GreaterOrEqual, Flags::Greater, Flags::LessOrEqual];

/// What tests `comparison` of the result of a floating comparison; `None` where that takes two tests.
fn floating_flags(comparison: Comparison, is_reversed: bool) -> Option<Flags> {
    match (comparison, is_reversed) {
        (Comparison::Eq | Comparison::Ne, _) => None,
        (Comparison::Lt, false) | (Comparison::Gt, true) => Some(Flags::Below),
        (Comparison::Le, false) | (Comparison::Ge, true) => Some(Flags::BelowOrEqual),
        (Comparison::Gt, false) | (Comparison::Lt, true) => Some(Flags::Above),
        (Comparison::Ge, false) | (Comparison::Le, true) => Some(Flags::AboveOrEqual),
    }
}

impl Translator<'_> {
    /// Starts an instruction that is jumped to, or that is a handler.
    pub(super) fn enter_block(&mut self) {
        let (bci, target) = (self.bci, self.draft.targets[self.bci]);
        self.settle();
        if target.is_handler {
            if self.is_reachable {
                self.jump(bci);
            }
            self.draft.handlers.push(self.here());
            self.draft.code.attribute_to(bci);
            self.draft.code.state = State::RESULT;
            self.draft.code.add_with(Op::ResetStack, [-(Frame::bytes(self.frame.first_operand()) as i64), 0, 0]);
            self.is_reachable = true;
        }
        let state = self.state_of(bci);
        if self.is_reachable {
            self.draft.code.change_state(state);
        }
        self.draft.code.state = state;
        self.draft.code.bind(Self::label(bci));
        if target.is_loop {
            self.draft.loops.push(self.here());
        }
        self.is_reachable = true;
    }

    /// The state that a jump to `target` must bring: the current one, if this is the first.
    fn state_of(&mut self, target: usize) -> State {
        *self.draft.targets[target].state.get_or_insert(self.draft.code.state)
    }

    fn is_passed(&self, target: usize) -> bool {
        self.draft.code.offset_of(Self::label(target)).is_some()
    }

    /// Whether a plain jump gets to `target` from the current state.
    pub(super) fn is_direct(&mut self, target: usize) -> bool {
        self.state_of(target) == self.draft.code.state && !self.is_passed(target)
    }

    /// Jumps to `target`, after the transition to its state. A jump back polls.
    pub(super) fn jump(&mut self, target: usize) {
        let state = self.state_of(target);
        self.draft.code.change_state(state);
        if self.is_passed(target) {
            self.count_turn(target);
            self.add(Op::TestLimit);
            self.draft.code.branch(Flags::AboveOrEqual, Self::label(target));
            self.note_position(target);
            self.draft.code.add_with(Op::CallAddress, [Service::Poll.address() as i64, 0, 0]);
        }
        self.draft.code.branch(Flags::Always, Self::label(target));
    }

    pub(super) fn goto(&mut self, target: usize) {
        self.settle();
        self.jump(target);
        self.is_reachable = false;
    }

    /// Jumps to `target` if the flags hold. Only that path pays for a transition.
    pub(super) fn branch(&mut self, flags: Flags, target: usize) {
        if self.is_direct(target) {
            return self.draft.code.branch(flags, Self::label(target));
        }
        let (state, not_taken) = (self.draft.code.state, self.draft.code.skip(flags.negated()));
        self.jump(target);
        self.draft.code.land(not_taken);
        self.draft.code.state = state;
    }

    pub(super) fn branch_if(&mut self, condition: Condition, target: usize) {
        let (kind, operands) = condition.operands();
        if let (1, Some(constant)) = (operands, self.waiting_constant()) {
            self.take_top();
            self.settle();
            return if arithmetic::holds(condition, constant as u64, 0) {
                self.goto(target)
            };
        }
        if operands == 1 {
            self.fuse(Op::Test, 0)
        } else {
            self.fuse(|source| Op::Compare(kind, false, source), 0)
        }
        let flags = match condition {
            Condition::Zero(comparison) | Condition::Ints(comparison) => SIGNED[comparison as usize],
            Condition::Same | Condition::Null => Flags::Equal,
            Condition::NotSame | Condition::NonNull => Flags::NotEqual,
        };
        self.branch(flags, target);
    }

    /// If the next instruction compares this one's result with 0, and `flags_for` can tell its outcome from the
    /// flags, translates it so.
    pub(super) fn fuse_branch(&mut self, flags_for: impl FnOnce(Comparison) -> Option<Flags>) -> bool {
        if let Instruction::If(Condition::Zero(comparison), target) = Instruction::decode(self.bytecode, self.next).0
            && !self.draft.targets[self.next].is_entered()
            && let Some(flags) = flags_for(comparison)
        {
            self.advance();
            self.draft.code.attribute_to(self.bci);
            self.branch(flags, target);
            return true;
        }
        false
    }

    /// The processor takes NaN for less, so where Java takes it for greater, the operands change places.
    pub(super) fn compare(&mut self, kind: Kind, if_nan: i8) {
        let is_reversed = kind != Kind::Long && if_nan > 0;
        self.fuse(|source| Op::Compare(kind, is_reversed, source), 0);
        let flags_for = |comparison| match kind {
            Kind::Long => Some(SIGNED[comparison as usize]),
            _ => floating_flags(comparison, is_reversed),
        };
        if !self.fuse_branch(flags_for) {
            self.add(Op::Order(kind, is_reversed));
        }
    }
}
