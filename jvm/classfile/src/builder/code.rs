//! Writing a `Code` attribute.

use std::ops::Range;

use super::encode;
use crate::bytecode::instruction::Switch;
use crate::bytecode::opcode::*;
use crate::class::error::{FormatError, require};
use crate::names::descriptor::parameter_slots;
use crate::names::types::Kind;

/// The length of a conditional jump and a `goto_w`.
const FAR_BRANCH_LENGTH: u16 = 8;

/// A place in the code, which may be used before it is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(usize);

/// An offset to fill in once its label is bound.
struct Fixup {
    instruction: usize,
    hole: Range<usize>,
    target: Label,
}

/// A method's body being written. A `u16` operand is an index from a [`super::PoolBuilder`].
#[derive(Default)]
pub struct CodeBuilder {
    bytecode: Vec<u8>,
    labels: Vec<Option<usize>>,
    fixups: Vec<Fixup>,
    handlers: Vec<(Range<usize>, Label, u16)>,
    far_jumps: bool,
}

impl CodeBuilder {
    /// Empty code, whose jumps reach 32 KB.
    pub fn new() -> CodeBuilder {
        CodeBuilder::default()
    }

    /// Empty code, whose jumps are longer and reach anywhere.
    pub fn with_far_jumps() -> CodeBuilder {
        CodeBuilder { far_jumps: true, ..CodeBuilder::default() }
    }

    /// The bci of the next instruction.
    pub fn position(&self) -> usize {
        self.bytecode.len()
    }

    /// Instructions that are already encoded.
    pub fn bytes(&mut self, encoded: &[u8]) -> &mut Self {
        self.bytecode.extend(encoded);
        self
    }

    /// An instruction without operands.
    pub fn op(&mut self, opcode: u8) -> &mut Self {
        self.bytes(&[opcode])
    }

    /// An instruction with one two-byte operand: `new`, `getfield`, `invokestatic` and their like.
    pub fn op_index(&mut self, opcode: u8, index: u16) -> &mut Self {
        self.op(opcode).bytes(&index.to_be_bytes())
    }

    /// Pushes a small int.
    pub fn push_int(&mut self, value: i16) -> &mut Self {
        match i8::try_from(value) {
            Ok(small @ -1..=5) => self.op(ICONST_0.wrapping_add_signed(small)),
            Ok(byte) => self.bytes(&[BIPUSH, byte as u8]),
            Err(_) => self.op_index(SIPUSH, value as u16),
        }
    }

    /// Pushes the constant at `index`, which is of `kind`.
    pub fn load_constant(&mut self, kind: Kind, index: u16) -> &mut Self {
        self.op_index(if kind.is_wide() { LDC2_W } else { LDC_W }, index)
    }

    /// Pushes a local.
    pub fn load(&mut self, kind: Kind, slot: u16) -> &mut Self {
        self.local(ILOAD + kind as u8, slot)
    }

    /// Pops into a local.
    pub fn store(&mut self, kind: Kind, slot: u16) -> &mut Self {
        self.local(ISTORE + kind as u8, slot)
    }

    /// Returns a value of `kind`, or nothing.
    pub fn return_value(&mut self, kind: Option<Kind>) -> &mut Self {
        self.op(kind.map_or(RETURN, |kind| IRETURN + kind as u8))
    }

    /// Calls the interface method at `index`, which has `descriptor`.
    pub fn invoke_interface(&mut self, index: u16, descriptor: &[u8]) -> &mut Self {
        self.op_index(INVOKEINTERFACE, index).bytes(&[(1 + parameter_slots(descriptor)) as u8, 0])
    }

    /// Calls the call site at `index`.
    pub fn invoke_dynamic(&mut self, index: u16) -> &mut Self {
        self.op_index(INVOKEDYNAMIC, index).bytes(&[0, 0])
    }

