//! Entries for the loads, stores and exchanges of `Unsafe`: a base in `esi`, an offset in `rdx`, then the values.
//!
//! A null base makes the offset an address, which `[rdx + rsi * 8]` covers. Static fields, whose offsets are
//! negative, and hooked objects are left to Rust.

use std::arch::naked_asm;

use jvm_abi::TWIN_BIT;
use jvm_heap::layout::{CARD_DIRTY, CARD_SHIFT, CARD_TABLE};

use super::leaf::{Entry, Intrinsic, enter_rust, nothing};

/// An entry that runs these instructions. With a null base it goes to `$if_null`: `2f` to go on, `3f` for Rust.
macro_rules! access {
    ($if_null:literal; $($instruction:expr),*) => {{
        #[unsafe(naked)]
        #[unsafe(link_section = "unsafe_accesses")]
        unsafe extern "C" fn entry() {
            naked_asm!(
                ".macro mark_card",
                "lea r10, [rdx + rsi * 8]",
                "shr r10, {card_shift}",
                "mov byte ptr [r10 + {cards}], {dirty}",
                ".endm",
                "test rdx, rdx",
                "js 3f",
                "test esi, esi",
                concat!("jz ", $if_null),
                "test byte ptr [rsi * 8], {twin}",
                "jnz 3f",
                "2:",
                $($instruction,)*
                "ret",
                "3: jmp {enter_rust}",
                ".purgem mark_card",
                twin = const TWIN_BIT,
                card_shift = const CARD_SHIFT,
                cards = const CARD_TABLE,
                dirty = const CARD_DIRTY,
                enter_rust = sym enter_rust,
            )
        }
        Entry::of(entry)
    }};
}

/// Lists the accessors of each type, from its load and store, and the exchanges, from their `cmpxchg`.
macro_rules! accessors {
    (
        $($type:literal $if_null:literal: $load:literal, $store:literal;)*
        => $($exchanged:literal: $exchange:literal, $compare:literal;)*
    ) => {&[
        $(
            (concat!("get", $type), "(Ljava/lang/Object;J)", access!($if_null; $load)),
            (concat!("get", $type, "Volatile"), "(", access!($if_null; $load)),
            (concat!("put", $type), "(Ljava/lang/Object;J", access!($if_null; $store)),
            (concat!("put", $type, "Volatile"), "(", access!($if_null; $store, "lock add dword ptr [rsp - 64], 0")),
        )*
        $(
            (concat!("compareAndExchange", $exchanged), "(", access!("3f"; "mov rax, rcx", $exchange)),
            (
                concat!("compareAndSet", $exchanged),
                "(",
                access!("3f"; "mov rax, rcx", $exchange, $compare, "sete al", "movzx eax, al"),
            ),
        )*
        // The processor already keeps loads in order, and stores.
        ("loadFence", "(", Entry::of(nothing)),
        ("storeFence", "(", Entry::of(nothing)),
    ]};
}

const UNSAFE: &[Intrinsic] = accessors! {
    "Boolean" "2f": "cmp byte ptr [rdx + rsi * 8], 0; setne al; movzx eax, al", "mov [rdx + rsi * 8], cl";
    "Byte" "2f": "movsx eax, byte ptr [rdx + rsi * 8]", "mov [rdx + rsi * 8], cl";
    "Char" "2f": "movzx eax, word ptr [rdx + rsi * 8]", "mov [rdx + rsi * 8], cx";
    "Short" "2f": "movsx eax, word ptr [rdx + rsi * 8]", "mov [rdx + rsi * 8], cx";
    "Int" "2f": "mov eax, [rdx + rsi * 8]", "mov [rdx + rsi * 8], ecx";
    "Float" "2f": "mov eax, [rdx + rsi * 8]", "mov [rdx + rsi * 8], ecx";
    "Long" "2f": "mov rax, [rdx + rsi * 8]", "mov [rdx + rsi * 8], rcx";
    "Double" "2f": "mov rax, [rdx + rsi * 8]", "mov [rdx + rsi * 8], rcx";
    "Reference" "3f": "mov eax, [rdx + rsi * 8]", "mov [rdx + rsi * 8], ecx; mark_card";
    =>
    "Int": "lock cmpxchg [rdx + rsi * 8], r8d", "cmp eax, ecx";
    "Long": "lock cmpxchg [rdx + rsi * 8], r8", "cmp rax, rcx";
    "Reference": "lock cmpxchg [rdx + rsi * 8], r8d; mark_card", "cmp eax, ecx";
};

/// The entries. An address may be in a mapped file that has shrunk; Rust then repeats the access, and throws.
pub fn prepare() -> &'static [Intrinsic] {
    unsafe extern "C" {
        static __start_unsafe_accesses: u8;
        static __stop_unsafe_accesses: u8;
    }
    let accesses = &raw const __start_unsafe_accesses as usize..&raw const __stop_unsafe_accesses as usize;
    // SAFETY: each entry makes its access before it changes the stack, `rax` or an argument.
    unsafe { jvm_runtime::retry_bus_errors_in(accesses) };
    UNSAFE
}
