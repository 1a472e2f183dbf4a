//! Entries for native methods of `Object`, `System`, `Class` and reflection.

use std::arch::naked_asm;
use std::sync::atomic::Ordering::Relaxed;

use jvm_abi::{ClassHeader, TWIN_BIT};
use jvm_heap::layout::{HASH_SHIFT, MARK_OFFSET};
use jvm_runtime::known::CLASS_MODIFIERS;
use jvm_runtime::{Obj, clock};

use super::leaf::{Entry, Intrinsic, enter_rust};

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
    ("currentTimeMillis", "(", leaf!(native || Some(clock::current_time_millis()))),
    ("nanoTime", "(", leaf!(native || Some(clock::nano_time()))),
];

pub const CLASS: &[Intrinsic] = &[
    ("isInstance", "(", leaf!(native |mirror: Obj, object: Obj| Some(object.is_instance_of(mirror.as_class())))),
    ("isAssignableFrom", "(", leaf!(native |to: Obj, from: Obj| Some(from.as_class().is_subtype_of(to.as_class())))),
    ("isArray", "(", leaf!(pure native |mirror: Obj| Some(mirror.as_class().is_array()))),
    ("isInterface", "(", leaf!(pure native |mirror: Obj| Some(mirror.as_class().is_interface()))),
    ("isPrimitive", "(", leaf!(pure native |mirror: Obj| Some(mirror.as_class().is_primitive()))),
    ("isHidden", "(", leaf!(pure native |mirror: Obj| Some(mirror.as_class().is_hidden))),
    ("getModifiers", "(", leaf!(pure native |mirror: Obj| Some(mirror.get::<u16>(&CLASS_MODIFIERS)))),
    ("getSuperclass", "(", leaf!(native |mirror: Obj| Some(superclass_of(mirror)))),
];

pub const ARRAY: &[Intrinsic] =
    &[("getLength", "(", leaf!(pure native |array: Obj| array.class().is_array().then(|| array.length() as i32)))];

pub const REFLECTION: &[Intrinsic] =
    &[("getClassAccessFlags", "(", leaf!(pure native |mirror: Obj| Some(mirror.as_class().access)))];

/// The bits of the reference that `Class.getSuperclass` gives.
fn superclass_of(mirror: Obj<'_>) -> u32 {
    mirror.as_class().visible_superclass().map_or(0, |superclass| superclass.mirror_slot().load(Relaxed))
}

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
