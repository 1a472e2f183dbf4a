//! Finding where an exception lands.

use jvm_abi::{CallOut, CompiledFrame, Exit};

use super::walk::code_of;
use crate::meta::Method;
use crate::object::{Obj, Result, Thrown};
use crate::threads::Thread;

impl Thread {
    /// The bci of the handler in `method` for the exception in flight, thrown at `bci`.
    ///
    /// It may load classes. If a handler's class does not resolve, that error is thrown from the handler.
    pub fn find_handler(&mut self, method: &'static Method, mut bci: usize) -> Option<usize> {
        // Each handler is tried once, so that one that covers itself cannot fail for ever.
        for handler in method.code().handlers() {
            if !handler.covers(bci) {
                continue;
            } else if handler.catch_type == 0 {
                return Some(handler.target.into());
            }
            let class = method.class().resolved_class(handler.catch_type).map(Ok).unwrap_or_else(|| {
                self.scope(|thread| {
                    let exception = thread.catch();
                    let class = thread.resolve_class(method.class(), handler.catch_type)?;
                    thread.throw_object(exception.obj(thread));
                    Ok(class)
                })
            });
            match class {
                Ok(class) if self.pending_exception()?.is_instance_of(class) => return Some(handler.target.into()),
                Ok(_) => {}
                Err(Thrown) => bci = handler.target.into(),
            }
        }
        None
    }

    /// Makes `exit` lead to the handler of the exception in flight, or out to Rust. Returns the value for `rax`.
    #[cold]
    pub fn unwind(&mut self, _: Thrown, exit: &Exit) -> u64 {
        self.context.complete_stack();
        // Frames that are passed over stay on the chain meanwhile, where collections keep them sound.
        for frame in std::iter::successors(exit.caller(), CompiledFrame::caller) {
            if let Some(handler) = code_of(frame).catch(self, frame) {
                // SAFETY: the frame's own code named the address.
                unsafe { exit.resume_in(frame, handler) };
                return Obj::bits(self.take_exception());
            }
        }
        exit.throw_to_rust();
        0
    }

    /// Ends a call-out of compiled code: returns `result` in `rax`, or throws.
    #[inline]
    pub fn finish_call_out(&mut self, call: &CallOut, result: Result<u64>) {
        call.registers.rax.set(result.unwrap_or_else(|thrown| self.unwind(thrown, &call.exit)));
    }
}
