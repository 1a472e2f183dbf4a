//! What Rust and generated code agree on.
//!
//! # The calling convention
//!
//! | register | role |
//! | --- | --- |
//! | `r15` | the thread, which starts with a [`ThreadContext`] |
//! | `rbp` | the frame: `[rbp]` is the caller's `rbp`, `[rbp + 8]` the return address |
//! | `rax` | the method on entry, so that a call is `call [rax]`; the result on return |
//! | `rdi`, `rsi`, `rdx`, `rcx`, `r8`, `r9` | the first six arguments, the receiver first |
//!
//! Argument `n`, from 6 on, travels in [`ThreadContext::arguments`]`[n]`, and the callee takes it before
//! anything else. No argument is on the stack, so a stub can drop one and jump on.
//!
//! Every value is 64 raw bits, floating point too. Values of 32 bits are zero-extended, and a reference is
//! `address >> 3`. A call preserves only `rbp` and `r15`, and needs `rsp` aligned to 8 only. Across a call, a
//! frame keeps no address that it has derived from `rsp`, `rbp` or `r15`; see :movable-frames:.

mod barrier;
mod context;
mod frame_copy;
mod frames;
mod headers;
pub mod memory_map;
mod stack;
mod stub_list;
mod stubs;
mod switch;

pub use context::{LOCKED, LockEntry, MAX_ARGUMENTS, REGISTER_ARGUMENTS, ThreadContext, wake_count};
pub use frame_copy::FrameCopy;
pub use frames::{Anchor, AnchorKind, CallOut, CompiledFrame, Exit, Registers};
pub use headers::{
    CLASS_ALIGNMENT, ClassHeader, DISPLAY_DEPTH, MANY_LOCKERS, MethodHeader, NO_LOCKER_YET, SELECTION_HASH,
    SelectionTable, TWIN_BIT,
};
pub use stack::{stack_pointer, with_moving_stack, with_stack_slots};
pub use stub_list::Stub;
pub use stubs::{
    FOR_HOOK, NativeArguments, NativeEntry, Returned, RustEntry, StubData, call_java, install_stubs, stub_data,
};
pub use switch::{StackEntry, prepare_stack, switch_stacks};
