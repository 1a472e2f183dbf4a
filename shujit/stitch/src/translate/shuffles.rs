//! `pop`, `dup`, `swap` and their like. They count in slots, where the stitcher's stack counts in values.

use jvm_classfile::Shuffle;

use super::Translator;
use super::fusing::MAX_WAITING;
use crate::table::Op;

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
