//! Inline caches: the receivers that a call site has met, which are also its type profile.
//!
//! A cache starts with a code address, as a method does, so a site calls one or the other without a branch:
//!
//! ```text
//! mov   eax, cache
//! mov   ebx, [rdi * 8]              ; the receiver's class; null traps here
//! cmp   ebx, [rax + FIRST_CLASS]
//! cmove eax, [rax + FIRST_METHOD]
//! call  [rax]                       ; these very two bytes
//! ```
//!
//! The cache's own code looks through a few more types; when those overflow it turns to the class's tables.
//! Either way it jumps on to the method.

use std::arch::naked_asm;
use std::mem::offset_of;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

use jvm_abi::{CallOut, MethodHeader, Stub};
use jvm_classfile::access;
use jvm_runtime::meta::Link;
use jvm_runtime::{Class, Method, Thread, World};

/// The site tries the first type, and `search_types` the other two.
const CAPACITY: usize = 3;
/// The length of `call [rax]`.
const CALL_BYTES: usize = 2;

/// The cache of one call that looks at its receiver's class.
#[repr(C)]
pub struct InlineCache {
    on_miss: AtomicUsize,
    /// A class in the low half and its method in the high. Only a stopped world changes one that is filled.
    types: [AtomicU64; CAPACITY],
    method: Link<Method>,
    /// What the receiver must implement, unless selecting proves that.
    interface: Link<Class>,
    misses: AtomicU32,
    /// Whether every receiver selects `method` itself.
    is_fixed: bool,
    /// Whether it is for an `invokespecial`, which only checks the receiver.
    is_special: bool,
    /// Where the call is.
    pub bci: u16,
}

impl InlineCache {
    /// Offset of the first type's class.
    pub const FIRST_CLASS: i32 = offset_of!(Self, types) as i32;
    /// Offset of the first type's method.
    pub const FIRST_METHOD: i32 = Self::FIRST_CLASS + 4;

    /// An empty cache for a call of `method`, through `interface` if it is an interface call.
    pub fn new(method: &'static Method, interface: Option<&'static Class>, bci: usize) -> Self {
        let cache = Self {
            on_miss: AtomicUsize::new(search_types as *const () as usize),
            types: Default::default(),
            method: Link::empty(),
            interface: Link::empty(),
            misses: AtomicU32::new(0),
            is_fixed: method.header.table_offset == 0 && (method.is_private() || !method.class().is_interface()),
            is_special: false,
            bci: bci as u16,
        };
        cache.method.set(method);
        interface
            .filter(|&interface| method.leaves_unproved(interface))
            .inspect(|interface| cache.interface.set(interface));
        cache
    }

    /// An empty cache for an `invokespecial` of `method` in `interface`.
    pub fn special(method: &'static Method, interface: &'static Class, bci: usize) -> Self {
        let cache = Self { is_fixed: true, is_special: true, ..Self::new(method, None, bci) };
        cache.interface.set(interface);
        cache
    }

    /// The first few classes that it met, in order, each with the method that it selects.
    pub fn receivers(&self) -> impl Iterator<Item = (&'static Class, &'static Method)> {
        let filled = self.types.iter().map(|entry| entry.load(Relaxed)).filter(|&entry| entry != 0);
        // SAFETY: `forget` removes classes before they go.
        filled.map(|entry| unsafe { (Class::at(entry as u32), Method::at((entry >> u32::BITS) as u32)) })
    }

    /// Whether it has met more classes than [`InlineCache::receivers`] lists.
    pub fn is_megamorphic(&self) -> bool {
        self.on_miss.load(Relaxed) != search_types as *const () as usize
    }

    /// Roughly how many calls had another receiver than the first.
    pub fn misses(&self) -> u32 {
        self.misses.load(Relaxed)
    }

    pub(crate) fn forget(&self, _stopped: &World<'_>, is_dead: &dyn Fn(&Class) -> bool) {
        if self.receivers().any(|(class, _)| is_dead(class)) {
            let alive: Vec<_> = self.receivers().filter(|(class, _)| !is_dead(class)).collect();
            self.types.iter().for_each(|entry| entry.store(0, Relaxed));
            alive.into_iter().for_each(|(class, method)| self.remember(class, method));
        }
    }

    fn method(&self) -> &'static Method {
        self.method.get().expect("`new` sets it")
    }

    fn remember(&self, class: &Class, selected: &Method) {
        let new = u64::from(selected.address()) << u32::BITS | u64::from(class.id());
        let holds =
            |entry: &AtomicU64| entry.compare_exchange(0, new, Release, Relaxed).err().is_none_or(|old| old == new);
        if !self.types.iter().any(holds) {
            let is_virtual = self.method().header.table_offset != 0 && self.interface.get().is_none();
            let search = if is_virtual { search_virtual_table } else { search_interface_table };
            self.on_miss.store(search as *const () as usize, Relaxed);
        }
    }
}

