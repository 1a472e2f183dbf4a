//! Which objects pass by value, and what a copy is made of.

use jvm_classfile::BasicType;
use jvm_jdk::wrapper_of;
use jvm_runtime::known::{THROWABLE, THROWABLE_BACKTRACE, THROWABLE_DEPTH, TRACE_ELEMENT};
use jvm_runtime::{Class, Field, KnownClass, Local, Result, Thread, Value};

use crate::java::{BY_VALUE, GET_SUPPRESSED, SETTLE, SUPPRESSED, refuse};
use crate::requests::Link;

/// Whether instances of `class` are copied field by field.
pub fn is_copied(class: &'static Class) -> bool {
    let is_a = |known: &KnownClass| known.if_loaded().is_some_and(|known| class.is_subtype_of(known));
    is_a(&THROWABLE) || is_a(&TRACE_ELEMENT) || (is_a(&BY_VALUE) && class.is_hookable() && !class.is_hidden)
}

/// The field that holds the value, if `class` is a box.
pub fn boxed_field(class: &'static Class) -> Option<&'static Field> {
    let is_box = BasicType::PRIMITIVES.iter().any(|&primitive| wrapper_of(primitive).name().as_bytes() == class.name);
    is_box.then(|| class.field_named(b"value")).flatten()
}

/// The fields that a copy takes along, in order. A throwable's backtrace means nothing on another node.
pub fn copied_fields(class: &'static Class) -> impl Iterator<Item = &'static Field> {
    let stays = |field| field == THROWABLE_BACKTRACE.field() || field == THROWABLE_DEPTH.field();
    class.ancestry().flat_map(|class| class.fields).filter(move |&field| !field.is_static() && !stays(field))
}

/// The values of an instance's [`copied_fields`]. A throwable's list of suppressed exceptions goes as an array.
pub fn field_values(thread: &mut Thread, object: Local) -> Result<Vec<Value>> {
    if THROWABLE.has_instance(object.obj(thread)) {
        SETTLE.call(thread, &[object.into()])?;
    }
    let class = object.obj(thread).class();
    let read = |field| match thread.get_field(object, field)? {
        Value::Ref(Some(_)) if field == SUPPRESSED.field() => GET_SUPPRESSED.call(thread, &[object.into()]),
        value => Ok(value),
    };
    copied_fields(class).map(read).collect()
}

/// Checks a value from `link` against a descriptor that `user` names. The runtime trusts what it is handed.
pub fn check_type(thread: &mut Thread, link: &Link, value: Value, descriptor: &[u8], user: &Class) -> Result<()> {
    if value.kind() != BasicType::of(descriptor).kind() {
        return Err(refuse(thread, link, "a value of the wrong kind"));
    }
    let Value::Ref(Some(object)) = value else { return Ok(()) };
    let wanted = thread.class_for_descriptor(user.loader, descriptor)?;
    match object.obj(thread) {
        object if object.is_instance_of(wanted) => Ok(()),
        object => Err(thread.throw_class_cast(object.class(), wanted)),
    }
}
