//! The interpreter's registers, and all its access to a frame and to bytecode.

use jvm_classfile::Kind;
use jvm_heap::Ref;
use jvm_runtime::{Class, InterpretedFrame, Method, Obj, Thread};

/// A place in a running method. Its methods check nothing: the verifier has, for the instruction at hand.
///
/// Whatever is inlined here stays in registers, so slow paths take values and never the cursor.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'f> {
    frame: &'f InterpretedFrame,
    pc: *const u8,
    /// One past the top operand.
    top: *mut u64,
    locals: *mut u64,
    /// Whether it runs one instruction for another engine, which then gets the callees too.
    pub is_guest: bool,
}

impl<'f> Cursor<'f> {
    /// The place that `frame` has saved.
    ///
    /// # Safety
    /// The method is verified, the frame's slots suit the instruction, and the cursor is used as that says.
    #[inline(always)]
    pub unsafe fn restore(frame: &'f InterpretedFrame) -> Self {
        Self { frame, pc: frame.pc.get(), top: frame.top.get(), locals: frame.locals, is_guest: false }
    }

    /// Shows the place to the collector and to stack traces. It must precede whatever can collect or throw.
    #[inline(always)]
    pub fn save(&self) {
        self.frame.pc.set(self.pc);
        self.frame.top.set(self.top);
    }

    #[inline(always)]
    pub fn frame(&self) -> &'f InterpretedFrame {
        self.frame
    }

    #[inline(always)]
    pub fn method(&self) -> &'static Method {
        self.frame.method
    }

    #[inline(always)]
    pub fn class(&self) -> &'static Class {
        self.frame.method.class()
    }

    #[inline(always)]
    pub fn bci(&self) -> usize {
        self.pc as usize - self.method().bytecode_start() as usize
    }

    #[inline(always)]
    fn bytes<const COUNT: usize>(&self, offset: usize) -> [u8; COUNT] {
        // SAFETY: the bytes are part of the instruction.
        unsafe { self.pc.add(offset).cast::<[u8; COUNT]>().read() }
    }

    /// The instruction's byte at `offset`; the opcode is at 0.
    #[inline(always)]
    pub fn u8_at(&self, offset: usize) -> u8 {
        self.bytes::<1>(offset)[0]
    }

    #[inline(always)]
    pub fn u16_at(&self, offset: usize) -> u16 {
        u16::from_be_bytes(self.bytes(offset))
    }

    #[inline(always)]
    pub fn i32_at(&self, offset: usize) -> i32 {
        i32::from_be_bytes(self.bytes(offset))
    }

    /// Moves to the instruction that starts `distance` bytes on.
    #[inline(always)]
    pub fn advance(&mut self, distance: isize) {
        self.pc = self.pc.wrapping_offset(distance);
    }

    #[inline(always)]
    pub fn local(&self, slot: usize) -> u64 {
        // SAFETY: the slot is below `max_locals`, and has been written.
        unsafe { self.locals.add(slot).read() }
    }

    #[inline(always)]
    pub fn set_local(&mut self, slot: usize, bits: u64) {
        // SAFETY: the slot is below `max_locals`.
        unsafe { self.locals.add(slot).write(bits) }
    }

    /// The address of the slot `depth` below the top; the top one is at 1.
    #[inline(always)]
    pub fn slot(&self, depth: usize) -> *mut u64 {
        self.top.wrapping_sub(depth)
    }

    #[inline(always)]
    pub fn peek(&self, depth: usize) -> u64 {
        // SAFETY: the stack is this deep. The read is volatile since a wide value's second slot is never written.
        unsafe { self.slot(depth).read_volatile() }
    }

    /// The reference `depth` slots below the top.
    #[inline(always)]
    pub fn peek_object<'t>(&self, _: &'t Thread, depth: usize) -> Option<Obj<'t>> {
        // SAFETY: the collector keeps the frame's references current, and the result borrows the thread.
        unsafe { Obj::new(Ref(self.peek(depth) as u32)) }
    }

    #[inline(always)]
    pub fn poke(&mut self, depth: usize, bits: u64) {
        // SAFETY: the slot is within `max_stack`.
        unsafe { self.slot(depth).write(bits) }
    }

    #[inline(always)]
    pub fn drop_slots(&mut self, count: usize) {
        self.top = self.slot(count);
    }

    /// Pushes a value that takes `count` slots, which may be none.
    #[inline(always)]
    pub fn push_slots(&mut self, count: usize, bits: u64) {
        self.poke(0, bits);
        self.top = self.top.wrapping_add(count);
    }

    #[inline(always)]
    pub fn push(&mut self, kind: Kind, bits: u64) {
        self.push_slots(kind.slots(), bits);
    }

    #[inline(always)]
    pub fn pop(&mut self, kind: Kind) -> u64 {
        self.drop_slots(kind.slots());
        self.peek(0)
    }
}
