//! Translated code. It lives in its class's arena, and goes when that does.

use std::sync::atomic::{AtomicBool, AtomicU16, AtomicU32, AtomicU64, AtomicUsize, Ordering};

use jvm_heap::Slot;
use jvm_runtime::meta::{Addr, Link, address_of};
use jvm_runtime::{Body, Class, Method};

use crate::opcodes::{MEANINGS, opcode_of};
use crate::operation::Operation;

/// A call copies arguments this many at a time, so most calls need no loop.
pub(crate) const ARGUMENT_GROUP: usize = 4;

/// Gives what an instruction with an opcode has for its `handler`.
pub(crate) type HandlerOf = fn(u16) -> usize;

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
    /// It may stand for the next instruction too; that one keeps its own, for whatever goes straight to it.
    pub opcode: AtomicU16,
    pub result: Register,
    pub left: Register,
    pub right: Register,
}

impl Instruction {
    /// What it does itself.
    #[inline(always)]
    pub fn operation(&self) -> Operation {
        MEANINGS[usize::from(self.opcode.load(Ordering::Acquire))].0
    }

    /// Makes it do `operation`, and the `next` instruction's too if the two have an opcode.
    pub fn set_operation(&self, operation: Operation, next: Option<&Instruction>, handler_of: HandlerOf) {
        let opcode = opcode_of(operation, next.map(Instruction::operation));
        self.opcode.store(opcode, Ordering::Release);
        self.handler.store(handler_of(opcode), Ordering::Release);
    }

    /// The instruction this many bytes on.
    ///
    /// # Safety
    /// There is one. Verified code neither jumps nor falls out of its method.
    #[inline(always)]
    pub unsafe fn offset(&self, bytes: isize) -> &'static Instruction {
        // SAFETY: the caller's promise.
        unsafe { &*std::ptr::from_ref(self).byte_offset(bytes) }
    }

    /// The one that follows it.
    ///
    /// # Safety
    /// It can fall through.
    #[inline(always)]
    pub unsafe fn next(&self) -> &'static Instruction {
        // SAFETY: the caller's promise.
        unsafe { self.offset(size_of::<Self>() as isize) }
    }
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

/// What the low half of a call's immediate points to. Quickening fills it in.
pub(crate) struct CallSite {
    /// The resolved method.
    pub method: Link<Method>,
    /// The inline cache: the id of the class whose method the high half of the immediate stands for, or 0.
    pub cached_class: AtomicU32,
    /// What a receiver must implement, unless having the method proves that.
    pub interface: Link<Class>,
    /// Whether every receiver that does so runs the method itself, as for an `invokespecial`.
    pub is_special: AtomicBool,
    /// One more argument, for a linked site.
    pub appendix: Link<Slot>,
    /// The slot where the arguments would start.
    pub top: Register,
    /// The address of the bytecode.
    pub pc: usize,
    /// The method's hand-written entry, or 0.
    pub intrinsic: AtomicUsize,
    /// For each slot of the arguments, the register that holds it. Register 0 fills the last group.
    pub first_arguments: [Register; ARGUMENT_GROUP],
    pub further_arguments: &'static [[Register; ARGUMENT_GROUP]],
}

impl CallSite {
    /// That of a call.
    ///
    /// # Safety
    /// The instruction's operation is a call, or it is slow and its bytecode is one.
    #[inline(always)]
    pub unsafe fn of(call: &Instruction) -> &'static CallSite {
        // SAFETY: the caller's promise.
        unsafe { &*(call.immediate.load(Ordering::Relaxed) as u32 as usize as *const CallSite) }
    }

    /// The register that holds a slot of the arguments.
    #[inline(always)]
    pub fn argument(&self, slot: usize) -> Register {
        *self.first_arguments.get(slot).unwrap_or_else(|| &self.further_arguments.as_flattened()[slot - ARGUMENT_GROUP])
    }

    /// What an instance of `class` runs, if that is known without a search and throws nothing.
    #[inline(always)]
    pub fn select(&self, class: &'static Class) -> Option<&'static Method> {
        let method = self.method.get()?;
        match self.interface.get() {
            None => class.known_selection(method),
            Some(interface) if self.is_special.load(Ordering::Relaxed) => {
                class.is_subtype_of(interface).then_some(method)
            }
            Some(interface) => class.known_checked_selection(method, interface),
        }
    }
}

/// What the low half of a switch's immediate points to; the high half is its first key. Distances are in bytes from the instruction.
pub(crate) struct Cases {
    /// The keys in order; none if they are consecutive.
    pub keys: &'static [i32],
    pub distances: &'static [i32],
    pub default: i32,
}

impl Cases {
    /// For the case at `position` among the keys, if there is one.
    #[inline(always)]
    pub fn distance(&self, position: usize) -> i32 {
        self.distances.get(position).copied().unwrap_or(self.default)
    }
}

/// A translated method.
pub(crate) struct Translation {
    pub method: &'static Method,
    /// The size of its frame, with the slots.
    pub frame_bytes: usize,
    pub instructions: &'static [Instruction],
    /// One for each instruction.
    pub origins: &'static [Origin],
    /// The bci of each exception handler, and the position of its first instruction.
    pub handlers: &'static [(u16, u32)],
}

impl Translation {
    /// Whether `method` is of a kind that this engine runs.
    #[inline(always)]
    pub fn suits(method: &Method) -> bool {
        matches!(method.body, Body::Bytecode | Body::Inspected)
    }

    /// That of `method`, if it has been made.
    #[inline(always)]
    pub fn of(method: &Method) -> Option<&'static Translation> {
        // SAFETY: only `attach` writes the attachment of a method that this engine runs.
        Self::suits(method).then(|| unsafe { Addr::at(method.attachment.load(Ordering::Acquire)) })?
    }

    /// Makes it the method's, unless another thread was first. Returns the one that is.
    pub fn attach(&'static self) -> &'static Translation {
        let method = self.method;
        let _another_was_first =
            method.attachment.compare_exchange(0, address_of(self), Ordering::AcqRel, Ordering::Acquire);
        Self::of(method).unwrap_or(self)
    }

    /// Where one of its instructions is among them.
    pub fn position(&self, instruction: &Instruction) -> usize {
        self.instructions.element_offset(instruction).expect("the instruction is this method's")
    }

    pub fn origin(&self, instruction: &Instruction) -> &'static Origin {
        &self.origins[self.position(instruction)]
    }
}
