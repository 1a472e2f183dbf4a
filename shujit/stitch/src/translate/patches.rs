//! Translating one instruction again, for code that is installed: a site on its first run, or a detour.

use jvm_classfile::Instruction;
use jvm_runtime::meta::address_of;

use super::{CacheFull, Translator};
use crate::assembly::Part;
use crate::frame::Frame;
use crate::link::Link;
use crate::stitched::{PlainAccess, Site};
use crate::table::{Flags, HookedAccess, Op, State};

impl Translator<'_> {
    /// Starts afresh in `entry` with the loads from `first_bci` on, and gives the instruction at `bci` that they wait for.
    fn return_to(&mut self, first_bci: u16, bci: u16, entry: State) -> Result<Instruction<'static>, CacheFull> {
        self.draft.code.restart(entry, 0);
        self.draft.code.attribute_to(bci.into());
        self.next = first_bci.into();
        let mut instruction = self.advance();
        while self.bci < bci.into() {
            self.translate(instruction)?;
            instruction = self.advance();
        }
        Ok(instruction)
    }

    /// Translates the instruction of `site`, to fill its room exactly. Returns whether the code fits.
    pub fn translate_site(&mut self, site: &Site, link: Link, may_specialize: bool) -> Result<bool, CacheFull> {
        let instruction = self.return_to(site.first_bci, site.bci, site.entry)?;
        self.may_specialize = may_specialize;
        self.linked(instruction, Some(link))?;
        self.settle();
        self.draft.code.change_state(site.exit);
        let fits = self.draft.code.lengths().into_iter().zip(site.room).all(|(length, room)| length <= room.into());
        self.draft.code.pad(site.room[Part::Hot as usize].into());
        Ok(fits)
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
