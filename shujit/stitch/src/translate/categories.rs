//! Which operands are longs or doubles (JVMS 2.11.1).

use jvm_classfile::{FrameKinds, Instruction, SlotKinds};
use jvm_runtime::Method;

/// Few methods need to know, so it starts on the first question.
#[derive(Default)]
pub struct Categories {
    kinds: Option<SlotKinds<'static>>,
    /// The last answer and its bci, from which a later one in straight code follows.
    last: Option<(usize, FrameKinds)>,
}

impl Categories {
    /// `None` for code that nothing reaches.
    pub fn at(&mut self, method: &Method, bytecode: &[u8], wanted: usize) -> Option<&FrameKinds> {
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
