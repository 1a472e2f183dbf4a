//! Translated code. It lives in its class's arena, and goes when that does.

use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64, AtomicUsize, Ordering};

use jvm_runtime::Method;
use jvm_runtime::meta::{Addr, address_of};

/// A frame's slot: the locals, then the operand stack.
pub(crate) type Register = u16;

/// What an entry of the operand stack stands for, while the instruction that would push it is put off.
#[derive(Clone, Copy, PartialEq, Debug)]
pub(crate) enum Source {
    Register(Register),
    Constant(u64),
}

/// One register instruction. Quickening rewrites it while other threads run it: the immediate first.
#[repr(C)]
pub(crate) struct Instruction {
    /// The address of its handler, for direct threading.
    pub handler: AtomicUsize,
    /// A constant, an offset or an address. A jump's distance in bytes is the low half, its constant the high one.
    pub immediate: AtomicU64,
    pub opcode: AtomicU8,
    pub result: Register,
    pub left: Register,
    pub right: Register,
}

/// The place in the bytecode that an instruction starts at, from which the reference interpreter can go on.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    pub bci: u16,
    /// One past the top operand.
    pub top: Register,
    /// Whether the bytecode pushes a value for the instruction's `result`, and where.
    pub pushed: Option<Register>,
    /// The operands that are not in their slots.
    pub deferred: Addr<&'static [(Register, Source)]>,
}

/// What a call instruction's immediate points to.
pub(crate) struct CallSite {
    /// The resolved method's address, once the site is quickened.
    pub method: AtomicU32,
    /// The slot where the arguments would start.
    pub top: Register,
    /// The constant that the bytecode names.
    pub constant: u16,
    /// The inline cache: a class in the low half, and what it selected in the high half.
    pub cache: AtomicU64,
    /// The address of the bytecode.
    pub pc: usize,
    /// For each slot of the arguments, the register that holds it.
    pub arguments: &'static [Register],
}

/// What a switch's immediate points to. Distances are in bytes from the instruction.
pub(crate) struct Cases {
    /// The keys in order; just the first if they are consecutive.
    pub keys: &'static [i32],
    pub distances: &'static [i32],
    pub default: i32,
}

impl Cases {
    #[inline(always)]
    pub fn distance(&self, key: i32) -> i32 {
        let position = match self.keys {
            &[first] => Some(key.wrapping_sub(first) as u32 as usize),
            keys => keys.binary_search(&key).ok(),
        };
        position.and_then(|position| self.distances.get(position)).copied().unwrap_or(self.default)
    }
}

/// A translated method.
pub(crate) struct Translation {
    pub instructions: &'static [Instruction],
    /// One for each instruction.
    pub origins: &'static [Origin],
    /// The bci of each exception handler, and the position of its first instruction.
    pub handlers: &'static [(u16, u32)],
}

impl Translation {
    /// That of `method`, if it has been made.
    #[inline(always)]
    pub fn of(method: &Method) -> Option<&'static Translation> {
        // SAFETY: only `attach` writes the attachment of a method that this engine runs.
        unsafe { Addr::at(method.attachment.load(Ordering::Acquire)) }
    }

    /// Makes it the method's, unless another thread was first. Returns the one that is.
    pub fn attach(&'static self, method: &Method) -> &'static Translation {
        let _another_was_first =
            method.attachment.compare_exchange(0, address_of(self), Ordering::AcqRel, Ordering::Acquire);
        Self::of(method).unwrap_or(self)
    }

    pub fn origin(&self, instruction: &Instruction) -> &'static Origin {
        &self.origins[self.instructions.element_offset(instruction).expect("the instruction is this method's")]
    }
}
