//! Leaving optimised code for the interpreter.
//!
//! The optimised frame stays on the stack, but stands for nothing. The interpreter finishes its methods above it,
//! and the frame then returns their result.

use std::arch::naked_asm;
use std::sync::atomic::Ordering::Relaxed;

use jvm_abi::{CallOut, CompiledFrame, LockEntry, ThreadContext};
use jvm_heap::Ref;
use jvm_runtime::{Thread, vm};

use super::frames::Captured;
use super::optimized::{Optimized, word_at};
use super::registry::Registry;
use crate::backend::{ARGUMENT_REGISTERS, Location, Point, R10, R12, R13, R14, RAX, RBX, Role};
use crate::call_outs::Exits;
use crate::ir::Reason;

pub const EXITS: Exits = Exits { deoptimize: save_registers, resume, resume_throwing };

/// Puts the registers that `Stub::CallRuntime` has not saved where arguments travel, each by its [`Location`].
#[unsafe(naked)]
unsafe extern "C" fn save_registers(thread: &mut Thread, call: &CallOut) {
    naked_asm!(
        "mov [r15 + {r12}], r12",
        "mov [r15 + {r13}], r13",
        "mov [r15 + {r14}], r14",
        ".irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14",
        "movsd qword ptr [r15 + {vectors} + 8 * \\number], xmm\\number",
        ".endr",
        "jmp {deoptimize}",
        r12 = const ThreadContext::argument(R12 as usize),
        r13 = const ThreadContext::argument(R13 as usize),
        r14 = const ThreadContext::argument(R14 as usize),
        vectors = const ThreadContext::argument(Location::REGISTERS / 2),
        deoptimize = sym deoptimize,
    )
}

/// A frame that is leaving.
struct Departure<'a> {
    call: &'a CallOut,
    frame: CompiledFrame,
    code: &'static Optimized,
}

impl<'a> Departure<'a> {
    fn of(call: &'a CallOut) -> Self {
        let frame = call.exit.caller().expect("optimised code has called");
        Self { call, frame, code: Registry::get().code_of(frame).expect("the frame is optimised") }
    }

    /// Runs the rest of the frame in the interpreter. `amend` adds a result or an exception.
    fn leave(&self, thread: &mut Thread, point: &Point, reason: Reason, amend: impl FnOnce(&Thread, &mut Captured)) {
        let mark = thread.open_scope();
        let read = |location: Location| match word_at(self.frame, location) {
            // SAFETY: the word is in the frame.
            Some(word) => unsafe { *word },
            None => thread.context.arguments[location.index()].get(),
        };
        let mut captured = Captured::new(thread, self.code, point, &read);
        amend(thread, &mut captured);
        self.code.finish(self.frame);
        Registry::get().note_exit(thread, self.code, point.site, reason);
        let frames = captured.restore(thread, self.frame);
        thread.close_scope(mark);
        // SAFETY: the frames are those of verified code at that point, and nothing has collected since they were made.
        let result = frames
            .inspect_err(|_| self.release_locks(thread))
            .and_then(|frames| unsafe { vm().interpreter.resume(thread, frames) });
        thread.finish_call_out(self.call, result);
    }

    /// With no memory for the objects that they need, the methods end without running their handlers.
    fn release_locks(&self, thread: &Thread) {
        let is_own = |entry: &&LockEntry| entry.frame_bits() == self.frame.frame_pointer() as u32;
        while thread
            .lock_entries()
            .last()
            .filter(is_own)
            .and_then(|entry| thread.load(&entry.object))
            .is_some_and(|object| thread.exit_monitor(object))
        {}
    }
}

unsafe extern "C" fn deoptimize(thread: &mut Thread, call: &CallOut) {
    let (departure, saved) = (Departure::of(call), &call.registers);
    let named = [(RAX, &saved.rax), (RBX, &saved.rbx), (R10, &saved.r10)];
    for (register, value) in ARGUMENT_REGISTERS.into_iter().zip(&saved.arguments).chain(named) {
        thread.context.arguments[usize::from(register)].set(value.get());
    }
    let point = departure.code.point_of(departure.frame).expect("the frame is running");
    let Role::Exit(reason) = point.role else { unreachable!("a guard has called") };
    departure.leave(thread, point, reason, |_, _| {});
}

unsafe extern "C" fn resume(thread: &mut Thread, call: &CallOut) {
    let departure = Departure::of(call);
    let point = departure.code.saved_point(departure.frame);
    departure.leave(thread, point, Reason::Invalidated, |thread, captured| {
        if let Role::Call(Some(kind)) = point.role {
            // SAFETY: the callee has returned that just now.
            unsafe { captured.add_result(thread, kind, call.registers.rax.get()) };
        }
    });
}

unsafe extern "C" fn resume_throwing(thread: &mut Thread, call: &CallOut) {
    let departure = Departure::of(call);
    let reason = if departure.code.is_invalid.load(Relaxed) { Reason::Invalidated } else { Reason::Exception };
    departure.leave(thread, departure.code.saved_point(departure.frame), reason, |thread, captured| {
        // SAFETY: unwinding has put the exception there just now.
        captured.throw(thread.root(unsafe { thread.assume(Ref(call.registers.rax.get() as u32)) }));
    });
}
