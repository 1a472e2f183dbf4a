//! Frames. They lie one under another on the processor's stack, each with its registers above it.

use jvm_runtime::{InterpretedFrame, Method, Thread};

use crate::code::{ARGUMENT_GROUP, Instruction, Origin, Source, Translation};

/// Beyond `max_stack`: for a call's appendix, for the unused result of a `void` call, or for a shuffle.
pub(crate) const SPARE_SLOTS: usize = 2;

/// An interpreted frame that knows where to return to.
#[repr(C, align(16))]
pub(crate) struct Frame {
    pub shared: InterpretedFrame,
    /// The call that made it, in the frame above; `None` if Rust has called.
    pub call: Option<&'static Instruction>,
}

impl Frame {
    /// The size of a frame for `method`, with its registers.
    pub fn bytes(method: &Method) -> usize {
        let (max_stack, max_locals) = method.frame_limits();
        // A call through `linkToStatic` copies one argument more than the method has.
        let copied = (usize::from(method.argument_slots) + 1).next_multiple_of(ARGUMENT_GROUP);
        let slots = (max_locals + max_stack + SPARE_SLOTS).max(copied);
        (size_of::<Frame>() + slots * size_of::<u64>()).next_multiple_of(align_of::<Frame>())
    }

    /// Makes the thread's newest frame at `address`, and gives its registers.
    ///
    /// # Safety
    /// The stack has [`Frame::bytes`] free there, and the registers get the arguments before anything collects.
    #[inline(always)]
    pub unsafe fn push(
        address: usize,
        thread: &Thread,
        method: &'static Method,
        call: Option<&'static Instruction>,
    ) -> *mut u64 {
        let frame = address as *mut Frame;
        // SAFETY: the caller's promise.
        unsafe {
            frame.write(Frame { shared: InterpretedFrame::new(thread, method, frame.add(1).cast()), call });
            (*frame).shared.link(thread);
            frame.add(1).cast()
        }
    }

    /// Ends it. Unless Rust has called, gives the call and the caller's registers.
    ///
    /// # Safety
    /// It is the thread's newest, and is not used again.
    #[inline(always)]
    pub unsafe fn pop(&self, thread: &Thread) -> Option<(&'static Instruction, *mut u64)> {
        // SAFETY: the caller's promise.
        let (call, caller) = (self.call, unsafe { self.shared.unlink(thread) });
        Some((call?, caller.cast::<Frame>().wrapping_add(1).cast_mut().cast()))
    }

    /// The frame that has these registers.
    ///
    /// # Safety
    /// They are a frame's, which lasts as long as the result is used.
    #[inline(always)]
    pub unsafe fn of<'a>(registers: *mut u64) -> &'a Frame {
        // SAFETY: the caller's promise.
        unsafe { &*registers.cast::<Frame>().sub(1) }
    }

    /// The thread's newest frame.
    ///
    /// # Safety
    /// That is one of these, and lasts as long as the result is used.
    #[inline(always)]
    pub unsafe fn newest<'a>(thread: &Thread) -> &'a Frame {
        // SAFETY: the caller's promise; a frame starts with its anchor.
        unsafe { &*thread.context.anchor.get().cast() }
    }

    #[inline(always)]
    pub fn address(&self) -> usize {
        std::ptr::from_ref(self) as usize
    }

    pub fn code(&self) -> &'static Translation {
        Translation::of(self.shared.method).expect("the method is running")
    }

    /// Makes it a stack frame at `origin`, by pushing what the translator put off.
    pub fn rebuild(&self, origin: &Origin) {
        let frame = &self.shared;
        for &(slot, source) in *origin.deferred.get() {
            // SAFETY: the translator names only the frame's slots, and keeps a deferred operand's own slot free.
            unsafe {
                frame.locals.add(slot.into()).write(match source {
                    Source::Register(register) => frame.locals.add(register.into()).read(),
                    Source::Constant(bits) => bits,
                });
            }
        }
        frame.pc.set(frame.method.bytecode_start().wrapping_add(origin.bci.into()));
        frame.top.set(frame.locals.wrapping_add(origin.top.into()));
    }
}