    /// A new label, to be bound once.
    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() - 1)
    }

    /// Puts `label` at the next instruction.
    pub fn bind(&mut self, label: Label) -> &mut Self {
        self.labels[label.0] = Some(self.position());
        self
    }

    /// `goto`, `jsr` or a conditional jump.
    pub fn jump(&mut self, opcode: u8, target: Label) -> &mut Self {
        let start = self.position();
        let skip = match opcode {
            _ if !self.far_jumps => return self.op(opcode).offset::<i16>(start, target),
            GOTO | JSR => return self.op(GOTO_W + (opcode - GOTO)).offset::<i32>(start, target),
            // Opposite conditions come in pairs.
            IFNULL | IFNONNULL => IFNULL + ((opcode - IFNULL) ^ 1),
            _ => IFEQ + ((opcode - IFEQ) ^ 1),
        };
        self.op_index(skip, FAR_BRANCH_LENGTH).jump(GOTO, target)
    }

    /// A switch over ascending keys: a `tableswitch` if they are consecutive.
    pub fn switch(&mut self, cases: &[(i32, Label)], default: Label) -> &mut Self {
        let start = self.position();
        let bounds = cases.first().zip(cases.last()).map(|(&(low, _), &(high, _))| (low, high));
        let table = bounds.filter(|&(low, high)| high.abs_diff(low) as usize == cases.len() - 1);
        self.op(if table.is_some() { TABLESWITCH } else { LOOKUPSWITCH });
        self.bytecode.resize(Switch::operands_start(start), 0);
        self.offset::<i32>(start, default);
        match table {
            Some((low, high)) => self.bytes(&low.to_be_bytes()).bytes(&high.to_be_bytes()),
            None => self.bytes(&(cases.len() as i32).to_be_bytes()),
        };
        for &(key, target) in cases {
            if table.is_none() {
                self.bytes(&key.to_be_bytes());
            }
            self.offset::<i32>(start, target);
        }
        self
    }

    /// Sends exceptions of class `catch_type` (0 for any) that are thrown between two positions to `target`.
    pub fn handler(&mut self, guarded: Range<usize>, target: Label, catch_type: u16) -> &mut Self {
        self.handlers.push((guarded, target, catch_type));
        self
    }

    /// The body of the attribute, unless something has outgrown the format.
    pub fn finish(mut self, max_stack: u16, max_locals: u16) -> Result<Vec<u8>, FormatError> {
        require!(self.position().max(self.handlers.len()) <= u16::MAX.into(), "Method too large");
        let bci = |label: Label| self.labels[label.0].expect("every label that is used must be bound");
        for Fixup { instruction, hole, target } in self.fixups {
            let offset = bci(target) as i32 - instruction as i32;
            require!(hole.len() == size_of::<i32>() || i16::try_from(offset).is_ok(), "Jump too far");
            let low_bytes = &offset.to_be_bytes()[size_of::<i32>() - hole.len()..];
            self.bytecode[hole].copy_from_slice(low_bytes);
        }
        let mut body: Vec<u8> = encode(&[max_stack, max_locals]).collect();
        body.extend((self.bytecode.len() as u32).to_be_bytes());
        body.extend(self.bytecode);
        body.extend(encode(&[self.handlers.len() as u16]));
        for (guarded, target, catch_type) in self.handlers {
            body.extend(encode(&[guarded.start as u16, guarded.end as u16, bci(target) as u16, catch_type]));
        }
        let attribute_count = 0;
        body.extend(encode(&[attribute_count]));
        Ok(body)
    }

    fn local(&mut self, opcode: u8, slot: u16) -> &mut Self {
        match u8::try_from(slot) {
            Ok(slot) => self.bytes(&[opcode, slot]),
            Err(_) => self.op(WIDE).op_index(opcode, slot),
        }
    }

    fn offset<Width>(&mut self, instruction: usize, target: Label) -> &mut Self {
        let hole = self.position()..self.position() + size_of::<Width>();
        self.bytecode.resize(hole.end, 0);
        self.fixups.push(Fixup { instruction, hole, target });
        self
    }
}
