//! Takes turns between dispatching and serving the stops, for one call from Rust and all the calls under it.
//!
//! Handlers run with the stack pointer some room below the newest frame, and push frames into that room. All else
//! runs right under that frame, so a call through Rust wastes no stack:
//!
//! ```text
//! Rust's caller | frame | frame | room          | handlers
//! Rust's caller | frame | frame | a slow path...
//! ```

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::atomic::Ordering::Relaxed;

use jvm_abi::{stack_pointer, with_moving_stack};
use jvm_heap::Ref;
use jvm_interpreter::{
    Interpreter as Reference, Leave, Start, begin, call_elsewhere, catch, lock, pass_arguments, step, unlock,
};
use jvm_runtime::{FrameState, Interpreter, Method, Obj, Result, Thread, Thrown};

use crate::code::{CallSite, Instruction, Translation};
use crate::dispatch::Threading;
use crate::execute::{ROOM, Stop, Stretch};
use crate::frame::Frame;
use crate::operation::{Binding, Operation};
use crate::quicken::Quickener;
use crate::translate::translation;

pub(crate) struct RegisterEngine {
    pub threading: Threading,
    pub uses_intrinsics: bool,
}

#[derive(Clone, Copy)]
enum Turn {
    Begin,
    Dispatch(&'static Instruction),
    Serve(Stop),
}

/// The instruction to go on at in the newest frame, or how that frame is left.
type Next = std::result::Result<&'static Instruction, Leave>;

impl Interpreter for RegisterEngine {
    unsafe fn run(&self, thread: &mut Thread, method: &'static Method) -> Result<u64> {
        let Some(code) = translation(method, self.threading.handler_of) else {
            // SAFETY: the caller's promise.
            return unsafe { Reference.run(thread, method) };
        };
        thread.check_stack_at(stack_pointer() - code.frame_bytes)?;
        let mut turn = Turn::Begin;
        // SAFETY: the caller's promise. The first frame has room, the others are above a floor that has been checked,
        // and the room under the newest is within the stack's reserve.
        unsafe {
            with_moving_stack(code.frame_bytes, |top| {
                turn = match turn {
                    Turn::Begin => Turn::Dispatch(start(thread, code, top)?),
                    Turn::Dispatch(at) => {
                        let mut stretch = Stretch::new(top);
                        (self.threading.run)(at, Frame::newest(thread).shared.locals, thread, &mut stretch);
                        match stretch.stop.expect("dispatching has stopped") {
                            Stop::Returned(bits) => return Break(Ok(bits)),
                            stop => Turn::Serve(stop),
                        }
                    }
                    Turn::Serve(stop) => {
                        Turn::Dispatch(self.serve(thread, stop).map_or_else(|left| leave(thread, left), Continue)?)
                    }
                };
                Continue(Frame::newest(thread).address() - if let Turn::Dispatch(_) = turn { ROOM } else { 0 })
            })
        }
    }

    unsafe fn resume(&self, thread: &mut Thread, frames: Vec<FrameState>) -> Result<u64> {
        // SAFETY: the caller's promise.
        unsafe { Reference.resume(thread, frames) }
    }
}

/// Makes the first frame.
///
/// # Safety
/// It has room at `address`, and its arguments are those of the calling convention.
#[inline(always)]
unsafe fn start(
    thread: &mut Thread,
    code: &'static Translation,
    address: usize,
) -> ControlFlow<Result<u64>, &'static Instruction> {
    // SAFETY: the caller's promise.
    unsafe {
        let frame = Frame::of(Frame::push(address, thread, code.method, None));
        if begin(thread, &frame.shared, Start::Arguments).is_err() {
            frame.pop(thread);
            return Break(Err(Thrown));
        }
    }
    // That has done the work of `Operation::Lock`.
    Continue(&code.instructions[usize::from(code.method.is_synchronized())])
}

