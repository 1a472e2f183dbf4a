//! The parser's picture of one method's frame.

use std::rc::Rc;

use jvm_classfile::Code;
use jvm_runtime::Method;
use shujit_stitch::{Profile, Stitched};

use super::outline::Outline;
use crate::build::Path;
use crate::ir::{Reason, Value};

/// A path that waits for the parser to reach its target.
pub struct Edge {
    pub target: usize,
    pub path: Path,
    pub locals: Vec<Value>,
    pub stack: Vec<Value>,
}

/// A path with the value that it has computed, if any.
pub type Arm = (Path, Value);

/// A method that is being parsed.
pub struct Frame {
    pub method: &'static Method,
    pub code: Code<'static>,
    pub outline: Rc<Outline>,
    pub stitched: Option<&'static Stitched>,
    pub profile: Option<&'static Profile>,
    /// Where its code has deoptimised, and why.
    pub traps: Vec<(u16, Reason)>,
    pub scope: u16,
    /// The frequency that one count of the profile stands for.
    pub scale: f32,
    /// Whether an error would meet a handler or a lock outside its own bytecode.
    pub is_protected: bool,
    /// The current instruction, and the one after it.
    pub bci: usize,
    pub next_bci: usize,
    /// By slot.
    pub locals: Vec<Value>,
    /// One entry for each operand, however wide.
    pub stack: Vec<Value>,
    /// What the current instruction has taken from the stack, the topmost first.
    pub popped: Vec<Value>,
    /// The object that a synchronized method has locked.
    pub lock: Value,
    /// Its state during the current instruction's call, once that is made.
    pub calling_state: Value,
    /// If the last branch compared two constants: where it ends, and how far apart they were.
    pub last_gap: Option<(usize, u64)>,
    pub pending: Vec<Edge>,
    /// The paths that have returned.
    pub returns: Vec<Arm>,
}

impl Frame {
    pub fn pop(&mut self) -> Value {
        let value = self.stack.pop().expect("the code was verified");
        self.popped.push(value);
        value
    }

    /// The top `count` operands, the deepest first.
    pub fn pop_several(&mut self, count: usize) -> Vec<Value> {
        let values = self.stack.split_off(self.stack.len() - count);
        self.popped.extend(values.iter().rev());
        values
    }

    /// Whether code has deoptimised at the current instruction for this reason.
    pub fn has_trapped(&self, reason: Reason) -> bool {
        self.traps.contains(&(self.bci as u16, reason))
    }

    /// Whether an exception has come out of the current instruction.
    pub fn has_thrown(&self) -> bool {
        self.has_trapped(Reason::Exception) || self.profile.is_some_and(|profile| profile.has_thrown(self.bci))
    }

    /// Whether an exception from the current instruction could concern this frame.
    pub fn minds_exceptions(&self) -> bool {
        self.lock.exists() || self.code.handlers().any(|handler| handler.covers(self.bci))
    }

    /// The first bci in `from..end` that a path waits for.
    pub fn first_pending(&self, from: usize, end: usize) -> Option<usize> {
        self.pending.iter().map(|edge| edge.target).filter(|target| (from..end).contains(target)).min()
    }

    /// Takes the paths that wait for `target`.
    pub fn take_pending(&mut self, target: usize) -> Vec<Edge> {
        self.pending.extract_if(.., |edge| edge.target == target).collect()
    }
}
