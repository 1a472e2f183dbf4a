//! `MemberName`, the library's name for a method or field. A resolved one holds its target's address.

use jvm_classfile::reference_kind;
use jvm_runtime::exceptions::INTERNAL;
use jvm_runtime::known::{MEMBER_NAME, MEMBER_TARGET};
use jvm_runtime::meta::{Addr, address_of};
use jvm_runtime::{Class, Field, KnownField, Local, Method, Obj, Result, Thread};

use super::request::{Request, Target};
use super::types::descriptor_of;
use crate::reflect::{FIELD_MODIFIERS, METHOD_MODIFIERS, is_trusted_final};

static CLASS: KnownField = KnownField::new(&MEMBER_NAME, "clazz");
static NAME: KnownField = KnownField::new(&MEMBER_NAME, "name");
static TYPE: KnownField = KnownField::new(&MEMBER_NAME, "type");
static FLAGS: KnownField = KnownField::new(&MEMBER_NAME, "flags");

// What `flags` holds above the modifiers.
const IS_METHOD: i32 = 1 << 16;
const IS_CONSTRUCTOR: i32 = 1 << 17;
const IS_FIELD: i32 = 1 << 18;
const CALLER_SENSITIVE: i32 = 1 << 20;
const TRUSTED_FINAL: i32 = 1 << 21;
const KIND_SHIFT: u32 = 24;
const KIND_MASK: i32 = 0xf;

/// Its [`reference_kind`].
pub fn kind_of(member: Obj<'_>) -> u8 {
    (member.get::<i32>(&FLAGS) >> KIND_SHIFT & KIND_MASK) as u8
}

/// The method or constructor that it has been resolved to.
pub fn target_method(member: Obj<'_>) -> Option<&'static Method> {
    // SAFETY: `fill` stores a method under these flags, and a class that keeps it loaded.
    unsafe { Addr::at(target_address(member, IS_METHOD | IS_CONSTRUCTOR)) }
}

/// The field that it has been resolved to.
pub fn target_field(member: Obj<'_>) -> Option<&'static Field> {
    // SAFETY: `fill` stores a field under this flag, and a class that keeps it loaded.
    unsafe { Addr::at(target_address(member, IS_FIELD)) }
}

/// 0 unless it is resolved, and has one of the flags `sorts`.
fn target_address(member: Obj<'_>, sorts: i32) -> u32 {
    if member.get::<i32>(&FLAGS) & sorts == 0 { 0 } else { member.get(&MEMBER_TARGET) }
}

fn fill(thread: &Thread, member: Obj<'_>, class: &Class, flags: i32, kind: u8, target: u32) {
    member.set_ref(&CLASS, class.mirror().obj(thread));
    member.set(&FLAGS, flags | i32::from(kind) << KIND_SHIFT);
    member.set(&MEMBER_TARGET, target as i32);
}

/// Makes a `MemberName` stand for `method`, as a call through its own class would reach it.
pub fn describe_method(thread: &Thread, member: Obj<'_>, method: &'static Method) {
    fill_method(thread, member, method.class(), method, true);
}

fn fill_method(thread: &Thread, member: Obj<'_>, named: &'static Class, method: &'static Method, dispatches: bool) {
    let declarer = method.class();
    let is_bound = method.is_private() || method.is_final() || method.is_constructor() || declarer.is_final();
    let (class, kind) = match (declarer.is_interface(), named.is_interface()) {
        _ if method.is_static() => (declarer, reference_kind::INVOKE_STATIC),
        _ if is_bound || !dispatches => (declarer, reference_kind::INVOKE_SPECIAL),
        (true, true) => (declarer, reference_kind::INVOKE_INTERFACE),
        // The library expects a virtual method's class to be no interface.
        (true, false) => (named, reference_kind::INVOKE_VIRTUAL),
        (false, _) => (declarer, reference_kind::INVOKE_VIRTUAL),
    };
    fill(thread, member, class, method_flags(method), kind, method.address());
}

/// Whether what it does depends on who calls it.
pub fn is_caller_sensitive(method: &Method) -> bool {
    method.has_annotation(b"Ljdk/internal/reflect/CallerSensitive;")
}

/// The flags of a `MemberName` for `method`, without the kind.
pub fn method_flags(method: &Method) -> i32 {
    let sort = if method.is_constructor() { IS_CONSTRUCTOR } else { IS_METHOD };
    i32::from(method.access & METHOD_MODIFIERS) | sort | if is_caller_sensitive(method) { CALLER_SENSITIVE } else { 0 }
}

/// Makes a `MemberName` stand for reading or writing `field`.
pub fn describe_field(thread: &Thread, member: Obj<'_>, field: &'static Field, is_write: bool) {
    let kind = match (field.is_static(), is_write) {
        (false, false) => reference_kind::GET_FIELD,
        (true, false) => reference_kind::GET_STATIC,
        (false, true) => reference_kind::PUT_FIELD,
        (true, true) => reference_kind::PUT_STATIC,
    };
    let trust = if is_trusted_final(field) { TRUSTED_FINAL } else { 0 };
    let flags = i32::from(field.access & FIELD_MODIFIERS) | IS_FIELD | trust;
    fill(thread, member, field.class(), flags, kind, address_of(field));
}

/// Fills in the name and type of a resolved `MemberName`, where they are missing.
pub fn expand(thread: &mut Thread, member: Local) -> Result<()> {
    let (name, descriptor) = match (target_method(member.obj(thread)), target_field(member.obj(thread))) {
        (Some(method), _) => (method.name(), method.descriptor()),
        (_, Some(field)) => (field.name(), field.descriptor()),
        _ => return Err(thread.throw(&INTERNAL, "nothing to expand")),
    };
    for (field, text) in [(&NAME, name), (&TYPE, descriptor)] {
        if member.obj(thread).get_ref(field).is_none() {
            let text = thread.intern_mutf8(text)?;
            member.obj(thread).set_ref(field, text.obj(thread));
        }
    }
    Ok(())
}

/// What an unresolved `MemberName` asks for; `None` if a part is missing.
pub fn request_of(member: Obj<'_>) -> Option<Request> {
    Some(Request {
        named: member.get_ref(&CLASS)?.as_class(),
        name: member.get_ref(&NAME)?.to_mutf8(),
        descriptor: descriptor_of(member.get_ref(&TYPE)?)?,
        kind: kind_of(member),
    })
}

/// Resolves `request` on behalf of `caller`, and makes `member` stand for what it finds.
pub fn resolve_into(
    thread: &mut Thread,
    member: Local,
    request: &Request,
    caller: Option<&'static Class>,
) -> Result<()> {
    match request.resolve(thread, caller)? {
        Target::Field(field) => {
            describe_field(thread, member.obj(thread), field, request.kind >= reference_kind::PUT_FIELD);
        }
        Target::Method(method) => {
            let dispatches = request.kind != reference_kind::INVOKE_SPECIAL;
            fill_method(thread, member.obj(thread), request.named, method, dispatches);
        }
    }
    Ok(())
}
