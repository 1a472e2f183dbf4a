//! Calls a C function with a native method's signature.

use std::cell::Cell;
use std::mem::transmute;
use std::ptr;

use jvm_classfile::BasicType;
use jvm_runtime::{Method, Result, Thread, Thrown};

use super::values::{AnyValue, bits_from_c, is_floating};
use crate::bridge::{CFrame, INTEGER_REGISTERS, JniEnv};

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
    let frame_count = thread.jni.local_frames.get_mut().len();
    let call = Call { env: thread.jni_env(), method, function, arguments };
    // SAFETY: the caller's promise.
    let returned = unsafe { call.in_general_registers(thread).unwrap_or_else(|| call.in_frame(thread)) };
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

#[derive(Clone, Copy)]
struct Call<'a> {
    env: JniEnv,
    method: &'a Method,
    function: usize,
    arguments: &'a [Cell<u64>],
}

/// An argument as C takes it. The frame's own slot serves as a handle.
#[inline(always)]
fn passed(basic_type: BasicType, argument: &Cell<u64>) -> u64 {
    if basic_type == BasicType::Object && argument.get() != 0 { argument.as_ptr() as u64 } else { argument.get() }
}

impl Call<'_> {
    /// The handle that a static method gets.
    #[inline(always)]
    fn class(self) -> u64 {
        ptr::from_ref(self.method.class().mirror_slot()) as u64
    }

    /// Makes the call if all arguments travel in general registers, as those of most methods do.
    ///
    /// # Safety
    /// As for [`call_native`].
    #[inline(always)]
    unsafe fn in_general_registers(self, thread: &mut Thread) -> Option<u64> {
        type Function = unsafe extern "C" fn(JniEnv, u64, u64, u64, u64, u64) -> AnyValue;
        let (is_static, mut words) = (self.method.is_static(), [0; INTEGER_REGISTERS - 1]);
        (self.arguments.len() + usize::from(is_static) <= words.len()).then_some(())?;
        for (word, (&basic_type, argument)) in
            words.iter_mut().zip(self.method.argument_types().iter().zip(self.arguments))
        {
            *word = (!is_floating(basic_type)).then(|| passed(basic_type, argument))?;
        }
        let [rsi, rdx, rcx, r8, r9] =
            if is_static { [self.class(), words[0], words[1], words[2], words[3]] } else { words };
        thread.enter_native();
        // SAFETY: the caller's promise. A function ignores the registers that it has no use for.
        let returned = unsafe { transmute::<usize, Function>(self.function)(self.env, rsi, rdx, rcx, r8, r9) };
        thread.leave_native();
        Some(returned.bits(self.method.result))
    }

    /// Makes any call.
    ///
    /// # Safety
    /// As for [`call_native`].
    #[inline(never)]
    unsafe fn in_frame(self, thread: &mut Thread) -> u64 {
        let mut frame = CFrame::unset();
        frame.set(CFrame::FUNCTION, self.function as u64);
        frame.set(0, self.env as u64);
        // The receiver takes this place, if there is one.
        frame.set(1, self.class());
        let mut integers = 1 + usize::from(self.method.is_static())..INTEGER_REGISTERS;
        let (mut floats, mut stack_words) = (CFrame::XMM..CFrame::SPARE, 0);
        for (&basic_type, argument) in self.method.argument_types().iter().zip(self.arguments) {
            if is_floating(basic_type)
                && let Some(word) = floats.next()
            {
                frame.set(word, argument.get());
            } else if !is_floating(basic_type)
                && let Some(word) = integers.next()
            {
                frame.set(word, passed(basic_type, argument));
            } else {
                frame.set(CFrame::STACK + stack_words, passed(basic_type, argument));
                stack_words += 1;
            }
        }
        thread.enter_native();
        // SAFETY: the arguments are where the function's signature has them.
        let returned = unsafe {
            frame.call(stack_words);
            frame.get(if is_floating(self.method.result) { CFrame::XMM } else { CFrame::RAX })
        };
        thread.leave_native();
        returned
    }
}
