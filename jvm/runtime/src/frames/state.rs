//! How one engine hands running methods to another.

use jvm_heap::Ref;

use crate::meta::Method;

/// How an interpreter goes on with the innermost of the frames that it is given.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Resume {
    /// Runs the instruction at `bci`.
    At,
    /// Goes on after the instruction at `bci`, whose result is among the operands.
    After,
    /// Throws the exception in flight from `bci`.
    Throwing,
}

/// A method in mid-run, in no engine's layout.
#[derive(Clone)]
pub struct FrameState {
    /// The method.
    pub method: &'static Method,
    /// A position in its `Method::code`. In a caller, that of the call.
    pub bci: usize,
    /// What to do there. A caller goes on after its call, or throws from it.
    pub resume: Resume,
    /// By slot. A dead reference must be null.
    pub locals: Vec<u64>,
    /// The operands' bits, and whether each is a long or double. A caller's lack the call's arguments.
    pub operands: Vec<(u64, bool)>,
    /// The object that a synchronized method has locked.
    pub lock: Ref,
}
