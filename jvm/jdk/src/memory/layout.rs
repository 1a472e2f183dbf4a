//! Where fields and elements lie, and what the machine is like.

use jvm_abi::memory_map::PAGE;
use jvm_classfile::BasicType;
use jvm_heap::ARRAY_BASE;
use jvm_runtime::exceptions::{ILLEGAL_ARGUMENT, INTERNAL};
use jvm_runtime::{Class, ClassKind, Field, KnownClass, KnownField, Local, Result, Thread};

use super::place::static_offset;

static CONSTANTS: KnownClass = KnownClass::new("jdk/internal/misc/UnsafeConstants");

/// Initialises `UnsafeConstants` and fills it in. This must come before `Unsafe` is initialised.
pub fn set_unsafe_constants(thread: &mut Thread) -> Result<()> {
    CONSTANTS.initialized(thread)?;
    // The others stay 0: the byte order is little-endian, and cache lines are not written back on request.
    for (name, value) in [("ADDRESS_SIZE0", size_of::<usize>()), ("PAGE_SIZE", PAGE), ("UNALIGNED_ACCESS", 1)] {
        thread.put_static(KnownField::new(&CONSTANTS, name).field(), (value as i32).into());
    }
    Ok(())
}

fn offset_of(field: &Field) -> i64 {
    if field.is_static() { static_offset(field) } else { field.offset.into() }
}

/// `objectFieldOffset0` and `staticFieldOffset0`.
pub fn field_offset<const IS_STATIC: bool>(thread: &mut Thread, _: Local, field: Local) -> Result<i64> {
    reflected::<IS_STATIC>(thread, field).map(offset_of)
}

/// `staticFieldBase0`.
pub fn static_field_base(thread: &mut Thread, _: Local, field: Local) -> Result<&'static Class> {
    reflected::<true>(thread, field).map(Field::class)
}

fn reflected<const IS_STATIC: bool>(thread: &mut Thread, field: Local) -> Result<&'static Field> {
    let field = crate::reflect::field_of(field.obj(thread));
    if field.is_static() == IS_STATIC { Ok(field) } else { Err(thread.throw_bare(&ILLEGAL_ARGUMENT)) }
}

/// `objectFieldOffset1`.
pub fn named_field_offset(thread: &mut Thread, _: Local, class: &'static Class, name: Local) -> Result<i64> {
    let field = class.field_named(&name.obj(thread).to_mutf8()).filter(|field| !field.is_injected);
    field.map(offset_of).ok_or_else(|| thread.throw(&INTERNAL, name.obj(thread).to_text()))
}

fn element_type(thread: &mut Thread, class: &Class) -> Result<BasicType> {
    match class.kind {
        ClassKind::Array(element) => Ok(element),
        _ => Err(thread.throw(&ILLEGAL_ARGUMENT, format_args!("{class} is not an array class"))),
    }
}

/// `arrayBaseOffset0`.
pub fn array_base_offset(thread: &mut Thread, _: Local, class: &'static Class) -> Result<i32> {
    element_type(thread, class).map(|_| ARRAY_BASE as i32)
}

/// `arrayIndexScale0`.
pub fn array_index_scale(thread: &mut Thread, _: Local, class: &'static Class) -> Result<i32> {
    element_type(thread, class).map(|element| element.size() as i32)
}
