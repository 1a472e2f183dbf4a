//! The native methods of `java.lang.invoke`.

use std::sync::atomic::{Ordering, fence};

use jvm_classfile::{BasicType, reference_kind};
use jvm_runtime::exceptions::{ILLEGAL_ARGUMENT, INTERNAL, UNSUPPORTED_OPERATION};
use jvm_runtime::{Class, Field, KnownClass, KnownField, Local, Result, Thread, Value, known};

use super::member_name::{
    describe_field, describe_method, expand, kind_of, request_of, resolve_into, target_field, target_method,
};
use crate::bridge::Builtins;
use crate::memory::static_offset;
use crate::reflect::boxing::box_value;
use crate::reflect::{field_of, method_of};

static CALL_SITE: KnownClass = KnownClass::new("java/lang/invoke/CallSite");
static CALL_SITE_TARGET: KnownField = KnownField::new(&CALL_SITE, "target");
static REFLECTED_FIELD: KnownClass = KnownClass::new("java/lang/reflect/Field");

/// `Lookup.UNCONDITIONAL`, the only mode of the public lookup.
const PUBLIC_LOOKUP: i32 = 0x20;

/// The builtins of this folder.
pub const BUILTINS: Builtins = builtins! {
    "java/lang/invoke/MethodHandleNatives" {
        "registerNatives" => Thread::prepare_linkers,
        "init" => init,
        "expand" => expand,
        "resolve" => resolve,
        "objectFieldOffset" => |thread: &mut Thread, member| Ok(i64::from(field(thread, member, false)?.offset)),
        "staticFieldOffset" => |thread: &mut Thread, member| field(thread, member, true).map(static_offset),
        "staticFieldBase" => |thread: &mut Thread, member| field(thread, member, true).map(Field::class),
        "getMemberVMInfo" => member_info,
        "setCallSiteTargetNormal" => set_target,
        "setCallSiteTargetVolatile" => set_target,
        // No code is registered with a call site's context, and the VM names no constants for assertions to check.
        "clearCallSiteContext" => |_: &mut Thread, _context: Option<Local>| Ok(()),
        "getNamedCon" => |_: &mut Thread, _which: i32, _name: Local| Ok(0),
    }
    "java/lang/invoke/MethodHandle" {
        "invoke" => |thread: &mut Thread, _: Local, _: Option<Local>| refuse_reflection(thread, "invoke"),
        "invokeExact" => |thread: &mut Thread, _: Local, _: Option<Local>| refuse_reflection(thread, "invokeExact"),
    }
    "java/lang/invoke/VarHandle" {
        "get" => refuse_access_mode,
        "set" => refuse_access_mode,
        "getVolatile" => refuse_access_mode,
        "setVolatile" => refuse_access_mode,
        "getOpaque" => refuse_access_mode,
        "setOpaque" => refuse_access_mode,
        "getAcquire" => refuse_access_mode,
        "setRelease" => refuse_access_mode,
        "compareAndSet" => refuse_access_mode,
        "compareAndExchange" => refuse_access_mode,
        "compareAndExchangeAcquire" => refuse_access_mode,
        "compareAndExchangeRelease" => refuse_access_mode,
        "weakCompareAndSetPlain" => refuse_access_mode,
        "weakCompareAndSet" => refuse_access_mode,
        "weakCompareAndSetAcquire" => refuse_access_mode,
        "weakCompareAndSetRelease" => refuse_access_mode,
        "getAndSet" => refuse_access_mode,
        "getAndSetAcquire" => refuse_access_mode,
        "getAndSetRelease" => refuse_access_mode,
        "getAndAdd" => refuse_access_mode,
        "getAndAddAcquire" => refuse_access_mode,
        "getAndAddRelease" => refuse_access_mode,
        "getAndBitwiseOr" => refuse_access_mode,
        "getAndBitwiseOrAcquire" => refuse_access_mode,
        "getAndBitwiseOrRelease" => refuse_access_mode,
        "getAndBitwiseAnd" => refuse_access_mode,
        "getAndBitwiseAndAcquire" => refuse_access_mode,
        "getAndBitwiseAndRelease" => refuse_access_mode,
        "getAndBitwiseXor" => refuse_access_mode,
        "getAndBitwiseXorAcquire" => refuse_access_mode,
        "getAndBitwiseXorRelease" => refuse_access_mode,
    }
};

