//! The register engine: the fastest way to run bytecode without generating code. See `docs/register-engine.md`.
//!
//! A method is translated once, from stack code to instructions that name their operands. The registers are the
//! slots of an ordinary interpreted frame, so the collector needs nothing new, and whatever is rare is left to
//! one step of the reference interpreter.

mod code;
mod counting;
mod dispatch;
mod engine;
mod execute;
mod frame;
mod opcodes;
mod operation;
mod quicken;
#[forbid(unsafe_code)]
mod translate;

use jvm_runtime::Interpreter;

pub use crate::counting::dispatched;
use crate::engine::RegisterEngine;

/// How the engine gets from one instruction to the next.
#[derive(Clone, Copy)]
pub enum Dispatching {
    /// One loop, with one indirect jump by opcode.
    Switch,
    /// Each handler jumps on through a table, by the next instruction's opcode.
    Token,
    /// Each handler jumps on to the address in the next instruction.
    Direct,
    /// A slow loop that counts in [`dispatched`].
    Counted,
}

/// Makes the process's engine. Unless it `uses_intrinsics`, it runs each method as that is written.
pub fn engine(way: Dispatching, uses_intrinsics: bool) -> &'static dyn Interpreter {
    let threading = match way {
        Dispatching::Switch => dispatch::SWITCH,
        Dispatching::Token => dispatch::TOKEN,
        Dispatching::Direct => dispatch::DIRECT,
        Dispatching::Counted => dispatch::COUNTED,
    };
    Box::leak(Box::new(RegisterEngine { threading, uses_intrinsics }))
}

/// The reference interpreter, counting its bytecodes in [`dispatched`].
pub static COUNTED_STACK: &dyn Interpreter = &counting::CountedStack;
