//! C's variable arguments, as the System V ABI for x86-64 lays them out (section 3.5.7).

use crate::bridge::{FLOAT_REGISTERS, INTEGER_REGISTERS};

const INTEGER_BYTES: u32 = 8;
const VECTOR_BYTES: u32 = 16;
const INTEGERS_END: u32 = INTEGER_REGISTERS as u32 * INTEGER_BYTES;
const VECTORS_END: u32 = INTEGERS_END + FLOAT_REGISTERS as u32 * VECTOR_BYTES;

/// What a `va_list` points to.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct VaList {
    integer_offset: u32,
    vector_offset: u32,
    stack: *const u64,
    registers: *const u64,
}

impl VaList {
    /// The bits of the next argument: a `double`, or else an integer or pointer.
    ///
    /// # Safety
    /// There is one of that sort.
    #[inline]
    pub unsafe fn next(&mut self, is_double: bool) -> u64 {
        let (offset, step, end) = if is_double {
            (&mut self.vector_offset, VECTOR_BYTES, VECTORS_END)
        } else {
            (&mut self.integer_offset, INTEGER_BYTES, INTEGERS_END)
        };
        let place = if *offset < end {
            self.registers.wrapping_byte_add(std::mem::replace(offset, *offset + step) as usize)
        } else {
            let following = self.stack.wrapping_add(1);
            std::mem::replace(&mut self.stack, following)
        };
        // SAFETY: the caller's promise.
        unsafe { *place }
    }
}

/// The body of a naked variadic function with `$fixed` integer parameters. It passes those on to `$target`,
/// followed by a [`VaList`] in `$register`, and returns what that does.
macro_rules! forward_variadic {
    ($fixed:literal, $register:literal, $target:path) => {
        std::arch::naked_asm!(
            ".cfi_startproc",
            // 176 bytes of registers, then the 24 of the list, which leaves the stack aligned.
            "sub rsp, 200",
            ".cfi_adjust_cfa_offset 200",
            "mov [rsp + 16], rdx",
            "mov [rsp + 24], rcx",
            "mov [rsp + 32], r8",
            "mov [rsp + 40], r9",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
            "movaps [rsp + 48 + 16 * \\n], xmm\\n",
            ".endr",
            concat!("mov dword ptr [rsp + 176], 8 * ", $fixed),
            "mov dword ptr [rsp + 180], 48",
            "lea rax, [rsp + 208]",
            "mov [rsp + 184], rax",
            "mov [rsp + 192], rsp",
            concat!("lea ", $register, ", [rsp + 176]"),
            "call {target}",
            "add rsp, 200",
            ".cfi_adjust_cfa_offset -200",
            "ret",
            ".cfi_endproc",
            target = sym $target,
        )
    };
}