/// Resolves `member` to what a `Method`, `Constructor` or `Field` stands for.
fn init(thread: &mut Thread, member: Local, reflected: Local) -> Result<()> {
    if REFLECTED_FIELD.has_instance(reflected.obj(thread)) {
        describe_field(thread, member.obj(thread), field_of(reflected.obj(thread)), false);
        return Ok(());
    }
    let method = method_of(reflected.obj(thread));
    // The library makes its own stand-in for a signature-polymorphic method, once it sees this fail.
    if !method.is_signature_polymorphic() {
        thread.link(method.class())?;
        describe_method(thread, member.obj(thread), method);
    }
    Ok(())
}

fn resolve(
    thread: &mut Thread,
    member: Local,
    caller: Option<&'static Class>,
    lookup_mode: i32,
    is_speculative: bool,
) -> Result<Option<Local>> {
    if member.obj(thread).get::<i32>(&known::MEMBER_TARGET) != 0 {
        return Ok(Some(member));
    }
    let Some(request) = request_of(member.obj(thread)) else {
        return Err(thread.throw(&ILLEGAL_ARGUMENT, "nothing to resolve"));
    };
    if is_speculative && request.is_hopeless() {
        return Ok(None);
    }
    // The public lookup stands for no class, so it constrains no loader.
    match resolve_into(thread, member, &request, caller.filter(|_| lookup_mode != PUBLIC_LOOKUP)) {
        Err(_) if is_speculative => {
            thread.take_exception();
            Ok(None)
        }
        resolved => resolved.map(|()| Some(member)),
    }
}

fn field(thread: &mut Thread, member: Local, is_static: bool) -> Result<&'static Field> {
    let field = target_field(member.obj(thread)).filter(|field| field.is_static() == is_static);
    field.ok_or_else(|| thread.throw(&INTERNAL, "a resolved field of the other sort is required"))
}

/// For the library's assertions: a member's offset, negative for a direct call, and what holds its target.
fn member_info(thread: &mut Thread, member: Local) -> Result<Local> {
    let object = member.obj(thread);
    let dispatches = matches!(kind_of(object), reference_kind::INVOKE_VIRTUAL | reference_kind::INVOKE_INTERFACE);
    let (offset, holder) = match (target_field(object), target_method(object)) {
        (Some(field), _) => (field.offset.into(), field.class().mirror()),
        (_, Some(method)) if dispatches => (method.header.table_offset.into(), member),
        _ => (-1, member),
    };
    let offset = box_value(thread, BasicType::Long, Value::Long(offset))?;
    thread.new_object_array(known::OBJECT.loaded(), [offset, Some(holder)], |_, item| Ok(item))
}

fn set_target(thread: &mut Thread, site: Local, target: Option<Local>) -> Result<()> {
    thread.put_field(site, CALL_SITE_TARGET.field(), target.into())?;
    fence(Ordering::SeqCst);
    Ok(())
}

/// Only reflection and JNI reach the declaration of a signature-polymorphic method.
fn refuse_reflection(thread: &mut Thread, name: &str) -> Result<()> {
    Err(thread.throw(&UNSUPPORTED_OPERATION, format_args!("MethodHandle.{name} cannot be invoked reflectively")))
}

fn refuse_access_mode(thread: &mut Thread, _handle: Local, _arguments: Option<Local>) -> Result<()> {
    Err(thread.throw(&UNSUPPORTED_OPERATION, "VarHandle access mode methods cannot be invoked reflectively"))
}
