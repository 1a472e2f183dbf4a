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
mod operation;
mod quicken;
mod translate;

use std::marker::PhantomData;

use jvm_runtime::Interpreter;

pub use crate::counting::dispatched;
use crate::engine::RegisterEngine;

/// One loop, with one indirect jump by opcode.
pub static SWITCH: &dyn Interpreter = &RegisterEngine::<dispatch::Switch>(PhantomData);
/// Each handler jumps on through a table, by the next instruction's opcode.
pub static TOKEN: &dyn Interpreter = &RegisterEngine::<dispatch::Token>(PhantomData);
/// Each handler jumps on to the address in the next instruction.
pub static DIRECT: &dyn Interpreter = &RegisterEngine::<dispatch::Direct>(PhantomData);
/// Counts the register instructions in [`dispatched`].
pub static COUNTED_REGISTERS: &dyn Interpreter = &RegisterEngine::<dispatch::Counted>(PhantomData);
/// The reference interpreter, counting its bytecodes in [`dispatched`].
pub static COUNTED_STACK: &dyn Interpreter = &counting::CountedStack;
