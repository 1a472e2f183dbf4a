//! Running a frame on register code, and handing single bytecodes to the reference interpreter.

use std::marker::PhantomData;

use jvm_interpreter::{Engine, Interpreter as Reference, Leave, Start, activate, step};
use jvm_runtime::{Body, FrameState, InterpretedFrame, Interpreter, Method, Result, Thread};

use crate::code::{Instruction, Origin, Source, Translation};
use crate::dispatch::Dispatch;
use crate::execute::Stop;
use crate::quicken::quicken;
use crate::translate::{fits, translate};

/// The register engine, dispatching in the way `D`.
pub(crate) struct RegisterEngine<D>(pub PhantomData<D>);

impl<D: Dispatch> Interpreter for RegisterEngine<D> {
    unsafe fn run(&self, thread: &mut Thread, method: &'static Method) -> Result<u64> {
        // SAFETY: the caller's promise.
        unsafe {
            if fits(method) && method.body != Body::Checked {
                activate::<Self>(thread, method, Start::Arguments)
            } else {
                Reference.run(thread, method)
            }
        }
    }

    unsafe fn resume(&self, thread: &mut Thread, frames: &[FrameState]) -> Result<u64> {
        // SAFETY: the caller's promise.
        unsafe { Reference.resume(thread, frames) }
    }
}

impl<D: Dispatch> Engine for RegisterEngine<D> {
    #[inline(always)]
    unsafe fn run(thread: &mut Thread, frame: &InterpretedFrame) -> Leave {
        let at = match Translation::of(frame.method) {
            Some(code) if frame.bci() == 0 => code.instructions.as_ptr(),
            _ => Self::find_start(frame),
        };
        // SAFETY: a method has an instruction for each place where it can start.
        match D::dispatch(unsafe { &*at }, frame.locals, thread, frame) {
            Stop::Returned(bits) => Leave::Returned(bits),
            stop => Self::go_on(stop, thread, frame),
        }
    }
}

impl<D: Dispatch> RegisterEngine<D> {
    /// The instruction for the frame's saved place, which is the method's start or a handler.
    #[cold]
    fn find_start(frame: &InterpretedFrame) -> &'static Instruction {
        let code = Translation::of(frame.method)
            .unwrap_or_else(|| translate(frame.method, D::handler_of).attach(frame.method));
        let handler = code.handlers.iter().find(|&&(bci, _)| usize::from(bci) == frame.bci());
        &code.instructions[handler.map_or(0, |&(_, position)| position as usize)]
    }

    /// Deals with stops until the frame is left.
    #[inline(never)]
    fn go_on(mut stop: Stop, thread: &mut Thread, frame: &InterpretedFrame) -> Leave {
        let code = Translation::of(frame.method).expect("the method is running");
        // SAFETY: a stop carries the address of one of the method's instructions.
        let instruction_at = |address: u64| unsafe { &*(address as *const Instruction) };
        loop {
            let next = match stop {
                Stop::Returned(bits) => Err(Leave::Returned(bits)),
                Stop::Threw => Err(Leave::Threw),
                Stop::Slow(address) => Self::run_slowly(code, instruction_at(address), thread, frame),
                Stop::Poll(address) => {
                    rebuild(frame, code.origin(instruction_at(address)));
                    thread.poll(usize::MAX).map(|()| instruction_at(address)).map_err(Leave::from)
                }
            };
            match next {
                Ok(at) => stop = D::dispatch(at, frame.locals, thread, frame),
                Err(left) => return left,
            }
        }
    }

    /// Runs an instruction that its handler would not, and returns the one to go on at.
    fn run_slowly(
        code: &'static Translation,
        at: &'static Instruction,
        thread: &mut Thread,
        frame: &InterpretedFrame,
    ) -> std::result::Result<&'static Instruction, Leave> {
        let origin = code.origin(at);
        if quicken(frame.method, origin.bci.into(), at, D::handler_of) {
            return Ok(at);
        }
        rebuild(frame, origin);
        // SAFETY: the frame is now what the reference interpreter would have there. A bytecode that completes
        // leaves its value at `pushed`, and has an instruction after it.
        unsafe {
            step(thread, frame)?;
            if let Some(pushed) = origin.pushed {
                frame.locals.add(at.result.into()).write(frame.locals.add(pushed.into()).read());
            }
            Ok(&*std::ptr::from_ref(at).add(1))
        }
    }
}

/// Makes the frame a stack frame at `origin`, by pushing what the translator put off.
fn rebuild(frame: &InterpretedFrame, origin: &Origin) {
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
