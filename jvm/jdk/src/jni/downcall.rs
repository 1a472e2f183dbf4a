//! Calls a C function with a native method's signature.

use std::cell::Cell;
use std::mem::transmute;
use std::ptr;

use jvm_abi::NativeArguments;
use jvm_classfile::BasicType;
use jvm_runtime::{Method, Result, Thread, Thrown};

use super::references::pop_local_frames;
use super::values::{bits_from_c, is_floating};
use crate::bridge::{AnyValue, CFrame, INTEGER_REGISTERS, JniEnv, call_with_integers};

/// An argument as C takes it. The frame's own slot serves as a handle.
#[inline(always)]
fn passed(is_reference: bool, argument: &Cell<u64>) -> u64 {
    if is_reference & (argument.get() != 0) { argument.as_ptr() as u64 } else { argument.get() }
}

/// The handle that a static method gets.
#[inline(always)]
fn class_handle(method: &Method) -> u64 {
    ptr::from_ref(method.class().mirror_slot()) as u64
}

/// How a method's arguments travel to C. The usual ways need no [`CFrame`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Passing(pub u8);

impl Passing {
    /// Any mixture, perhaps on the stack.
    pub const IN_FRAME: Self = Self(u8::MAX);
    /// A static method's one or two floating-point numbers, as in mathematics.
    pub const AS_NUMBERS: Self = Self(u8::MAX - 1);

    /// Most methods have all their arguments in general registers. Then it has a bit for each reference.
    pub fn of(method: &Method) -> Self {
        let types = method.argument_types();
        let floats = types.iter().filter(|&&basic_type| is_floating(basic_type)).count();
        if floats == 0 && types.len() + usize::from(method.is_static()) < INTEGER_REGISTERS {
            Self(types.iter().rfold(0, |bits, &basic_type| bits << 1 | u8::from(basic_type == BasicType::Object)))
        } else if floats == types.len() && floats <= 2 {
            Self::AS_NUMBERS
        } else {
            Self::IN_FRAME
        }
    }

    /// Whether all arguments are in general registers.
    #[inline(always)]
    pub fn has_only_integers(self) -> bool {
        self.0 < Self::AS_NUMBERS.0
    }
}

/// [`call_native`] for a method that is passed [`Passing::AS_NUMBERS`].
///
/// # Safety
/// As for that.
#[inline(never)]
pub unsafe fn call_with_numbers(
    thread: &mut Thread,
    method: &Method,
    function: usize,
    arguments: &NativeArguments,
) -> Result<u64> {
    type Function = unsafe extern "C" fn(JniEnv, u64, f64, f64) -> AnyValue;
    let (env, class) = (thread.jni_env(), class_handle(method));
    let [first, second] = [0, 1].map(|index| f64::from_bits(arguments[index].get()));
    // SAFETY: the caller's promise. A function ignores the registers that it has no use for.
    unsafe {
        let function = transmute::<usize, Function>(function);
        run_outside(thread, method, || function(env, class, first, second).bits(method.result))
    }
}

/// [`call_native`] for a method whose `Passing` has only integers.
///
/// # Safety
/// As for that.
#[inline(always)]
pub unsafe fn call_in_registers(
    thread: &mut Thread,
    method: &Method,
    function: usize,
    Passing(handles): Passing,
    arguments: &NativeArguments,
) -> Result<u64> {
    let (env, word) = (thread.jni_env() as u64, |index: usize| passed(handles >> index & 1 != 0, &arguments[index]));
    let [first, second, third, fourth] = [word(0), word(1), word(2), word(3)];
    let words = match method.is_static() {
        true => [env, class_handle(method), first, second, third, fourth],
        false => [env, first, second, third, fourth, word(4)],
    };
    // SAFETY: the caller's promise.
    unsafe { run_outside(thread, method, || call_with_integers(function, words, is_floating(method.result))) }
}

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
    frame.set(0, thread.jni_env() as u64);
    // The receiver takes this place, if there is one.
    frame.set(1, class_handle(method));
    let mut integers = 1 + usize::from(method.is_static())..INTEGER_REGISTERS;
    let (mut floats, mut stack_words) = (CFrame::XMM..CFrame::SPARE, 0);
    for (&basic_type, argument) in method.argument_types().iter().zip(arguments) {
        let bits = passed(basic_type == BasicType::Object, argument);
        match if is_floating(basic_type) { floats.next() } else { integers.next() } {
            Some(word) => frame.set(word, bits),
            None => {
                frame.set(CFrame::STACK + stack_words, bits);
                stack_words += 1;
            }
        }
    }
    // SAFETY: the arguments are where the function's signature has them.
    unsafe {
        run_outside(thread, method, || {
            frame.call(stack_words);
            frame.get(if is_floating(method.result) { CFrame::XMM } else { CFrame::RAX })
        })
    }
}

/// Leaves the VM for `call`, and converts its result.
///
/// # Safety
/// Unless it leaves an exception, it gives what a C function for `method` returns.
#[inline(always)]
unsafe fn run_outside(thread: &mut Thread, method: &Method, call: impl FnOnce() -> u64) -> Result<u64> {
    let frame_count = thread.jni.local_frames.get_mut().len();
    thread.enter_native();
    let returned = call();
    thread.leave_native();
    let result = match thread.pending_exception() {
        Some(_) => Err(Thrown),
        // SAFETY: the caller's promise.
        None => Ok(unsafe { bits_from_c(thread, method.result, returned) }),
    };
    if thread.jni.local_frames.get_mut().len() > frame_count {
        pop_local_frames(thread, frame_count);
    }
    result
}
