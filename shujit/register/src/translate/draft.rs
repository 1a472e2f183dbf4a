//! Instructions while they can still change, and turning them into code.

use jvm_classfile::{BinaryOp, Kind};
use jvm_runtime::meta::{Owner, address_of};

use crate::code::{Cases, Instruction, Origin, Register};
use crate::operation::{Operation, Right};

/// Where an instruction may go.
#[derive(Clone)]
pub(super) enum Jump {
    Nowhere,
    ToBci(usize),
    ToPosition(usize),
    Cases { keys: Vec<i32>, targets: Vec<usize>, default: usize },
}

#[derive(Clone)]
pub(super) struct Draft {
    pub operation: Operation,
    pub result: Register,
    pub left: Register,
    pub right: Register,
    pub immediate: u64,
    pub jump: Jump,
    /// Set when it is emitted.
    pub origin: Option<Origin>,
}

impl Draft {
    pub fn new(operation: Operation) -> Self {
        Self { operation, result: 0, left: 0, right: 0, immediate: 0, jump: Jump::Nowhere, origin: None }
    }

    /// What it adds to `counter`, if that is all that it does and the amount is small.
    pub fn step_of(&self, counter: Register) -> Option<i16> {
        let adds = self.operation == Operation::Binary(Kind::Int, BinaryOp::Add, Right::Immediate);
        i16::try_from(self.immediate as i32).ok().filter(|_| adds && self.result == counter && self.left == counter)
    }

    /// The instruction at `position`, still without its operation. `block_at` gives the position of a bci.
    pub fn finish(&self, position: usize, owner: &Owner, block_at: impl Fn(usize) -> usize) -> Instruction {
        let distance = |target: usize| (target as i32 - position as i32) * size_of::<Instruction>() as i32;
        let jump = match &self.jump {
            Jump::Nowhere => 0,
            &Jump::ToBci(bci) => u64::from(distance(block_at(bci)) as u32),
            &Jump::ToPosition(target) => u64::from(distance(target) as u32),
            Jump::Cases { keys, targets, default } => {
                let distances = owner.keep_all(targets.iter().map(|&bci| distance(block_at(bci))));
                address_of(owner.keep(Cases {
                    keys: owner.copy(keys),
                    distances,
                    default: distance(block_at(*default)),
                }))
                .into()
            }
        };
        let &Draft { result, left, right, .. } = self;
        Instruction {
            handler: 0.into(),
            immediate: (self.immediate | jump).into(),
            opcode: 0.into(),
            result,
            left,
            right,
        }
    }
}
