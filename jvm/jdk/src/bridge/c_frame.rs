//! Calls to and from C functions of any signature, as the System V ABI for x86-64 has them (section 3.2.3).

use std::arch::naked_asm;
use std::mem::{MaybeUninit, transmute};

use jvm_abi::MAX_ARGUMENTS;

/// How many arguments travel in general registers.
pub const INTEGER_REGISTERS: usize = 6;
/// How many travel in vector registers.
pub const FLOAT_REGISTERS: usize = 8;

/// Both registers that can carry a C value. So one function can stand for a family with one for each Java type.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct AnyValue {
    /// The general register.
    pub integer: u64,
    /// The vector register.
    pub float: f64,
}

/// Calls a function that takes only general registers, which needs no [`CFrame`]. Returns its result's register.
///
/// # Safety
/// The first of `words` are its arguments.
#[inline(always)]
pub unsafe fn call_with_integers(function: usize, words: [u64; INTEGER_REGISTERS], returns_float: bool) -> u64 {
    type Function = unsafe extern "C" fn(u64, u64, u64, u64, u64, u64) -> AnyValue;
    let [rdi, rsi, rdx, rcx, r8, r9] = words;
    // SAFETY: the caller's promise. A function ignores the registers that it has no use for.
    let returned = unsafe { transmute::<usize, Function>(function)(rdi, rsi, rdx, rcx, r8, r9) };
    if returns_float { returned.float.to_bits() } else { returned.integer }
}

/// A call's registers and stack, as one row of words. Results come back in the words of their registers.
///
/// The first words are `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9`.
#[repr(transparent)]
pub struct CFrame([MaybeUninit<u64>; CFrame::STACK + MAX_ARGUMENTS]);

impl CFrame {
    /// The word of `rdx`.
    pub const RDX: usize = 2;
    /// The word of `rax`, in which a variadic function is told how many vector registers are in use.
    pub const RAX: usize = INTEGER_REGISTERS;
    /// The word of the function's address.
    pub const FUNCTION: usize = Self::RAX + 1;
    /// The word of the low half of `xmm0`. The other vector registers follow.
    pub const XMM: usize = Self::FUNCTION + 1;
    /// The first of two words that a call leaves alone. In a callee, they are its frame's link.
    pub const SPARE: usize = Self::XMM + FLOAT_REGISTERS;
    /// The first word on the stack.
    pub const STACK: usize = Self::SPARE + 2;

    /// A frame in which no word is set.
    #[inline(always)]
    pub fn unset() -> Self {
        Self([const { MaybeUninit::uninit() }; _])
    }

    /// Sets a word.
    #[inline(always)]
    pub fn set(&mut self, word: usize, bits: u64) {
        self.0[word].write(bits);
    }

    /// Reads a word.
    ///
    /// # Safety
    /// It has been set, or is that of a result.
    #[inline(always)]
    pub unsafe fn get(&self, word: usize) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { self.0[word].assume_init() }
    }

    /// Calls the function, with `stack_words` of the frame on the stack.
    ///
    /// # Safety
    /// Its address is set, and so are the arguments that it takes.
    #[unsafe(naked)]
    pub unsafe extern "C" fn call(&mut self, stack_words: usize) {
        naked_asm!(
            ".cfi_startproc",
            "push rbp",
            ".cfi_def_cfa_offset 16",
            ".cfi_offset rbp, -16",
            "mov rbp, rsp",
            ".cfi_def_cfa_register rbp",
            "push rdi",
            "push rdi",
            // The stack is pushed in pairs of words, which keeps it aligned.
            "inc rsi",
            "and rsi, -2",
            "jz 3f",
            "2: push qword ptr [rdi + 8 * rsi + 8 * {stack} - 8]",
            "dec rsi",
            "jnz 2b",
            "3:",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
            "movsd xmm\\n, [rdi + 8 * ({xmm} + \\n)]",
            ".endr",
            "mov r11, [rdi + 8 * {function}]",
            "mov rax, [rdi + 8 * {rax}]",
            "mov r9, [rdi + 40]",
            "mov r8, [rdi + 32]",
            "mov rcx, [rdi + 24]",
            "mov rdx, [rdi + 16]",
            "mov rsi, [rdi + 8]",
            "mov rdi, [rdi]",
            "call r11",
            "mov rdi, [rbp - 8]",
            "mov [rdi + 8 * {rax}], rax",
            "mov [rdi + 8 * {rdx}], rdx",
            "movsd [rdi + 8 * {xmm}], xmm0",
            "movsd [rdi + 8 * {xmm} + 8], xmm1",
            "leave",
            ".cfi_def_cfa rsp, 8",
            "ret",
            ".cfi_endproc",
            stack = const Self::STACK,
            xmm = const Self::XMM,
            function = const Self::FUNCTION,
            rax = const Self::RAX,
            rdx = const Self::RDX,
        )
    }
}

/// The body of a naked C function of any signature. It calls `$target` with `r10` and with the address of words
/// that are laid out as a [`CFrame`]'s, and returns what that leaves in them.
macro_rules! forward_as_frame {
    ($target:path) => {
        std::arch::naked_asm!(
            ".cfi_startproc",
            "push rbp",
            ".cfi_def_cfa_offset 16",
            ".cfi_offset rbp, -16",
            "mov rbp, rsp",
            ".cfi_def_cfa_register rbp",
            "sub rsp, 8 * ({spare} - {rax})",
            ".irp register, r9, r8, rcx, rdx, rsi, rdi",
            "push \\register",
            ".endr",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
            "movsd [rsp + 8 * ({xmm} + \\n)], xmm\\n",
            ".endr",
            "mov rdi, r10",
            "mov rsi, rsp",
            "call {target}",
            "mov rax, [rsp + 8 * {rax}]",
            "mov rdx, [rsp + 8 * {rdx}]",
            "movsd xmm0, [rsp + 8 * {xmm}]",
            "movsd xmm1, [rsp + 8 * {xmm} + 8]",
            "leave",
            ".cfi_def_cfa rsp, 8",
            "ret",
            ".cfi_endproc",
            spare = const $crate::bridge::CFrame::SPARE,
            xmm = const $crate::bridge::CFrame::XMM,
            rax = const $crate::bridge::CFrame::RAX,
            rdx = const $crate::bridge::CFrame::RDX,
            target = sym $target,
        )
    };
}
