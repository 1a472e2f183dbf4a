//! The plain questions that a `Class` answers.

use jvm_classfile::BasicType;
use jvm_runtime::exceptions::CLASS_NOT_FOUND;
use jvm_runtime::known::{CLASS, OBJECT};
use jvm_runtime::{Class, KnownField, Local, Result, Thread};

use super::members::{ANNOTATIONS, Declaration, TYPE_ANNOTATIONS};
use super::mirror::class_array;

static SIGNERS: KnownField = KnownField::new(&CLASS, "signers");

pub fn is_array(_: &mut Thread, class: &'static Class) -> Result<bool> {
    Ok(class.is_array())
}

pub fn is_hidden(_: &mut Thread, class: &'static Class) -> Result<bool> {
    Ok(class.is_hidden)
}

pub fn is_interface(_: &mut Thread, class: &'static Class) -> Result<bool> {
    Ok(class.is_interface())
}

pub fn is_primitive(_: &mut Thread, class: &'static Class) -> Result<bool> {
    Ok(class.is_primitive())
}

pub fn is_instance(thread: &mut Thread, class: &'static Class, object: Option<Local>) -> Result<bool> {
    Ok(object.is_some_and(|object| object.obj(thread).is_instance_of(class)))
}

pub fn is_assignable_from(_: &mut Thread, class: &'static Class, other: &'static Class) -> Result<bool> {
    Ok(other.is_subtype_of(class))
}

pub fn superclass(_: &mut Thread, class: &'static Class) -> Result<Option<&'static Class>> {
    Ok(class.visible_superclass())
}

pub fn interfaces(thread: &mut Thread, class: &'static Class) -> Result<Local> {
    class_array(thread, class.interfaces)
}

/// The flags that decide who may use the class.
pub fn access_flags(_: &mut Thread, class: &'static Class) -> Result<i32> {
    Ok(class.access.into())
}

/// The flags in the class file, of which an array has none.
pub fn raw_access_flags(_: &mut Thread, class: &'static Class) -> Result<i32> {
    Ok(if class.is_array() { 0 } else { class.access.into() })
}

pub fn file_version(_: &mut Thread, class: &'static Class) -> Result<i32> {
    let (major, minor) = class.version;
    Ok(i32::from(minor) << u16::BITS | i32::from(major))
}

pub fn primitive_named(thread: &mut Thread, name: Local) -> Result<&'static Class> {
    let name = name.obj(thread).to_text();
    let found = BasicType::PRIMITIVES.into_iter().chain([BasicType::Void]).find(|primitive| primitive.name() == name);
    found.map(Class::primitive).ok_or_else(|| thread.throw(&CLASS_NOT_FOUND, name))
}

pub fn generic_signature(thread: &mut Thread, class: &'static Class) -> Result<Option<Local>> {
    Declaration::of_class(class).signature(thread)
}

pub fn annotations(thread: &mut Thread, class: &'static Class) -> Result<Option<Local>> {
    Declaration::of_class(class).bytes(thread, ANNOTATIONS)
}

pub fn type_annotations(thread: &mut Thread, class: &'static Class) -> Result<Option<Local>> {
    Declaration::of_class(class).bytes(thread, TYPE_ANNOTATIONS)
}

pub fn protection_domain(thread: &mut Thread, class: &'static Class) -> Result<Option<Local>> {
    Ok(class.protection_domain(thread).map(|domain| thread.root(domain)))
}

/// A copy, since the caller may change it.
pub fn signers(thread: &mut Thread, class: &'static Class) -> Result<Option<Local>> {
    let Some(signers) = class.mirror().obj(thread).get_ref(&SIGNERS) else { return Ok(None) };
    let component = signers.class().component().unwrap_or(OBJECT.loaded());
    let signers: Vec<Option<Local>> = signers.references().map(|signer| Some(thread.root(signer?))).collect();
    thread.new_object_array(component, signers, |_, signer| Ok(signer)).map(Some)
}

pub fn set_signers(thread: &mut Thread, class: &'static Class, signers: Option<Local>) -> Result<()> {
    if class.is_instance() {
        let signers = signers.map(|signers| thread.plain_array(signers)).transpose()?;
        class.mirror().obj(thread).set_ref(&SIGNERS, signers.map(|signers| signers.obj(thread)));
    }
    Ok(())
}
