//! Processor faults and panics. A null check that compiled code left to the processor becomes an exception;
//! so may a bus error that Rust expects. Anything else ends in a crash report.

use std::arch::naked_asm;
use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{Ordering::SeqCst, compiler_fence};

use jvm_abi::Stub;
use jvm_abi::memory_map::NULL_ZONE;

use crate::crash::{Fault, crash, crash_on};
use crate::signals::FAULTS;
use crate::threads::{Thread, current_thread};
use crate::vm::vm;

static RETRIED_CODE: OnceLock<Range<usize>> = OnceLock::new();

/// Makes a bus error in `code` start the call again in Rust. There is one such range.
///
/// # Safety
/// `code` holds method entries that, wherever they can fault, have left the stack, `rax` and the arguments alone.
pub unsafe fn retry_bus_errors_in(code: Range<usize>) {
    RETRIED_CODE.get_or_init(|| code);
}

pub(crate) fn install_handlers() {
    crate::host::keep_handlers(&FAULTS);
    // SAFETY: zero is an empty mask, and the handler has the signature that SA_SIGINFO asks for.
    unsafe {
        let mut action = MaybeUninit::<libc::sigaction>::zeroed().assume_init();
        action.sa_sigaction = on_fault as *const () as usize;
        // The crash report may fault in its turn.
        action.sa_flags = libc::SA_SIGINFO | libc::SA_NODEFER;
        for signal in FAULTS {
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
    std::panic::set_hook(Box::new(|panic| crash(panic)));
}

unsafe extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes both.
    let (address, is_sent, registers) = unsafe {
        ((*info).si_addr() as usize, (*info).si_code <= 0, &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs)
    };
    let give_up = |fault: Fault| match crate::host::handler(signal) {
        // SAFETY: it gets what the kernel would have given it.
        Some(handler) => unsafe { handler(signal, info, context) },
        None => crash_on(&fault),
    };
    if is_sent {
        return give_up(Fault { signal, address: None, registers: *registers });
    }
    let instruction = registers[libc::REG_RIP as usize] as usize;
    // SAFETY: the thread is this one.
    let recovery_stack = current_thread().map_or(0, |thread| unsafe { thread.as_ref() }.recovery_stack.get());
    if signal == libc::SIGBUS && recovery_stack != 0 {
        registers[libc::REG_RSP as usize] = recovery_stack as i64;
        registers[libc::REG_RIP as usize] = leave_recoverable as *const () as i64;
        return;
    }
    if signal == libc::SIGBUS && RETRIED_CODE.get().is_some_and(|code| code.contains(&instruction)) {
        registers[libc::REG_RIP as usize] = Stub::EnterRust.address() as i64;
        return;
    }
    let is_expected = signal == libc::SIGBUS || (signal == libc::SIGSEGV && address < NULL_ZONE);
    let Some(function) = vm().compiler.filter(|_| is_expected).and_then(|compiler| compiler.null_trap(instruction))
    else {
        return give_up(Fault { signal, address: Some(address), registers: *registers });
    };
    // Make it look like a call from the instruction: a return address stands for the byte before it.
    registers[libc::REG_RSP as usize] -= 8;
    // SAFETY: the word lies in the red zone, which the kernel has left free and compiled code does not use.
    unsafe { *(registers[libc::REG_RSP as usize] as *mut usize) = instruction + 1 };
    registers[libc::REG_R11 as usize] = function as i64;
    registers[libc::REG_RIP as usize] = Stub::CallRuntime.address() as i64;
}

impl Thread {
    /// Runs `access`, or gives `None` if that touches a part of a mapped file that is not there.
    ///
    /// # Safety
    /// `access` can be abandoned at any load or store.
    #[inline]
    pub unsafe fn survive_bus_error<R, F: FnOnce() -> R + Copy>(&self, access: F) -> Option<R> {
        unsafe extern "C" fn run<R, F: FnOnce() -> R + Copy>(call: *mut c_void) {
            // SAFETY: `call` is the pair below.
            let (access, result) = unsafe { &mut *call.cast::<(F, Option<R>)>() };
            let value = access();
            // The result must not look present before the last access has succeeded.
            compiler_fence(SeqCst);
            *result = Some(value);
        }

        let mut call = (access, None);
        // SAFETY: the caller's promise.
        unsafe { call_recoverable((&raw mut call).cast(), run::<R, F>, self.recovery_stack.as_ptr()) };
        self.recovery_stack.set(0);
        call.1
    }
}

/// Calls `run`, after saving the registers that C preserves and noting in `stack` where they are.
#[unsafe(naked)]
unsafe extern "C" fn call_recoverable(call: *mut c_void, run: unsafe extern "C" fn(*mut c_void), stack: *mut usize) {
    naked_asm!(
        // The last only aligns the stack.
        ".irp register, rbx, rbp, r12, r13, r14, r15, rax",
        "push \\register",
        ".endr",
        "mov [rdx], rsp",
        "call rsi",
        "jmp {leave}",
        leave = sym leave_recoverable,
    )
}

/// Returns from [`call_recoverable`].
#[unsafe(naked)]
unsafe extern "C" fn leave_recoverable() {
    naked_asm!(".irp register, rax, r15, r14, r13, r12, rbp, rbx", "pop \\register", ".endr", "ret")
}
