//! Three ways to get from one instruction to the next, built from the same operations.
//!
//! Threading relies on the optimiser to make each handler's last call a jump. Where it does not, the stack grows
//! only until a jump notices, and returns.

use std::sync::atomic::Ordering::Acquire;

use jvm_runtime::{InterpretedFrame, Thread};
use seq_macro::seq;

use crate::code::Instruction;
use crate::counting::count_dispatch;
use crate::engine::RegisterEngine;
use crate::execute::{Machine, Stop};
use crate::operation::{OPCODE_COUNT, OPERATIONS};

type Handler = fn(&'static Instruction, *mut u64, &mut Thread, &InterpretedFrame) -> Stop;

/// A way of dispatching.
pub(crate) trait Dispatch: Sized + Sync {
    /// Runs instructions from `at`, which is one of the frame's, until one stops.
    fn dispatch(at: &'static Instruction, registers: *mut u64, thread: &mut Thread, frame: &InterpretedFrame) -> Stop;

    /// What an instruction with this opcode has for its `handler`.
    fn handler_of(_opcode: u8) -> usize {
        0
    }
}

pub(crate) struct Switch;
/// [`Switch`], counting the instructions.
pub(crate) struct Counted;
pub(crate) struct Token;
pub(crate) struct Direct;

#[inline(always)]
fn switch_loop<D: Dispatch>(mut machine: Machine<'_>, before_each: impl Fn()) -> Stop {
    loop {
        before_each();
        let flow = seq!(OPCODE in 0..=255 {
            match machine.at.opcode.load(Acquire) {
                #(OPCODE => machine.execute::<RegisterEngine<D>>(const { OPERATIONS[OPCODE] }),)*
            }
        });
        match flow {
            Ok(next) => machine.at = next,
            Err(stop) => return stop,
        }
    }
}

impl Dispatch for Switch {
    #[inline(never)]
    fn dispatch(at: &'static Instruction, registers: *mut u64, thread: &mut Thread, frame: &InterpretedFrame) -> Stop {
        switch_loop::<Self>(Machine { at, registers, thread, frame }, || ())
    }
}

impl Dispatch for Counted {
    #[inline(never)]
    fn dispatch(at: &'static Instruction, registers: *mut u64, thread: &mut Thread, frame: &InterpretedFrame) -> Stop {
        switch_loop::<Self>(Machine { at, registers, thread, frame }, count_dispatch)
    }
}

fn handler<D: Dispatch, const OPCODE: usize>(
    at: &'static Instruction,
    registers: *mut u64,
    thread: &mut Thread,
    frame: &InterpretedFrame,
) -> Stop {
    match (Machine { at, registers, thread, frame }).execute::<RegisterEngine<D>>(const { OPERATIONS[OPCODE] }) {
        Ok(next) => D::dispatch(next, registers, thread, frame),
        Err(stop) => stop,
    }
}

const fn handlers<D: Dispatch>() -> [Handler; OPCODE_COUNT] {
    seq!(OPCODE in 0..256 { [#(handler::<D, OPCODE>,)*] })
}

impl Dispatch for Token {
    #[inline(always)]
    fn dispatch(at: &'static Instruction, registers: *mut u64, thread: &mut Thread, frame: &InterpretedFrame) -> Stop {
        static HANDLERS: [Handler; OPCODE_COUNT] = handlers::<Token>();
        HANDLERS[usize::from(at.opcode.load(Acquire))](at, registers, thread, frame)
    }
}

impl Dispatch for Direct {
    #[inline(always)]
    fn dispatch(at: &'static Instruction, registers: *mut u64, thread: &mut Thread, frame: &InterpretedFrame) -> Stop {
        // SAFETY: the address came from `handler_of`.
        let handler = unsafe { std::mem::transmute::<usize, Handler>(at.handler.load(Acquire)) };
        handler(at, registers, thread, frame)
    }

    fn handler_of(opcode: u8) -> usize {
        static HANDLERS: [Handler; OPCODE_COUNT] = handlers::<Direct>();
        HANDLERS[usize::from(opcode)] as usize
    }
}
