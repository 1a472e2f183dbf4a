//! Noting the instructions that take their object for plain.

use super::Translator;
use crate::assembly::Part;
use crate::stitched::PlainAccess;

impl Translator<'_> {
    /// Notes that what `translate` adds for the current instruction is wrong for a hooked object.
    #[inline(always)]
    pub(super) fn assuming_plain(&mut self, translate: impl FnOnce(&mut Self)) {
        let first_bci = self.first_fused_bci();
        let (offset, entry) = (self.draft.code.part(Part::Hot).len(), self.draft.code.state);
        translate(self);
        let length = u16::try_from(self.draft.code.part(Part::Hot).len() - offset).expect("an instruction is short");
        let (offset, bci, exit) = (offset as u32, self.bci as u16, self.draft.code.state);
        self.draft.plain_accesses.push(PlainAccess { offset, length, first_bci, bci, entry, exit });
    }
}
