//! The static stubs. They are assembled into the program, so they need no right to generate code, and their
//! page is moved to a fixed address, so that metadata and generated code can name them in 32 bits.

use std::arch::global_asm;
use std::cell::Cell;
use std::io;
use std::mem::{offset_of, transmute};
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use jvm_heap::layout::MARK_OFFSET;

use crate::barrier::pass_barrier;
use crate::context::{LOCKED, LockEntry, REGISTER_ARGUMENTS, ThreadContext};
use crate::frames::{AnchorKind, CallOut, Exit};
use crate::headers::{
    ClassHeader, DISPLAY_DEPTH, MANY_LOCKERS, MethodHeader, SELECTION_HASH, SelectionTable, TWIN_BIT,
};
use crate::memory_map::{PAGE, STUB_DATA, STUBS, WAKE_COUNTS, reserve};
use crate::stub_list::Stub;

/// Set in the method's address that a [`RustEntry`] gets, if [`Stub::GuardReceiver`] has found a hooked receiver.
pub const FOR_HOOK: usize = 1;

/// Runs a method that has [`Stub::EnterRust`] for its entry: the thread, the method's address and the way back.
pub type RustEntry = unsafe extern "C" fn(*mut ThreadContext, usize, &Exit) -> u64;

/// The first arguments of a method, on the stack. Those that it does not have are arbitrary.
pub type NativeArguments = [Cell<u64>; REGISTER_ARGUMENTS + 2];

/// As [`RustEntry`], for [`Stub::EnterNative`].
pub type NativeEntry = unsafe extern "C" fn(*mut ThreadContext, usize, &Exit, &NativeArguments) -> u64;

/// What the stubs know only at run time.
#[repr(C)]
pub struct StubData {
    rust_entry: AtomicUsize,
    native_entry: AtomicUsize,
    barrier_entry: AtomicUsize,
    /// The offset of `MethodHandle.form`.
    pub handle_form: AtomicU32,
    /// The offset of `LambdaForm.vmentry`.
    pub form_entry: AtomicU32,
    /// The offset of the method's address in a `MemberName`.
    pub member_target: AtomicU32,
}

impl StubData {
    /// Says what [`Stub::EnterNative`] calls.
    pub fn set_native_entry(&self, entry: NativeEntry) {
        self.native_entry.store(entry as usize, Relaxed);
    }
}

/// The stubs' data, once [`install_stubs`] has run.
pub fn stub_data() -> &'static StubData {
    // SAFETY: the page stays mapped, and zero is a value of every field.
    unsafe { &*(STUB_DATA as *const StubData) }
}

/// Moves the stubs to their address. Call it once.
pub fn install_stubs(rust_entry: RustEntry) -> io::Result<()> {
    unsafe extern "C" {
        static jvm_stub_page: u8;
    }
    reserve(STUB_DATA..WAKE_COUNTS.end)?;
    let flags = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
    // SAFETY: the page holds only position-independent stubs, which nothing calls at their old address,
    // and it replaces a page that was reserved just now.
    if unsafe { libc::mremap(&raw const jvm_stub_page as _, PAGE, PAGE, flags, STUBS) } == libc::MAP_FAILED {
        return Err(io::Error::last_os_error());
    }
    stub_data().rust_entry.store(rust_entry as usize, Relaxed);
    stub_data().barrier_entry.store(pass_barrier as *const () as usize, Relaxed);
    Ok(())
}

/// How a call from Rust ended.
#[repr(C)]
pub struct Returned {
    /// The result's bits.
    pub value: u64,
    /// Whether it threw instead.
    pub threw: bool,
}

/// Calls `entry` for `method`, with the arguments in [`ThreadContext::arguments`].
///
/// # Safety
/// `thread` is the current one, `entry` follows the calling convention, and the arguments have its types.
#[inline]
pub unsafe fn call_java(thread: *mut ThreadContext, method: usize, entry: usize) -> Returned {
    type CallJava = unsafe extern "C" fn(*mut ThreadContext, usize, usize) -> Returned;
    // SAFETY: the stub has this signature, and the caller promises the rest.
    unsafe { transmute::<usize, CallJava>(Stub::CallJava.address())(thread, method, entry) }
}

global_asm!(
    include_str!("stubs.s"),
    call_java = const Stub::CallJava as usize,
    returned_to_rust = const Stub::ReturnedToRust as usize,
    thrown_to_rust = const Stub::ThrownToRust as usize,
    enter_rust = const Stub::EnterRust as usize,
    call_runtime = const Stub::CallRuntime as usize,
    invoke_basic = const Stub::InvokeBasic as usize,
    link_to_static = const Stub::LinkToStatic as usize,
    link_to_special = const Stub::LinkToSpecial as usize,
    link_to_virtual = const Stub::LinkToVirtual as usize,
    link_to_interface = const Stub::LinkToInterface as usize,
    select_interface = const Stub::SelectInterface as usize,
    is_subtype = const Stub::IsSubtype as usize,
    try_lock = const Stub::TryLock as usize,
    try_unlock = const Stub::TryUnlock as usize,
    guard_receiver = const Stub::GuardReceiver as usize,
    enter_native = const Stub::EnterNative as usize,
    pass_barrier = const Stub::PassBarrier as usize,
    barrier_return = const Stub::PassBarrier.address(),
    for_hook = const FOR_HOOK,
    twin_bit = const TWIN_BIT,
    own_entry = const offset_of!(MethodHeader, own_entry),
    page = const PAGE,
    arguments = const ThreadContext::argument(0),
    anchor = const offset_of!(ThreadContext, anchor),
    lock_top = const offset_of!(ThreadContext, lock_top),
    lock_end = const offset_of!(ThreadContext, lock_end),
    exit_kind = const AnchorKind::Exit as u64,
    registers_size = const offset_of!(CallOut, exit),
    rust_entry = const STUB_DATA + offset_of!(StubData, rust_entry),
    native_entry = const STUB_DATA + offset_of!(StubData, native_entry),
    barrier_entry = const STUB_DATA + offset_of!(StubData, barrier_entry),
    handle_form = const STUB_DATA + offset_of!(StubData, handle_form),
    form_entry = const STUB_DATA + offset_of!(StubData, form_entry),
    member_target = const STUB_DATA + offset_of!(StubData, member_target),
    table_offset = const MethodHeader::TABLE_OFFSET,
    argument_count = const offset_of!(MethodHeader, argument_count),
    display = const ClassHeader::DISPLAY,
    display_depth = const DISPLAY_DEPTH,
    depth = const offset_of!(ClassHeader, depth),
    secondaries = const offset_of!(ClassHeader, secondaries),
    component = const ClassHeader::COMPONENT,
    selections = const offset_of!(ClassHeader, selections),
    selection_hash = const SELECTION_HASH,
    selection_entries = const size_of::<SelectionTable>(),
    mark = const MARK_OFFSET,
    sole_locker = const offset_of!(ClassHeader, sole_locker),
    locker = const offset_of!(ThreadContext, locker),
    many_lockers = const MANY_LOCKERS,
    locked = const LOCKED,
    wake_counts = const WAKE_COUNTS.start,
    recursive = const LockEntry::RECURSIVE,
);
