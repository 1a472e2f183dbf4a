//! Entries for native methods of `Object`, `System` and `Class`.

use std::arch::naked_asm;

use jvm_abi::{ClassHeader, TWIN_BIT};
use jvm_heap::layout::{HASH_SHIFT, MARK_OFFSET};
use jvm_runtime::Obj;

use super::Intrinsic;
use super::leaf::{Entry, enter_rust};

pub const OBJECT: &[Intrinsic] =
    &[("hashCode", "()", Entry::of(identity_hash)), ("<init>", "()", Entry::of(finish_construction))];

pub const SYSTEM: &[Intrinsic] = &[
    ("identityHashCode", "(", Entry::of(identity_hash)),
    (
        "arraycopy",
        "(",
        leaf!(native |source: Obj, from: i32, target: Obj, to: i32, count: i32| {
            source.try_copy(from, target, to, count).then_some(0)
        }),
    ),
];

pub const CLASS: &[Intrinsic] = &[
    ("isInstance", "(", leaf!(native |mirror: Obj, object: Obj| Some(object.is_instance_of(mirror.as_class())))),
    ("isAssignableFrom", "(", leaf!(native |to: Obj, from: Obj| Some(from.as_class().is_subtype_of(to.as_class())))),
    ("isArray", "(", leaf!(pure native |mirror: Obj| Some(mirror.as_class().is_array()))),
    ("isInterface", "(", leaf!(pure native |mirror: Obj| Some(mirror.as_class().is_interface()))),
    ("isPrimitive", "(", leaf!(pure native |mirror: Obj| Some(mirror.as_class().is_primitive()))),
];

/// An object that has no hash yet gets it in Rust.
#[unsafe(naked)]
unsafe extern "C" fn identity_hash() {
    naked_asm!(
        "test edi, edi",
        "jz {enter_rust}",
        "test byte ptr [rdi * 8], {twin}",
        "jnz {enter_rust}",
        "mov r10d, [rdi * 8 + {mark}]",
        "shr r10d, {shift}",
        "jz {enter_rust}",
        "mov eax, r10d",
        "ret",
        twin = const TWIN_BIT,
        mark = const MARK_OFFSET,
        shift = const HASH_SHIFT,
        enter_rust = sym enter_rust,
    )
}

#[unsafe(naked)]
unsafe extern "C" fn finish_construction() {
    naked_asm!(
        "mov r10d, [rdi * 8]",
        "cmp byte ptr [r10 + {has_finalizer}], 0",
        "jne {enter_rust}",
        "ret",
        has_finalizer = const ClassHeader::HAS_FINALIZER,
        enter_rust = sym enter_rust,
    )
}