/// Selects the method, and has the site repeat its `call [rax]` with that.
unsafe extern "C" fn select_slowly(thread: &mut Thread, call: &CallOut) {
    let registers = &call.registers;
    // SAFETY: the site has put these there.
    let (cache, class) =
        unsafe { (&*(registers.rax.get() as *const InlineCache), Class::at(registers.rbx.get() as u32)) };
    let selected = match cache.interface.get() {
        Some(interface) if cache.is_special => thread.check_special_receiver(interface, class).map(|()| cache.method()),
        Some(interface) => thread.select_checked(class, cache.method(), interface),
        None => thread.select(class, cache.method()),
    };
    if let (Ok(selected), Some(frame)) = (selected, call.exit.caller()) {
        cache.remember(class, selected);
        // SAFETY: selecting has not collected, so the arguments are still as the call left them.
        unsafe { frame.redirect(frame.return_address() - CALL_BYTES) };
    }
    thread.finish_call_out(call, selected.map(|method| method.address().into()));
}

#[unsafe(naked)]
unsafe extern "C" fn call_select_slowly() {
    naked_asm!(
        "lea r11, [rip + {select_slowly}]",
        "mov r10d, {call_runtime}",
        "jmp r10",
        select_slowly = sym select_slowly,
        call_runtime = const Stub::CallRuntime.address(),
    )
}

#[unsafe(naked)]
unsafe extern "C" fn search_types() {
    naked_asm!(
        "inc dword ptr [rax + {misses}]",
        "cmp ebx, [rax + {types} + 8]",
        "jne 2f",
        "mov eax, [rax + {types} + 12]",
        "jmp qword ptr [rax]",
        "2: cmp ebx, [rax + {types} + 16]",
        "jne {slowly}",
        "mov eax, [rax + {types} + 20]",
        "jmp qword ptr [rax]",
        misses = const offset_of!(InlineCache, misses),
        types = const InlineCache::FIRST_CLASS,
        slowly = sym call_select_slowly,
    )
}

#[unsafe(naked)]
unsafe extern "C" fn search_virtual_table() {
    naked_asm!(
        "inc dword ptr [rax + {misses}]",
        "mov eax, [rax + {method}]",
        "mov eax, [rax + {table_offset}]",
        "mov eax, [rbx + rax]",
        "jmp qword ptr [rax]",
        misses = const offset_of!(InlineCache, misses),
        method = const offset_of!(InlineCache, method),
        table_offset = const MethodHeader::TABLE_OFFSET,
    )
}

#[unsafe(naked)]
unsafe extern "C" fn search_interface_table() {
    naked_asm!(
        "inc dword ptr [rax + {misses}]",
        "mov r11d, [rax + {interface}]",
        "test r11d, r11d",
        "jz 2f",
        "mov r10d, ebx",
        "mov r12d, {is_subtype}",
        "call r12",
        "jne {slowly}",
        // It may be one of `Object`'s methods, a final one even, or a private one.
        "mov r11d, [rax + {method}]",
        "cmp byte ptr [rax + {is_fixed}], 0",
        "jne 4f",
        "mov r11d, [r11 + {table_offset}]",
        "test r11d, r11d",
        "jz 2f",
        "mov r11d, [rbx + r11]",
        "test byte ptr [r11 + {access}], {public}",
        "jz {slowly}",
        "4: mov eax, r11d",
        "jmp qword ptr [rax]",
        "2: mov r12, rax",
        "mov r10d, ebx",
        "mov r11d, [rax + {method}]",
        "mov eax, {select_interface}",
        "call rax",
        "test eax, eax",
        "jz 3f",
        "jmp qword ptr [rax]",
        "3: mov rax, r12",
        "mov ebx, r10d",
        "jmp {slowly}",
        misses = const offset_of!(InlineCache, misses),
        interface = const offset_of!(InlineCache, interface),
        method = const offset_of!(InlineCache, method),
        is_fixed = const offset_of!(InlineCache, is_fixed),
        table_offset = const MethodHeader::TABLE_OFFSET,
        is_subtype = const Stub::IsSubtype.address(),
        select_interface = const Stub::SelectInterface.address(),
        access = const offset_of!(Method, access),
        public = const access::PUBLIC,
        slowly = sym call_select_slowly,
    )
}
