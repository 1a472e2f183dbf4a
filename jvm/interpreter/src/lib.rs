//! The reference engine: it runs bytecode as the class file has it, one instruction at a time.
//!
//! Every other engine is tested against it, and frames that compiled code gives up resume in it. Another
//! interpreter can share its frames through [`activate`], and leave it the rare cases through [`step`].

mod activation;
mod calls;
mod cursor;
mod dispatch;
mod hooked;
mod objects;
mod values;

use jvm_runtime::{FrameState, Method, Result, Thread};

pub use crate::activation::{Engine, Start, activate, begin, catch, lock, unlock};
pub use crate::calls::{call_elsewhere, pass_arguments};
use crate::dispatch::Reference;
pub use crate::dispatch::step;
pub use crate::values::{Leave, Step};

/// The engine.
pub struct Interpreter;

impl jvm_runtime::Interpreter for Interpreter {
    unsafe fn run(&self, thread: &mut Thread, method: &'static Method) -> Result<u64> {
        // SAFETY: the caller's promise.
        unsafe { activate::<Reference>(thread, method, Start::Arguments) }
    }

    unsafe fn resume(&self, thread: &mut Thread, frames: Vec<FrameState>) -> Result<u64> {
        // SAFETY: the caller's promise.
        unsafe { activate::<Reference>(thread, frames[0].method, Start::Resume(&frames.into())) }
    }
}
