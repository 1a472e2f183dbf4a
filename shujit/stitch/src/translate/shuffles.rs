//! `pop`, `dup`, `swap` and their like. They count in slots, where the stitcher's stack counts in values.

use jvm_classfile::{FrameKinds, Instruction, Shuffle, SlotKinds};
use jvm_runtime::Method;

use super::Translator;
use super::operands::MAX_WAITING;
use crate::table::Op;

/// Tells longs and doubles from the rest. Few methods need to, so it starts on the first question.
#[derive(Default)]
pub struct Categories {
    kinds: Option<SlotKinds<'static>>,
    /// The last answer and its bci, from which a later one in straight code follows.
    last: Option<(usize, FrameKinds)>,
}

impl Categories {
    /// `None` for code that nothing reaches.
    fn at(&mut self, method: &Method, bytecode: &[u8], wanted: usize) -> Option<&FrameKinds> {
        let follow = |(mut bci, mut kinds): (usize, FrameKinds)| {
            while bci < wanted {
                let (instruction, next) = Instruction::decode(bytecode, bci);
                instruction.falls_through().then(|| kinds.step(method.pool(), instruction))?;
                bci = next;
            }
            Some(kinds)
        };
        let kinds = self.last.take().and_then(follow);
        let kinds = kinds.or_else(|| self.kinds.get_or_insert_with(|| method.slot_kinds()).at(wanted))?;
        Some(&self.last.insert((wanted, kinds)).1)
    }
}

impl Translator<'_> {
    pub(super) fn shuffle(&mut self, shuffle: Shuffle) {
        let waiting = &mut self.draft.waiting;
        let among_waiting = shuffle.values(waiting.iter().rev().map(|operand| operand.kind.is_wide()));
        if let (Shuffle::Dup | Shuffle::Dup2, Some((count, _)), ..MAX_WAITING) = (shuffle, among_waiting, waiting.len())
        {
            return waiting.extend_from_within(waiting.len() - count..);
        }
        let (count, under) = match shuffle {
            Shuffle::Pop | Shuffle::Dup | Shuffle::DupX1 | Shuffle::Swap => shuffle.slots(),
            _ => among_waiting.unwrap_or_else(|| {
                let kinds = self.categories.at(self.method, self.bytecode, self.bci);
                kinds.map_or(shuffle.slots(), |kinds| kinds.shuffled_values(shuffle))
            }),
        };
        match shuffle {
            Shuffle::Pop | Shuffle::Pop2 => (0..count).for_each(|_| self.apply(Op::Drop)),
            Shuffle::Swap => self.apply(Op::Swap),
            _ if under == 0 => self.apply(Op::Duplicate(count == 2)),
            _ => self.apply(Op::Tuck(count == 2, under == 2)),
        }
    }
}
