//! What an operation works on, and the ways in which it can end.

use std::sync::atomic::Ordering::Relaxed;

use jvm_abi::{TWIN_BIT, stack_pointer};
use jvm_classfile::BasicType;
use jvm_heap::Ref;
use jvm_heap::layout::LENGTH_OFFSET;
use jvm_runtime::{Obj, Thread, load_bits};

use crate::code::{Instruction, Register};

/// Where handlers have grown the stack by this much, because their tail calls are real calls, they stop.
const STACK_SLACK: usize = 16 << 10;

/// Why dispatching stops.
#[derive(Clone, Copy)]
pub(crate) enum Stop {
    /// The frame that Rust called has gone, and returns these bits.
    Returned(u64),
    /// This instruction's case is not the common one.
    Slow(&'static Instruction),
    /// A jump to this instruction must poll first.
    Poll(&'static Instruction),
    /// This call needs more stack, or must poll first.
    Grow(&'static Instruction),
    /// Only the handlers' own stack must be given back, before this instruction runs.
    Pause(&'static Instruction),
}

/// One stretch of dispatching. Handlers return nothing, which makes their last calls easy to turn into jumps.
pub(crate) struct Stretch {
    /// New frames may reach down to this address. The handlers' own stack is below.
    pub(super) floor: usize,
    /// How far down that may grow.
    lowest_stack: usize,
    /// How it has ended.
    pub stop: Option<Stop>,
}

impl Stretch {
    pub fn new(floor: usize) -> Self {
        Self { floor, lowest_stack: floor - STACK_SLACK, stop: None }
    }
}

/// Where an operation has left [`Machine::at`].
#[derive(PartialEq)]
pub(super) enum Went {
    On,
    Elsewhere,
}

/// How an operation ends.
pub(super) type Flow = Result<Went, Stop>;

/// The engine's own registers. It is made only for an instruction of the newest frame's verified method.
pub(crate) struct Machine<'a> {
    pub at: &'static Instruction,
    /// The newest frame's.
    pub registers: *mut u64,
    pub thread: &'a mut Thread,
    pub stretch: &'a mut Stretch,
}

impl Machine<'_> {
    #[inline(always)]
    pub(super) fn read(&self, register: Register) -> u64 {
        // SAFETY: the translator names only the frame's slots.
        unsafe { self.registers.add(register.into()).read() }
    }

    #[inline(always)]
    pub(super) fn write(&self, register: Register, bits: u64) {
        // SAFETY: the translator names only the frame's slots.
        unsafe { self.registers.add(register.into()).write(bits) }
    }

    #[inline(always)]
    pub(super) fn left(&self) -> u64 {
        self.read(self.at.left)
    }

    #[inline(always)]
    pub(super) fn right(&self) -> u64 {
        self.read(self.at.right)
    }

    #[inline(always)]
    pub(super) fn immediate(&self) -> u64 {
        self.at.immediate.load(Relaxed)
    }

    /// The immediate's low and high half.
    #[inline(always)]
    pub(super) fn halves(&self) -> [u32; 2] {
        let immediate = self.immediate();
        [immediate as u32, (immediate >> u32::BITS) as u32]
    }

    /// What a half of the immediate points to.
    #[inline(always)]
    pub(super) fn operand<T>(&self, half: usize) -> &'static T {
        // SAFETY: each operation asks for the type that the translator or the quickener put there.
        unsafe { &*(self.halves()[half] as usize as *const T) }
    }

    #[inline(always)]
    pub(super) fn go_on(&mut self) -> Flow {
        // SAFETY: an operation that goes on has an instruction after it.
        self.at = unsafe { self.at.next() };
        Ok(Went::On)
    }

    /// Writes the result, and goes on.
    #[inline(always)]
    pub(super) fn give(&mut self, result: u64) -> Flow {
        self.write(self.at.result, result);
        self.go_on()
    }

    #[inline(always)]
    pub(super) fn jump(&mut self, distance: i32) -> Flow {
        // SAFETY: the translator has worked the distance out.
        let target = unsafe { self.at.offset(distance as isize) };
        if self.thread.must_poll(self.registers as usize) { Err(Stop::Poll(target)) } else { self.go_to(target) }
    }

    #[inline(always)]
    pub(super) fn go_to(&mut self, target: &'static Instruction) -> Flow {
        self.at = target;
        if stack_pointer() < self.stretch.lowest_stack { Err(Stop::Pause(target)) } else { Ok(Went::Elsewhere) }
    }

    #[inline(always)]
    pub(super) fn object_of(&self, bits: u64) -> Option<Obj<'_>> {
        // SAFETY: the verifier has checked that it is a reference, and the result borrows the thread.
        unsafe { Obj::new(Ref(bits as u32)) }
    }

    #[inline(always)]
    pub(super) fn object(&self, register: Register) -> Option<Obj<'_>> {
        self.object_of(self.read(register))
    }

    /// The left operand, unless it is null or hooked.
    #[inline(always)]
    pub(super) fn plain_object(&self) -> Option<Obj<'_>> {
        self.object(self.at.left).filter(|object| object.dispatch_class().id() & TWIN_BIT == 0)
    }

    #[inline(always)]
    pub(super) fn load(&self, address: usize, stored: BasicType) -> u64 {
        // SAFETY: the address is that of a verified field or of an element in bounds.
        unsafe { load_bits(address, stored) }
    }

    #[inline(always)]
    pub(super) fn length(&self, array: Obj<'_>) -> usize {
        self.load(array.raw().address() + LENGTH_OFFSET, BasicType::Int) as usize
    }
}