/// Leaves frames until one takes the result, or catches the exception, or Rust must.
///
/// # Safety
/// The newest frame is this engine's, and has saved its place.
#[inline(never)]
unsafe fn leave(thread: &mut Thread, mut left: Leave) -> ControlFlow<Result<u64>, &'static Instruction> {
    loop {
        // SAFETY: the caller's promise, which holds of each caller too.
        let frame = unsafe { Frame::newest(thread) };
        if matches!(left, Leave::Threw) && catch(thread, &frame.shared) {
            let handler = frame.code().handlers.iter().find(|&&(bci, _)| usize::from(bci) == frame.shared.bci());
            return Continue(
                &frame.code().instructions[handler.expect("a handler that is reached is translated").1 as usize],
            );
        } else if frame.shared.method.is_synchronized() {
            left = unlock(thread, &frame.shared, left);
        }
        // SAFETY: as above. A call has a register for its result, and an instruction after it.
        unsafe {
            match (frame.pop(thread), &left) {
                (Some((call, registers)), &Leave::Returned(bits)) => {
                    registers.add(call.result.into()).write(bits);
                    return Continue(call.next());
                }
                (None, &Leave::Returned(bits)) => return Break(Ok(bits)),
                (None, _) => return Break(Err(Thrown)),
                (Some(_), _) => {}
            }
        }
    }
}

impl RegisterEngine {
    /// # Safety
    /// The stop is of the newest frame.
    #[inline(always)]
    unsafe fn serve(&self, thread: &mut Thread, stop: Stop) -> Next {
        // SAFETY: the caller's promise.
        let frame = unsafe { Frame::newest(thread) };
        let (at, lowest) = match stop {
            Stop::Returned(_) => unreachable!("no frame is left to serve"),
            Stop::Pause(at) => return Ok(at),
            Stop::Slow(at) => {
                // SAFETY: the caller's promise.
                return unsafe { call_out(thread, frame, at).unwrap_or_else(|| self.run_slowly(thread, frame, at)) };
            }
            Stop::Poll(at) => (at, usize::MAX),
            Stop::Grow(at) => (at, frame.address() - ROOM),
        };
        frame.rebuild(frame.code().origin(at));
        Ok(thread.poll(lowest).map(|()| at)?)
    }

    /// Runs an instruction that its handler would not.
    ///
    /// # Safety
    /// It is one of the frame's, and that is the newest.
    #[inline(never)]
    unsafe fn run_slowly(&self, thread: &mut Thread, frame: &Frame, at: &'static Instruction) -> Next {
        let (code, registers, operation) = (frame.code(), frame.shared.locals, at.operation());
        let (handler_of, uses_intrinsics) = (self.threading.handler_of, self.uses_intrinsics);
        let quickener = Quickener { code, at, registers, handler_of, uses_intrinsics };
        // SAFETY: the caller's promise.
        if operation == Operation::Slow && unsafe { quickener.quicken() } {
            return Ok(at);
        }
        let origin = code.origin(at);
        frame.rebuild(origin);
        // SAFETY: the frame is now what the reference interpreter would have there. A bytecode that completes
        // leaves its value at `pushed`, and has an instruction after it.
        unsafe {
            if operation != Operation::Lock {
                step(thread, &frame.shared)?;
            } else if lock(thread, &frame.shared).is_err() {
                // The caller must catch that, and there is no lock to release.
                frame.pop(thread);
                return Err(Leave::Threw);
            }
            if let Some(pushed) = origin.pushed {
                registers.add(at.result.into()).write(registers.add(pushed.into()).read());
            }
            Ok(at.next())
        }
    }
}

/// Makes a quickened call whose method has no register code, unless finding that takes more.
///
/// # Safety
/// The instruction is one of the frame's, and that is the newest.
#[inline(always)]
unsafe fn call_out(thread: &mut Thread, frame: &Frame, at: &'static Instruction) -> Option<Next> {
    let (Operation::Call(binding) | Operation::CallOut(binding)) = at.operation() else { return None };
    let registers = frame.shared.locals;
    // SAFETY: the site names the registers of the method's arguments, and the method's class is linked.
    unsafe {
        let site = CallSite::of(at);
        let slot = |slot: usize| *registers.add(site.argument(slot).into());
        let method = match binding {
            Binding::Static => site.method.get()?,
            Binding::Direct => Obj::new(Ref(slot(0) as u32)).and(site.method.get())?,
            Binding::Dispatched => site.select(Obj::new(Ref(slot(0) as u32))?.dispatch_class())?,
            Binding::Linked(_) | Binding::Basic | Binding::Member(_) => return None,
        };
        frame.shared.pc.set(site.pc as *const u8);
        frame.shared.top.set(registers.add(site.top.into()));
        let result = match site.intrinsic.load(Relaxed) {
            entry @ 1.. if site.method.get() == Some(method) && !method.is_guarded() => {
                pass_arguments(thread, method, slot);
                thread.run_code(method, entry)
            }
            _ => call_elsewhere(thread, method, slot),
        };
        Some(result.map(|bits| registers.add(at.result.into()).write(bits)).map(|()| at.next()).map_err(Leave::from))
    }
}
