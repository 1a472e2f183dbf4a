//! Frames of a size that is known only at run time, on the processor's stack.

use std::arch::{asm, naked_asm};
use std::mem::MaybeUninit;
use std::ops::ControlFlow;

/// The current `rsp`.
#[inline(always)]
pub fn stack_pointer() -> usize {
    let pointer: usize;
    // SAFETY: only reads a register.
    unsafe { asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack, preserves_flags)) };
    pointer
}

/// Runs `body` with `count` uninitialised slots of stack.
///
/// # Safety
/// The stack has room for them.
#[inline(always)]
pub unsafe fn with_stack_slots<R, F: FnOnce(*mut u64) -> R>(count: usize, body: F) -> R {
    struct Call<F, R> {
        body: MaybeUninit<F>,
        result: MaybeUninit<R>,
    }

    unsafe extern "C" fn run<R, F: FnOnce(*mut u64) -> R>(call: *mut (), slots: *mut u64) {
        // SAFETY: `call` is the `Call` below, and this runs once.
        let (call, body) = unsafe {
            let call = &mut *call.cast::<Call<F, R>>();
            let body = call.body.assume_init_read();
            (call, body)
        };
        call.result.write(body(slots));
    }

    let mut call = Call { body: MaybeUninit::new(body), result: MaybeUninit::<R>::uninit() };
    // SAFETY: the caller promises the room, and `run` writes the result.
    unsafe {
        grow_and_call((&raw mut call).cast(), (count * 8).next_multiple_of(16), run::<R, F>);
        call.result.assume_init()
    }
}

#[unsafe(naked)]
unsafe extern "C" fn grow_and_call(call: *mut (), bytes: usize, run: unsafe extern "C" fn(*mut (), *mut u64)) {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "sub rsp, rsi",
        "mov rsi, rsp",
        "call rdx",
        "leave",
        "ret",
        ".cfi_endproc",
    )
}

/// Calls `turn` until it breaks, each time with the stack pointer at the address that it is given: first `bytes`
/// further down, and then wherever it has asked for. So it can keep what it likes on the stack above that.
///
/// # Safety
/// The stack has room. Each address is a multiple of 16, as `bytes` is, and at most `bytes` above the first.
#[inline(always)]
pub unsafe fn with_moving_stack<R, F: FnMut(usize) -> ControlFlow<R, usize>>(bytes: usize, turn: F) -> R {
    unsafe extern "C" fn run<R, F: FnMut(usize) -> ControlFlow<R, usize>>(state: *mut (), top: usize) -> usize {
        // SAFETY: it is the `state` below.
        let (turn, result) = unsafe { &mut *state.cast::<(F, MaybeUninit<R>)>() };
        turn(top).map_break(|outcome| result.write(outcome)).continue_value().unwrap_or(0)
    }

    let mut state = (turn, MaybeUninit::<R>::uninit());
    // SAFETY: the caller promises the room, and the last `run` writes the result.
    unsafe {
        move_and_call((&raw mut state).cast(), bytes, run::<R, F>);
        state.1.assume_init()
    }
}

/// Calls `run` until it returns 0.
#[unsafe(naked)]
unsafe extern "C" fn move_and_call(state: *mut (), bytes: usize, run: unsafe extern "C" fn(*mut (), usize) -> usize) {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        "mov rbp, rsp",
        ".cfi_def_cfa rbp, 16",
        ".cfi_offset rbp, -16",
        "push rdi",
        "push rdx",
        "mov rax, rsp",
        "sub rax, rsi",
        "2: mov rsp, rax",
        "mov rdi, [rbp - 8]",
        "mov rsi, rax",
        "call qword ptr [rbp - 16]",
        "test rax, rax",
        "jnz 2b",
        "leave",
        "ret",
        ".cfi_endproc",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_lie_between_the_caller_and_the_body() {
        let outside = stack_pointer();
        // SAFETY: a test thread has room for 8 KB.
        let (slots, inside) = unsafe { with_stack_slots(1001, |slots| (slots as usize, stack_pointer())) };
        assert!(inside <= slots && slots + 1001 * 8 <= outside);
        assert_eq!(slots % 16, 0);
    }
}
