//! Entries that are written in Rust, and the way back from any entry to the method's own code.

use std::arch::naked_asm;
use std::mem::offset_of;

use jvm_abi::{REGISTER_ARGUMENTS, Stub};
use jvm_heap::Ref;
use jvm_runtime::{Method, Obj, Primitive};

/// What a leaf can take.
pub trait Argument: Sized {
    /// `None` for null, and for a hooked object.
    ///
    /// # Safety
    /// `bits` are an argument of the right Java type, and nothing collects while the result is in use.
    unsafe fn from_bits(bits: u64) -> Option<Self>;
}

impl Argument for Obj<'_> {
    #[inline(always)]
    unsafe fn from_bits(bits: u64) -> Option<Self> {
        // SAFETY: the caller's promise.
        unsafe { Obj::new(Ref(bits as u32)) }.filter(|object| !object.is_hooked())
    }
}

/// An array of bytes.
impl Argument for &[u8] {
    #[inline(always)]
    unsafe fn from_bits(bits: u64) -> Option<Self> {
        // SAFETY: the caller's promise.
        unsafe { Obj::from_bits(bits) }.map(Obj::elements)
    }
}

/// An int that is not negative.
impl Argument for usize {
    #[inline(always)]
    unsafe fn from_bits(bits: u64) -> Option<Self> {
        i32::from_slot(bits).try_into().ok()
    }
}

macro_rules! primitive_arguments {
    ($($primitive:ty),*) => {$(
        impl Argument for $primitive {
            #[inline(always)]
            unsafe fn from_bits(bits: u64) -> Option<Self> {
                Some(Self::from_slot(bits))
            }
        }
    )*};
}

primitive_arguments!(i32, i64, f64);

/// What a leaf returns in `rax` and `dl`.
#[repr(C)]
pub struct Outcome {
    pub bits: u64,
    pub is_done: bool,
}

/// The argument registers and the argument after them, as the entry has saved them.
pub type Saved = [u64; REGISTER_ARGUMENTS + 1];

/// Makes an entry of a closure, which gives `Some` primitive, or `None` having changed nothing that matters.
/// `native` comes first if the method is that.
macro_rules! leaf {
    (native |$($argument:ident: $type:ty),*| $body:expr) => { leaf!(else enter_rust, |$($argument: $type),*| $body) };
    (|$($argument:ident: $type:ty),*| $body:expr) => { leaf!(else enter_bytecode, |$($argument: $type),*| $body) };
    (else $fall_back:ident, |$($argument:ident: $type:ty),*| $body:expr) => {{
        use $crate::intrinsics::leaf::{Argument, Outcome, Saved, $fall_back};

        unsafe extern "C" fn run(&[$($argument,)* ..]: &Saved) -> Outcome {
            let attempt = || {
                // SAFETY: the closure's types are those of the method, and it cannot collect.
                let ($($argument,)*) = unsafe { ($(<$type as Argument>::from_bits($argument)?,)*) };
                $body
            };
            let bits = attempt().map(jvm_runtime::Primitive::to_slot);
            Outcome { bits: bits.unwrap_or(0), is_done: bits.is_some() }
        }

        #[unsafe(naked)]
        unsafe extern "C" fn entry() {
            std::arch::naked_asm!(
                "push rax",
                "push qword ptr [r15 + {seventh}]",
                ".irp register, r9, r8, rcx, rdx, rsi, rdi",
                "push \\register",
                ".endr",
                "mov rdi, rsp",
                "mov rbx, rsp",
                "and rsp, -16",
                "call {run}",
                "test dl, dl",
                "jz 2f",
                "lea rsp, [rbx + {saved}]",
                "ret",
                "2: mov rsp, rbx",
                ".irp register, rdi, rsi, rdx, rcx, r8, r9, r11, rax",
                "pop \\register",
                ".endr",
                "jmp {fall_back}",
                saved = const size_of::<Saved>() + size_of::<usize>(),
                seventh = const jvm_abi::ThreadContext::argument(jvm_abi::REGISTER_ARGUMENTS),
                run = sym run,
                fall_back = sym $fall_back,
            )
        }
        entry
    }};
}

/// Goes on with the bytecode of the method in `rax`: compiled if it has been, and else interpreted.
#[unsafe(naked)]
pub unsafe extern "C" fn enter_bytecode() {
    naked_asm!(
        "mov r11d, [rax + {attachment}]",
        "test r11d, r11d",
        "jz {enter_rust}",
        "jmp r11",
        attachment = const offset_of!(Method, attachment),
        enter_rust = sym enter_rust,
    )
}

/// Goes on with the method in `rax` in Rust.
#[unsafe(naked)]
pub unsafe extern "C" fn enter_rust() {
    naked_asm!("mov r11d, {stub}", "jmp r11", stub = const Stub::EnterRust.address())
}
