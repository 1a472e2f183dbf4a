//! Counting the instructions that stack code and register code dispatch.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jvm_interpreter::{Engine, Interpreter as Reference, Leave, Start, activate, step};
use jvm_runtime::{FrameState, InterpretedFrame, Interpreter, Method, Result, Thread};

static DISPATCHED: AtomicU64 = AtomicU64::new(0);

#[inline(always)]
pub(crate) fn count_dispatch() {
    DISPATCHED.fetch_add(1, Relaxed);
}

/// How many instructions a counting engine has dispatched, on all threads.
pub fn dispatched() -> u64 {
    DISPATCHED.load(Relaxed)
}

/// The reference interpreter, counting its bytecodes.
pub(crate) struct CountedStack;

impl Engine for CountedStack {
    unsafe fn run(thread: &mut Thread, frame: &InterpretedFrame) -> Leave {
        loop {
            count_dispatch();
            // SAFETY: the caller's promise, which each step keeps.
            if let Err(left) = unsafe { step(thread, frame) } {
                return left;
            }
        }
    }
}

impl Interpreter for CountedStack {
    unsafe fn run(&self, thread: &mut Thread, method: &'static Method) -> Result<u64> {
        // SAFETY: the caller's promise.
        unsafe { activate::<Self>(thread, method, Start::Arguments) }
    }

    unsafe fn resume(&self, thread: &mut Thread, frames: Vec<FrameState>) -> Result<u64> {
        // SAFETY: the caller's promise.
        unsafe { Reference.resume(thread, frames) }
    }
}
