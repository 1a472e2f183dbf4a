//! Three ways to get from one instruction to the next, built from the same operations.
//!
//! Threading relies on the optimiser to make each handler's last call a jump. Where it does not, the stack grows
//! only until a jump, a call or a return notices, and stops.

use std::sync::atomic::Ordering::Acquire;

use jvm_runtime::Thread;
use seq_macro::seq;

use crate::code::{HandlerOf, Instruction};
use crate::counting::count_dispatch;
use crate::execute::{Machine, Stop, Stretch};
use crate::opcodes::{MEANINGS, OPCODE_COUNT};

/// Runs instructions until one stops. Its arguments are the fields of a [`Machine`].
type Handler = fn(&'static Instruction, *mut u64, &mut Thread, &mut Stretch);

/// A way of dispatching.
#[derive(Clone, Copy)]
pub(crate) struct Threading {
    pub run: Handler,
    pub handler_of: HandlerOf,
}

pub(crate) const SWITCH: Threading = Threading { run: switch, handler_of: |_| 0 };
pub(crate) const TOKEN: Threading = Threading { run: Token::dispatch, ..SWITCH };
pub(crate) const DIRECT: Threading = Threading { run: Direct::dispatch, handler_of: Direct::handler_of };
pub(crate) const COUNTED: Threading = Threading { run: counted, ..SWITCH };

/// [`seq`] over every opcode.
macro_rules! for_opcodes {
    ($name:ident $($body:tt)*) => { seq!($name in 0..512 { $($body)* }) };
}

#[inline(always)]
fn in_a_loop(mut machine: Machine<'_>, run_one: impl Fn(&mut Machine<'_>, u16) -> Result<(), Stop>) {
    machine.stretch.stop = loop {
        let opcode = machine.at.opcode.load(Acquire);
        if let Err(stop) = run_one(&mut machine, opcode) {
            break Some(stop);
        }
    };
}

fn switch(at: &'static Instruction, registers: *mut u64, thread: &mut Thread, stretch: &mut Stretch) {
    in_a_loop(
        Machine { at, registers, thread, stretch },
        #[inline(always)]
        |machine, opcode| {
            for_opcodes!(OPCODE match opcode {
                #(OPCODE => machine.execute(const { MEANINGS[OPCODE] }),)*
                _ => unreachable!("no such opcode"),
            })
        },
    );
}

fn counted(at: &'static Instruction, registers: *mut u64, thread: &mut Thread, stretch: &mut Stretch) {
    in_a_loop(Machine { at, registers, thread, stretch }, |machine, opcode| {
        count_dispatch();
        machine.execute(MEANINGS[usize::from(opcode)])
    });
}

/// How a handler goes on.
trait Threaded {
    fn dispatch(at: &'static Instruction, registers: *mut u64, thread: &mut Thread, stretch: &mut Stretch);
}

fn handler<T: Threaded, const OPCODE: usize>(
    at: &'static Instruction,
    registers: *mut u64,
    thread: &mut Thread,
    stretch: &mut Stretch,
) {
    let mut machine = Machine { at, registers, thread, stretch };
    match machine.execute(const { MEANINGS[OPCODE] }) {
        Ok(()) => T::dispatch(machine.at, machine.registers, machine.thread, machine.stretch),
        Err(stop) => machine.stretch.stop = Some(stop),
    }
}

const fn handlers<T: Threaded>() -> [Handler; OPCODE_COUNT] {
    for_opcodes!(OPCODE [#(handler::<T, OPCODE>,)*])
}

struct Token;

impl Threaded for Token {
    #[inline(always)]
    fn dispatch(at: &'static Instruction, registers: *mut u64, thread: &mut Thread, stretch: &mut Stretch) {
        static HANDLERS: [Handler; OPCODE_COUNT] = handlers::<Token>();
        // SAFETY: the opcode came from `opcode_of`.
        let handler = unsafe { HANDLERS.get_unchecked(usize::from(at.opcode.load(Acquire))) };
        handler(at, registers, thread, stretch)
    }
}

struct Direct;

impl Direct {
    fn handler_of(opcode: u16) -> usize {
        static HANDLERS: [Handler; OPCODE_COUNT] = handlers::<Direct>();
        HANDLERS[usize::from(opcode)] as usize
    }
}

impl Threaded for Direct {
    #[inline(always)]
    fn dispatch(at: &'static Instruction, registers: *mut u64, thread: &mut Thread, stretch: &mut Stretch) {
        // SAFETY: the address came from `handler_of`.
        let handler = unsafe { std::mem::transmute::<usize, Handler>(at.handler.load(Acquire)) };
        handler(at, registers, thread, stretch)
    }
}
