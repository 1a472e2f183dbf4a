//! Calls a C function with a native method's signature.

use std::cell::Cell;
use std::ptr;

use jvm_classfile::BasicType;
use jvm_runtime::{Method, Result, Thread, Thrown};

use super::values::{bits_from_c, is_floating};
use crate::bridge::{CFrame, INTEGER_REGISTERS};

/// Runs `method` through the C function at `function`, and returns its result's bits.
///
/// # Safety
/// The function has the method's signature. `arguments` have the method's types, and are roots.
#[inline(never)]
pub unsafe fn call_native(
    thread: &mut Thread,
    method: &Method,
    function: usize,
    arguments: &[Cell<u64>],
) -> Result<u64> {
    let mut frame = CFrame::unset();
    frame.set(CFrame::FUNCTION, function as u64);
    frame.set(0, &raw const thread.jni as u64);
    // The receiver takes this place, if there is one.
    frame.set(1, ptr::from_ref(method.class().mirror_slot()) as u64);
    let (mut integers, mut floats) =
        (1 + usize::from(method.is_static())..INTEGER_REGISTERS, CFrame::XMM..CFrame::SPARE);
    let mut stack_words = 0;
    for (&basic_type, argument) in method.argument_types().iter().zip(arguments) {
        let register = if is_floating(basic_type) { floats.next() } else { integers.next() };
        let word = register.unwrap_or_else(|| {
            stack_words += 1;
            CFrame::STACK + stack_words - 1
        });
        let is_handle = basic_type == BasicType::Object && argument.get() != 0;
        frame.set(word, if is_handle { argument.as_ptr() as u64 } else { argument.get() });
    }

    let frame_count = thread.jni.local_frames.get_mut().len();
    thread.enter_native();
    // SAFETY: the arguments are where the function's signature has them.
    let returned = unsafe {
        frame.call(stack_words);
        frame.get(if is_floating(method.result) { CFrame::XMM } else { CFrame::RAX })
    };
    thread.leave_native();

    let result = match thread.pending_exception() {
        Some(_) => Err(Thrown),
        // SAFETY: a function that returns normally returns a valid handle.
        None => Ok(unsafe { bits_from_c(thread, method.result, returned) }),
    };
    while thread.jni.local_frames.get_mut().len() > frame_count {
        super::references::pop_local_frame(thread);
    }
    result
}
