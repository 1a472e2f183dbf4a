//! Calls a C function with a native method's signature.

use std::cell::Cell;

use jvm_abi::MAX_ARGUMENTS;
use jvm_classfile::BasicType;
use jvm_runtime::{Method, Result, Thread, Thrown};

use super::values::{AnyValue, is_floating, value_from_c};
use super::variadic::{FLOAT_REGISTERS, INTEGER_REGISTERS};
use crate::bridge::JObject;

/// Room on the stack for the arguments of nearly all methods, and of all but the most unusual.
const FEW_WORDS: usize = 4;
const MANY_WORDS: usize = 24;
/// The registers that are left after the environment and the class.
const FREE_REGISTERS: usize = INTEGER_REGISTERS - 2;

/// C passes a structure of more than two words on the stack, just where further arguments would be.
#[repr(C)]
struct StackWords<const COUNT: usize>([u64; COUNT]);

/// Takes every argument register and `COUNT` words of stack. A function ignores those that it has no use for.
type AnyFunction<const COUNT: usize> = unsafe extern "C" fn(
    u64,
    u64,
    u64,
    u64,
    u64,
    u64,
    f64,
    f64,
    f64,
    f64,
    f64,
    f64,
    f64,
    f64,
    StackWords<COUNT>,
) -> AnyValue;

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
    // SAFETY: the caller's promise, and the words have room for what the registers may not.
    unsafe {
        match arguments.len().saturating_sub(FREE_REGISTERS) {
            ..=FEW_WORDS => call::<FEW_WORDS>(thread, method, function, arguments),
            words if words <= MANY_WORDS => call::<MANY_WORDS>(thread, method, function, arguments),
            _ => call::<MAX_ARGUMENTS>(thread, method, function, arguments),
        }
    }
}

/// # Safety
/// As for [`call_native`].
#[inline(never)]
unsafe fn call<const COUNT: usize>(
    thread: &mut Thread,
    method: &Method,
    function: usize,
    arguments: &[Cell<u64>],
) -> Result<u64> {
    let (mut integers, mut floats, mut stack) = ([0; INTEGER_REGISTERS], [0.0; FLOAT_REGISTERS], [0; COUNT]);
    let (mut integer_count, mut float_count, mut stack_count) = (1, 0, 0);
    integers[0] = &raw const thread.jni as u64;
    if method.is_static() {
        // A handle of its own, since the function may delete it.
        integers[1] = JObject::local(thread, Some(method.class().mirror().obj(thread))).0 as u64;
        integer_count += 1;
    }
    for (&basic_type, argument) in method.argument_types().iter().zip(arguments) {
        let is_handle = basic_type == BasicType::Object && argument.get() != 0;
        let bits = if is_handle { argument.as_ptr() as u64 } else { argument.get() };
        if is_floating(basic_type) && float_count < FLOAT_REGISTERS {
            floats[float_count] = f64::from_bits(bits);
            float_count += 1;
        } else if !is_floating(basic_type) && integer_count < INTEGER_REGISTERS {
            integers[integer_count] = bits;
            integer_count += 1;
        } else {
            stack[stack_count] = bits;
            stack_count += 1;
        }
    }

    let ([rdi, rsi, rdx, rcx, r8, r9], [xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7]) = (integers, floats);
    let frame_count = thread.jni.local_frames.borrow().len();
    thread.enter_native();
    // SAFETY: the arguments are where the function's signature has them.
    let returned = unsafe {
        let function = std::mem::transmute::<usize, AnyFunction<COUNT>>(function);
        function(rdi, rsi, rdx, rcx, r8, r9, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7, StackWords(stack))
    };
    thread.leave_native();

    let result = match thread.pending_exception() {
        Some(_) => Err(Thrown),
        // SAFETY: a function that returns normally returns a valid handle.
        None => Ok(unsafe { value_from_c(thread, method.result, returned.bits(method.result)) }.bits(thread)),
    };
    while thread.jni.local_frames.borrow().len() > frame_count {
        super::references::pop_local_frame(thread);
    }
    result
}
