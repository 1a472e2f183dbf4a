//! The quick look at a method that comes before its translation.

use jvm_classfile::{Instruction, instructions};
use jvm_runtime::Method;

use crate::table::State;

/// How an instruction is entered, other than from the one before it.
#[derive(Clone, Copy, Default)]
pub struct Target {
    /// The state that jumps must bring. The first to arrive sets it; a loop's is empty, for its poll.
    pub state: Option<State>,
    pub is_loop: bool,
    pub is_handler: bool,
}

impl Target {
    #[inline]
    pub fn is_entered(self) -> bool {
        self.state.is_some() || self.is_handler
    }
}

/// What holds for the whole method.
pub struct Outline {
    /// It neither calls nor loops.
    pub is_leaf: bool,
    /// Local 0 is `this` throughout.
    pub keeps_receiver: bool,
}

/// Marks loops and handlers in `targets`. Forward jumps mark their targets when they are translated.
pub fn scan(method: &Method, targets: &mut Vec<Target>) -> Outline {
    let (code, mut outline) = (method.code(), Outline { is_leaf: true, keeps_receiver: !method.is_static() });
    targets.clear();
    targets.resize(code.bytecode.len(), Target::default());
    for (bci, instruction) in instructions(code.bytecode) {
        let mut jump = |target: usize| {
            if target <= bci {
                targets[target] = Target { state: Some(State::EMPTY), is_loop: true, is_handler: false };
                outline.is_leaf = false;
            }
        };
        match instruction {
            Instruction::If(_, target) | Instruction::Goto(target) => jump(target),
            Instruction::Switch(_) => instruction.targets().for_each(jump),
            Instruction::Invoke(..) | Instruction::InvokeDynamic(_) => outline.is_leaf = false,
            Instruction::Store(_, 0) => outline.keeps_receiver = false,
            _ => {}
        }
    }
    code.handlers().for_each(|handler| targets[usize::from(handler.target)].is_handler = true);
    outline
}
