//! Noting the instructions that take their object for plain, and translating their detours.

use jvm_classfile::Instruction;
use jvm_runtime::meta::address_of;

use super::Translator;
use crate::assembly::Part;
use crate::frame::Frame;
use crate::link::Link;
use crate::stitched::PlainAccess;
use crate::table::{Flags, HookedAccess, Op, State};

impl Translator<'_> {
    /// Notes that what `translate` adds for the current instruction is wrong for a hooked object.
    #[inline(always)]
    pub(super) fn assuming_plain(&mut self, translate: impl FnOnce(&mut Self)) {
        let first_bci = if self.draft.waiting.is_empty() { self.bci } else { self.waiting_since } as u16;
        let (offset, entry) = (self.draft.code.part(Part::Hot).len(), self.draft.code.state);
        translate(self);
        let length = u16::try_from(self.draft.code.part(Part::Hot).len() - offset).expect("an instruction is short");
        let (offset, bci, exit) = (offset as u32, self.bci as u16, self.draft.code.state);
        self.draft.plain_accesses.push(PlainAccess { offset, length, first_bci, bci, entry, exit });
    }

    /// Translates `access` anew so that it suits any object, and goes on at the address `next`.
    pub fn translate_detour(&mut self, access: PlainAccess, next: usize) {
        let Ok(instruction) = self.return_to(access.first_bci, access.bci, access.entry) else {
            unreachable!("a load needs no room in the cache")
        };
        self.may_specialize = false;
        let link = (instruction != Instruction::ArrayLength).then(|| Link::known(self.method, self.bci, instruction));
        let hooked = match (instruction, link.flatten()) {
            (Instruction::GetField(_), Some(Link::Field(field))) => Some((HookedAccess::GetField, address_of(field))),
            (_, Some(Link::Field(field))) => Some((HookedAccess::PutField, address_of(field))),
            (_, None) => Some((HookedAccess::Length, 0)),
            // A call that is no longer inlined meets the callee's guard.
            _ => None,
        };
        let go_on = |translator: &mut Self| {
            translator.draft.code.change_state(access.exit);
            translator.draft.code.add_with(Op::JumpAddress, [next as i64, 0, 0]);
        };
        let is_hooked = self.draft.code.new_label();
        if let Some((hooked, _)) = hooked {
            self.apply(Op::Become(State::EMPTY));
            let above_object = Frame::bytes((hooked == HookedAccess::PutField).into());
            self.draft.code.add_with(Op::TestHooked, [above_object as i64, 0, 0]);
            self.draft.code.branch(Flags::NotEqual, is_hooked);
        }
        assert!(self.translate_fallible(instruction).is_ok(), "a direct call needs no room in the cache");
        go_on(self);
        if let Some((hooked, field)) = hooked {
            self.draft.code.bind(is_hooked);
            self.draft.code.state = State::EMPTY;
            self.draft.code.add_with(Op::AskHook(hooked), [field.into(), 0, 0]);
            go_on(self);
        }
    }
}
