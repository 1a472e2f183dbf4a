//! `Call*Method*` and `NewObject*`. A method knows its own result type, so one function serves all types.

use jvm_classfile::BasicType;
use jvm_runtime::{Class, Local, Method, Result, Thread, Value};

use super::objects::allocate;
use super::values::{is_floating, value_from_c};
use super::variadic::VaList;
use crate::bridge::{FromC, IntoC, JObject, JniEnv, enter_vm};

/// Most calls have no more arguments than this, and need no allocation.
const FEW_ARGUMENTS: usize = 8;

/// A `va_list` or an array of `jvalue`.
pub trait Arguments {
    /// The bits of the argument at `position`. They are read in order.
    ///
    /// # Safety
    /// There is one, of this type.
    unsafe fn read(&mut self, position: usize, basic_type: BasicType) -> u64;
}

impl Arguments for *const u64 {
    #[inline]
    unsafe fn read(&mut self, position: usize, _: BasicType) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { *self.add(position) }
    }
}

impl Arguments for *mut VaList {
    #[inline]
    unsafe fn read(&mut self, _: usize, basic_type: BasicType) -> u64 {
        // SAFETY: the caller's promise.
        let bits = unsafe { (**self).next(is_floating(basic_type)) };
        // C promotes a variable `float` to a `double`.
        if basic_type == BasicType::Float { (f64::from_bits(bits) as f32).to_bits().into() } else { bits }
    }
}

/// What a call hands back: the value, or for `CallVoidMethod` nothing, not even a handle.
pub trait Outcome: IntoC {
    /// From what the method returned.
    fn of(value: Value) -> Self;
}

impl Outcome for Value {
    fn of(value: Value) -> Self {
        value
    }
}

impl Outcome for () {
    fn of(_: Value) {}
}

/// Calls exactly `method`.
///
/// # Safety
/// `arguments` are those of the method.
unsafe fn call(
    thread: &mut Thread,
    method: &'static Method,
    receiver: Option<Local>,
    mut arguments: impl Arguments,
) -> Result<Value> {
    let types = method.argument_types();
    let (mut few, mut many) = ([Value::NULL; FEW_ARGUMENTS], Vec::new());
    let values = few.get_mut(..types.len()).unwrap_or_else(|| {
        many.resize(types.len(), Value::NULL);
        &mut many
    });
    let first = usize::from(!method.is_static());
    values[..first].fill(receiver.into());
    for (position, (value, &basic_type)) in values.iter_mut().zip(types).skip(first).enumerate() {
        // SAFETY: the caller's promise.
        *value = unsafe { value_from_c(thread, basic_type, arguments.read(position, basic_type)) };
    }
    thread.call(method, values)
}

pub unsafe extern "C" fn call_virtual<R: Outcome, A: Arguments>(
    env: JniEnv,
    receiver: JObject,
    method: &'static Method,
    arguments: A,
) -> R::C {
    // SAFETY: native code keeps JNI's rules.
    unsafe {
        enter_vm(env, |thread| {
            let receiver = thread.non_null(Local::from_c(thread, receiver))?;
            let selected = thread.select(receiver.obj(thread).dispatch_class(), method)?;
            call(thread, selected, Some(receiver), arguments).map(R::of)
        })
    }
}

pub unsafe extern "C" fn call_nonvirtual<R: Outcome, A: Arguments>(
    env: JniEnv,
    receiver: JObject,
    _class: JObject,
    method: &'static Method,
    arguments: A,
) -> R::C {
    // SAFETY: native code keeps JNI's rules.
    unsafe { enter_vm(env, |thread| call(thread, method, Local::from_c(thread, receiver), arguments).map(R::of)) }
}

pub unsafe extern "C" fn call_static<R: Outcome, A: Arguments>(
    env: JniEnv,
    class: JObject,
    method: &'static Method,
    arguments: A,
) -> R::C {
    // SAFETY: native code keeps JNI's rules.
    unsafe { call_nonvirtual::<R, A>(env, JObject::NULL, class, method, arguments) }
}

pub unsafe extern "C" fn new_object<A: Arguments>(
    env: JniEnv,
    class: JObject,
    constructor: &'static Method,
    arguments: A,
) -> JObject {
    // SAFETY: native code keeps JNI's rules.
    unsafe {
        enter_vm(env, |thread| {
            let class = thread.non_null(<&Class>::from_c(thread, class))?;
            let object = allocate(thread, class)?;
            call(thread, constructor, Some(object), arguments).map(|_| object)
        })
    }
}

#[unsafe(naked)]
pub unsafe extern "C" fn call_virtual_variadic<R: Outcome>() {
    forward_variadic!(3, "rcx", call_virtual::<R, *mut VaList>)
}

#[unsafe(naked)]
pub unsafe extern "C" fn call_nonvirtual_variadic<R: Outcome>() {
    forward_variadic!(4, "r8", call_nonvirtual::<R, *mut VaList>)
}

#[unsafe(naked)]
pub unsafe extern "C" fn call_static_variadic<R: Outcome>() {
    forward_variadic!(3, "rcx", call_static::<R, *mut VaList>)
}

#[unsafe(naked)]
pub unsafe extern "C" fn new_object_variadic() {
    forward_variadic!(3, "rcx", new_object::<*mut VaList>)
}
