//! Frames of a size that is known only at run time, on the processor's stack.

use std::arch::{asm, naked_asm};
use std::mem::MaybeUninit;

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
