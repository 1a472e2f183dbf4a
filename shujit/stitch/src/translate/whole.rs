//! The one pass over a method.

use jvm_classfile::Instruction;
use jvm_runtime::Body;

use super::scan::scan;
use super::{CacheFull, Translator};
use crate::profile::{Profile, Record};
use crate::table::{Op, State};

impl Translator<'_> {
    /// Translates the whole method.
    pub fn translate_method(&mut self) -> Result<(), CacheFull> {
        let outline = scan(self.method, &mut self.draft.targets);
        self.keeps_receiver = outline.keeps_receiver;
        self.draft.code.restart(State::EMPTY, self.bytecode.len());
        // Code without a profile is never optimised.
        if self.tools.watch.is_some() && self.method.body != Body::Inspected {
            self.profile = Some(Profile::new(self.tools.cache, self.method).ok_or(CacheFull)?);
        }
        self.prologue(outline.is_leaf);
        while self.next < self.bytecode.len() {
            let instruction = self.advance();
            if self.draft.targets[self.bci].is_entered() {
                self.enter_block();
            }
            self.draft.code.attribute_to(self.bci);
            if self.is_reachable && self.profile.is_some() {
                self.translate_counting(instruction)?;
            } else if self.is_reachable {
                self.translate(instruction)?;
            }
        }
        Ok(())
    }

    /// Translates an instruction, and what records it.
    fn translate_counting(&mut self, instruction: Instruction<'static>) -> Result<(), CacheFull> {
        let (bci, record) = (self.bci, Record::of(instruction));
        match record {
            Some(Record::Branch) if self.counted_ahead == Some(bci) => {}
            Some(record @ (Record::Branch | Record::Call)) => self.count(bci, record, 0),
            Some(Record::Classes) => {
                let cell = self.cell(bci, Record::Classes, 0).expect("the profile has its cells");
                self.settle();
                self.draft
                    .code
                    .add_with(Op::NoteClass(matches!(instruction, Instruction::ArrayStore(_))), [cell, 0, 0]);
            }
            _ => {}
        }
        // A branch may be fused with this, and then needs the flags.
        if matches!(instruction, Instruction::Compare(..) | Instruction::InstanceOf(_))
            && !self.draft.targets[self.next].is_entered()
        {
            self.count(self.next, Record::Branch, 0);
            self.counted_ahead = Some(self.next);
        }
        self.translate(instruction)?;
        if self.is_reachable && (record == Some(Record::Branch) || self.bci != bci) {
            self.count(self.bci, Record::Branch, 1);
        }
        Ok(())
    }
}
