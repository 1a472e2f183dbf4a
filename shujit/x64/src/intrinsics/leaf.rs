//! Entries that are written in Rust, and the way back from any entry to the method's own code.

use std::arch::naked_asm;
use std::mem::offset_of;

use jvm_abi::Stub;
use jvm_heap::Ref;
use jvm_runtime::{Method, Obj, Primitive, current_thread};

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

/// An object that may be null.
impl Argument for Option<Obj<'_>> {
    #[inline(always)]
    unsafe fn from_bits(bits: u64) -> Option<Self> {
        // SAFETY: the caller's promise.
        if bits as u32 == 0 { Some(None) } else { unsafe { Obj::from_bits(bits) }.map(Some) }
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

/// Hands `read` the `length` bytes at each address. `None` if one is in a mapped file that has shrunk.
///
/// # Safety
/// The library's caller answers for the addresses. `read` holds nothing that must be dropped.
#[inline(never)]
pub unsafe fn read_outside_heap<const COUNT: usize, R>(
    addresses: [usize; COUNT],
    length: usize,
    read: impl FnOnce([&[u8]; COUNT]) -> R + Copy,
) -> Option<R> {
    // SAFETY: the caller's promise, and the thread is this one.
    unsafe {
        let blocks = addresses.map(|address| bytes_at(address, length));
        current_thread()?.as_ref().survive_bus_error(move || read(blocks))
    }
}

/// # Safety
/// These bytes stay readable, and where they are, for `'a`. With none, the address may be 0.
#[inline(always)]
pub unsafe fn bytes_at<'a>(address: usize, length: usize) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(address as *const u8, length) } }
}

/// What a leaf returns for a case that it leaves to the method.
/// No `int` has these bits, and as a `double` they are a NaN, which the method gives too.
pub const DECLINED: i32 = -1;

/// Code in the calling convention.
pub type Code = unsafe extern "C" fn();

/// A method's name, the start of its descriptor, and its entry.
pub type Intrinsic = (&'static str, &'static str, Entry);

/// A method's quicker entry.
#[derive(Clone, Copy)]
pub struct Entry {
    pub code: Code,
    /// If it writes nothing: a C function of the same arguments, which gives the result or [`DECLINED`].
    pub pure: Option<*const ()>,
    /// Whether it suits the method only while that is native.
    pub is_for_native: bool,
}

// SAFETY: it points only to functions.
unsafe impl Sync for Entry {}

impl Entry {
    /// One that can only be called as its method is.
    pub const fn of(code: Code) -> Self {
        Self { code, pure: None, is_for_native: false }
    }
}

/// Makes an entry of a closure, which gives `Some` primitive, or `None` having changed nothing that matters.
/// `pure` comes first if it writes nothing, and then `native` if the method is that.
macro_rules! leaf {
    (pure native $($closure:tt)*) => { leaf!(true, true, enter_rust, $($closure)*) };
    (pure $($closure:tt)*) => { leaf!(true, false, enter_bytecode, $($closure)*) };
    (native || $body:expr) => { leaf!(false, true, enter_rust, | | $body) };
    (native $($closure:tt)*) => { leaf!(false, true, enter_rust, $($closure)*) };
    (|$($closure:tt)*) => { leaf!(false, false, enter_bytecode, |$($closure)*) };
    ($is_pure:literal, $is_for_native:literal, $fall_back:ident, |$($argument:ident: $type:ty),*| $body:expr) => {{
        use $crate::intrinsics::leaf::{DECLINED, Entry, $fall_back};

        unsafe extern "C" fn run($($argument: u64),*) -> u64 {
            let attempt = || {
                $(
                    // SAFETY: the closure's types are those of the method, and it cannot collect.
                    let $argument = unsafe { <$type as $crate::intrinsics::leaf::Argument>::from_bits($argument) }?;
                )*
                $body
            };
            attempt().map_or(DECLINED as u64, jvm_runtime::Primitive::to_slot)
        }

        #[unsafe(naked)]
        unsafe extern "C" fn code() {
            std::arch::naked_asm!(
                "push rbp",
                "mov rbp, rsp",
                "and rsp, -16",
                ".irp register, rax, r9, r8, rcx, rdx, rsi, rdi",
                "push \\register",
                ".endr",
                "push qword ptr [r15 + {seventh}]",
                "call {run}",
                "cmp rax, {declined}",
                "je 2f",
                "leave",
                "ret",
                "2:",
                ".irp register, r11, rdi, rsi, rdx, rcx, r8, r9, rax",
                "pop \\register",
                ".endr",
                "leave",
                "jmp {fall_back}",
                declined = const DECLINED,
                seventh = const jvm_abi::ThreadContext::argument(jvm_abi::REGISTER_ARGUMENTS),
                run = sym run,
                fall_back = sym $fall_back,
            )
        }
        Entry { code, pure: if $is_pure { Some(run as *const ()) } else { None }, is_for_native: $is_for_native }
    }};
}

/// Goes on with the bytecode of the method in `rax`: compiled if it has been, and else interpreted.
#[unsafe(naked)]
pub unsafe extern "C" fn enter_bytecode() {
    naked_asm!(
        "mov r11d, [rax + {attachment}]",
        "cmp r11d, {first_code}",
        "jb {enter_rust}",
        "jmp r11",
        first_code = const jvm_abi::memory_map::COMPILER.start,
        attachment = const offset_of!(Method, attachment),
        enter_rust = sym enter_rust,
    )
}

/// Goes on with the method in `rax` in Rust.
#[unsafe(naked)]
pub unsafe extern "C" fn enter_rust() {
    naked_asm!("mov r11d, {stub}", "jmp r11", stub = const Stub::EnterRust.address())
}

/// The entry of a method that has no effect here.
pub extern "C" fn nothing() {}
