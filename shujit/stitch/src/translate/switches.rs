//! `tableswitch` and `lookupswitch`. A case that needs a transition, a poll or a count goes through a trampoline.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::AtomicU32;

use jvm_classfile::Switch;

use super::{CacheFull, Translator};
use crate::assembly::{Label, Part};
use crate::journal::Role;
use crate::profile::Record;
use crate::table::{Flags, Op, Width};

/// Up to this many cases are tried one by one.
const FEW_CASES: usize = 3;

/// By target, its trampoline.
type Trampolines = BTreeMap<usize, Label>;

impl Translator<'_> {
    pub(super) fn switch(&mut self, switch: Switch<'_>) -> Result<(), CacheFull> {
        self.fuse(Op::TakeKey, 0);
        let (count, mut trampolines) = (switch.cases().len(), Trampolines::new());
        if switch.is_table() && count > FEW_CASES {
            self.jump_by_table(switch, &mut trampolines)?;
        } else {
            self.search(switch, 0..count, &mut trampolines);
        }
        let (state, start) = (self.draft.code.state, self.draft.code.part(Part::Hot).len());
        for (position, (target, trampoline)) in trampolines.into_iter().enumerate() {
            self.draft.code.bind(trampoline);
            self.count(self.bci, Record::Cases, position);
            self.draft.code.state = state;
            self.jump(target);
        }
        self.draft.code.mark(start, Role::Trampoline);
        self.is_reachable = false;
        Ok(())
    }

    fn way_to(&mut self, target: usize, trampolines: &mut Trampolines) -> Label {
        if self.is_direct(target) && self.profile.is_none() {
            return Self::label(target);
        }
        *trampolines.entry(target).or_insert_with(|| self.draft.code.new_label())
    }

    fn branch_by_key(&mut self, flags: Flags, target: usize, trampolines: &mut Trampolines) {
        let label = self.way_to(target, trampolines);
        self.draft.code.branch(flags, label);
    }

    fn compare_key(&mut self, key: i64) {
        self.draft.code.add_with(Op::CompareKey(Width::of(key)), [key, 0, 0]);
    }

    fn jump_by_table(&mut self, switch: Switch<'_>, trampolines: &mut Trampolines) -> Result<(), CacheFull> {
        let (count, (lowest, _)) = (switch.cases().len(), switch.case(0));
        if lowest != 0 {
            self.draft.code.add_with(Op::ShiftKey, [lowest.into(), 0, 0]);
        }
        self.compare_key(count as i64);
        self.branch_by_key(Flags::AboveOrEqual, switch.default(), trampolines);
        let table =
            self.tools.cache.data(count, |case| AtomicU32::new(self.way_to(switch.case(case).1, trampolines).0));
        let table = table.ok_or(CacheFull)?;
        self.draft.code.add_with(Op::JumpByKey, [table.address(0).into(), 0, 0]);
        self.draft.jump_tables.push(table);
        Ok(())
    }

    /// A binary search among some of the cases.
    fn search(&mut self, switch: Switch<'_>, cases: Range<usize>, trampolines: &mut Trampolines) {
        let middle = cases.start.midpoint(cases.end);
        for case in if cases.len() > FEW_CASES { middle..middle + 1 } else { cases.clone() } {
            let (key, target) = switch.case(case);
            self.compare_key(key.into());
            self.branch_by_key(Flags::Equal, target, trampolines);
        }
        if cases.len() <= FEW_CASES {
            return self.branch_by_key(Flags::Always, switch.default(), trampolines);
        }
        let upper_half = self.draft.code.new_label();
        self.draft.code.branch(Flags::Greater, upper_half);
        self.search(switch, cases.start..middle, trampolines);
        self.draft.code.bind(upper_half);
        self.search(switch, middle + 1..cases.end, trampolines);
    }
}
