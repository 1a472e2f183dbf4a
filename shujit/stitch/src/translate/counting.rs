//! The code that fills a method's profile. Without a watcher there is none.

use super::Translator;
use crate::profile::{CALLS, CALLS_PER_TICK, Record, TURNS, TURNS_PER_TICK};
use crate::table::Op;

impl Translator<'_> {
    /// The address of one of the cells of the instruction at `bci`.
    pub(super) fn cell(&self, bci: usize, record: Record, position: usize) -> Option<i64> {
        let profile = self.profile.as_ref()?;
        Some(profile.address(profile.cell_of(bci, record)? + position))
    }

    /// Counts in one of the cells of the instruction at `bci`. It changes only the flags.
    pub(super) fn count(&mut self, bci: usize, record: Record, position: usize) {
        if let Some(cell) = self.cell(bci, record, position) {
            self.draft.code.add_with(Op::Count, [cell, 0, 0]);
        }
    }

    fn tick(&mut self, cell: usize, period: u32) {
        if let Some((profile, watch)) = self.profile.as_ref().zip(self.tools.watch) {
            let arguments = [profile.address(cell), 1 << (u32::BITS - period.ilog2()), watch.tick_addresses()[cell]];
            self.draft.code.add_with(Op::Tick, arguments);
        }
    }

    pub(super) fn count_call(&mut self) {
        self.tick(CALLS, CALLS_PER_TICK);
    }

    /// Counts a jump back to `target`.
    pub(super) fn count_turn(&mut self, target: usize) {
        if self.profile.is_some() {
            self.note_position(target);
            self.tick(TURNS, TURNS_PER_TICK);
        }
    }
}
