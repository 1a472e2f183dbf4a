//! Moving the processor from one stack to another.

use std::arch::naked_asm;

/// What a new stack starts with. It must leave by [`switch_stacks`].
pub type StackEntry = unsafe extern "C" fn(argument: *mut ()) -> !;

/// What [`switch_stacks`] leaves on a stack, the lowest address first.
#[repr(C)]
struct Suspension {
    r12: *mut (),
    r13: StackEntry,
    /// `r14`, `r15`, `rbx` and `rbp`.
    others: [usize; 4],
    return_address: unsafe extern "C" fn(),
}

/// Readies the stack that grows down from `top` to call `entry`, and returns what to switch to.
///
/// # Safety
/// `top` is aligned to 16, and the memory below it is writable and unused.
pub unsafe fn prepare_stack(top: usize, entry: StackEntry, argument: *mut ()) -> usize {
    let place = (top as *mut Suspension).wrapping_sub(1);
    // SAFETY: the caller's promise.
    unsafe { place.write(Suspension { r12: argument, r13: entry, others: [0; _], return_address: start_stack }) };
    place as usize
}

#[unsafe(naked)]
unsafe extern "C" fn start_stack() {
    // Unwinders learn that there is no caller.
    naked_asm!(".cfi_startproc", ".cfi_undefined rip", "mov rdi, r12", "call r13", "ud2", ".cfi_endproc")
}

/// Notes in `own` where this stack stands, and goes on with the one that stands at `other`. Nothing below the
/// noted address is in use. It returns when some thread switches back.
///
/// # Safety
/// `other` came from this function or [`prepare_stack`], and is used once. If another system thread may switch
/// back, no caller holds the address of a thread-local, such as `errno`.
#[unsafe(naked)]
pub unsafe extern "C" fn switch_stacks(own: *mut usize, other: usize) {
    naked_asm!(
        ".irp register, rbp, rbx, r15, r14, r13, r12",
        "push \\register",
        ".endr",
        "mov [rdi], rsp",
        "mov rsp, rsi",
        ".irp register, r12, r13, r14, r15, rbx, rbp",
        "pop \\register",
        ".endr",
        // A `ret` would be predicted to stay on the old stack.
        "pop rax",
        "jmp rax",
    )
}
