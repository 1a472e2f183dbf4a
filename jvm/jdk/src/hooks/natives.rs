//! The native methods of `shujit.hooks.Vm`: making hooked objects, and the plain meaning for a `Hook`'s own.

use std::rc::Rc;
use std::time::Duration;

use jvm_classfile::descriptor;
use jvm_runtime::exceptions::ILLEGAL_ARGUMENT;
use jvm_runtime::hooks::{Hooking, Hooks, Place, Plain};
use jvm_runtime::{Class, Global, KnownClass, KnownMethod, Local, Result, Thread, Value};

use super::java_hook::{JavaCreationHook, JavaHook, hook_of, reflect, type_of, unbox_as};
use crate::bridge::Builtins;
use crate::reflect::boxing::box_value;
use crate::reflect::{field_of, method_of};

static SUPPLIER: KnownClass = KnownClass::new("java/util/function/Supplier");
static SUPPLIER_GET: KnownMethod = KnownMethod::new(&SUPPLIER, "get", "()Ljava/lang/Object;");

/// A builtin that does this operation of [`Plain`] on a hook's own object.
macro_rules! plain {
    ($operation:ident $(, $more:ident)?) => {
        |thread: &mut Thread, hook, target $(, $more)?| {
            require_own(thread, hook, target)?;
            Plain.$operation(thread, target $(, $more)?)
        }
    };
}

/// The native methods that this folder implements.
pub const BUILTINS: Builtins = builtins! {
    "shujit/hooks/Vm" {
        "reflect" => reflect,
        "hookOf" => |thread: &mut Thread, object: Option<Local>| Ok(object.and_then(|object| hook_of(thread, object))),
        "make" => make,
        "during" => during,
        "get" => get,
        "put" => put,
        "compareAndExchange" => compare_and_exchange,
        "length" => length,
        "call" => call,
        "lock" => plain!(lock),
        "unlock" => unlock,
        "holdsLock" => plain!(holds_lock),
        "await" => wait,
        "signal" => plain!(notify, all),
        "identityHash" => plain!(identity_hash),
        "cloneInstance" => clone_instance,
    }
};

fn make(thread: &mut Thread, hook: Local, class: &'static Class, length: i32, interfaces: Local) -> Result<Local> {
    let interfaces = thread.plain_array(interfaces)?;
    let interfaces: Option<Vec<_>> = interfaces.obj(thread).references().map(|added| Some(added?.as_class())).collect();
    let interfaces = thread.non_null(interfaces)?;
    let made = thread.new_hooked(Hooking { hooks: &JavaHook, class, length, interfaces: &interfaces })?;
    made.obj(thread).state_of::<JavaHook>().expect("made just now").set_reference(Some(hook.obj(thread)));
    Ok(made)
}

fn during(thread: &mut Thread, hook: Local, body: Local) -> Result<Value> {
    let outer = thread.set_creation_hook(Some(Rc::new(JavaCreationHook(Global::new(hook.obj(thread), false)))));
    let result = SUPPLIER_GET.call(thread, &[body.into()]);
    thread.set_creation_hook(outer);
    result
}

fn require(thread: &mut Thread, condition: bool, complaint: &str) -> Result<()> {
    if condition { Ok(()) } else { Err(thread.throw(&ILLEGAL_ARGUMENT, complaint)) }
}

fn require_own(thread: &mut Thread, hook: Local, target: Local) -> Result<()> {
    let is_own = hook_of(thread, target).is_some_and(|own| own.obj(thread) == hook.obj(thread));
    require(thread, is_own, "the object is not this hook's")
}

/// The place that a field names, or without one an index, with its declared type.
fn locate(
    thread: &mut Thread,
    hook: Local,
    target: Local,
    field: Option<Local>,
    index: i32,
) -> Result<(Place, &'static Class)> {
    let place = match field.map(|field| field_of(field.obj(thread))) {
        Some(field) => {
            require_own(thread, hook, target)?;
            let has_field = !field.is_static() && target.obj(thread).is_instance_of(field.class());
            require(thread, has_field, "the object has no such field")?;
            Place::Field(field)
        }
        None => match length(thread, hook, target)? {
            length if (0..length).contains(&index) => Place::Element(index as usize),
            length => return Err(thread.throw_array_index(index, length as usize)),
        },
    };
    type_of(thread, target, place).map(|declared| (place, declared))
}

fn get(thread: &mut Thread, hook: Local, target: Local, field: Option<Local>, index: i32) -> Result<Option<Local>> {
    let (place, declared) = locate(thread, hook, target, field, index)?;
    let value = Plain.get(thread, target, place)?;
    box_value(thread, declared.basic_type(), value)
}

fn put(
    thread: &mut Thread,
    hook: Local,
    target: Local,
    field: Option<Local>,
    index: i32,
    value: Option<Local>,
) -> Result<()> {
    let (place, declared) = locate(thread, hook, target, field, index)?;
    let value = unbox_as(thread, value, declared)?;
    Plain.put(thread, target, place, value)
}

fn compare_and_exchange(
    thread: &mut Thread,
    hook: Local,
    target: Local,
    field: Option<Local>,
    index: i32,
    expected: Option<Local>,
    value: Option<Local>,
) -> Result<Option<Local>> {
    let (place, declared) = locate(thread, hook, target, field, index)?;
    let expected = if declared.is_primitive() { unbox_as(thread, expected, declared)? } else { expected.into() };
    let value = unbox_as(thread, value, declared)?;
    let found = Plain.compare_and_exchange(thread, target, place, expected, value)?;
    box_value(thread, declared.basic_type(), found)
}

fn length(thread: &mut Thread, hook: Local, array: Local) -> Result<i32> {
    require_own(thread, hook, array)?;
    require(thread, array.obj(thread).class().is_array(), "the object is not an array")?;
    Plain.length(thread, array).map(|length| length as i32)
}

fn call(thread: &mut Thread, hook: Local, target: Local, executable: Local, boxed: Local) -> Result<Option<Local>> {
    require_own(thread, hook, target)?;
    let method = method_of(executable.obj(thread));
    let has_method = !method.is_static() && target.obj(thread).is_instance_of(method.class());
    require(thread, has_method, "the object has no such method")?;
    let has_arguments = boxed.obj(thread).declared_length() + 1 == method.argument_types().len();
    require(thread, has_arguments, "wrong number of arguments")?;
    let mut arguments = vec![target.into()];
    for (index, parameter) in (0..).zip(descriptor::parameters(method.descriptor())) {
        let declared = thread.class_for_descriptor(method.class().loader, parameter)?;
        let argument = thread.get_element(boxed, index)?.reference();
        arguments.push(unbox_as(thread, argument, declared)?);
    }
    let result = thread.with_suspended_creation_hook(|thread| Plain.call(thread, method, &arguments))?;
    box_value(thread, method.result, result)
}

fn unlock(thread: &mut Thread, hook: Local, target: Local) -> Result<bool> {
    require_own(thread, hook, target).map(|()| Plain.unlock(thread, target))
}

fn wait(thread: &mut Thread, hook: Local, target: Local, millis: i64) -> Result<()> {
    require_own(thread, hook, target)?;
    require(thread, millis >= 0, "timeout value is negative")?;
    Plain.wait(thread, target, (millis > 0).then(|| Duration::from_millis(millis as u64)))
}

fn clone_instance(thread: &mut Thread, hook: Local, target: Local) -> Result<Local> {
    require_own(thread, hook, target)?;
    require(thread, !target.obj(thread).class().is_array(), "the object is an array")?;
    Plain.clone_instance(thread, target)
}
