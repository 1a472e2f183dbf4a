//! `Get*Field` and `Set*Field`. A field knows its own type, so one function serves all types.

use jvm_classfile::BasicType;
use jvm_runtime::{Field, Local, Thread, Value, load_bits};

use super::values::{bits_from_c, value_from_c};
use crate::bridge::{AnyValue, JObject, JniEnv};

fn value_for(thread: &Thread, field: &Field, value: AnyValue) -> Value {
    // SAFETY: native code passes a value of the field's type.
    unsafe { value_from_c(thread, field.basic_type, value.bits(field.basic_type)) }
}

/// Runs `access` on the address of a primitive field of a plain object, which needs no handle and cannot throw.
///
/// # Safety
/// `env` is the current thread's, and `object` is valid or null.
#[inline(always)]
unsafe fn quickly<R>(
    env: JniEnv,
    object: JObject,
    field: &Field,
    access: impl FnOnce(&Thread, usize) -> R,
) -> Option<R> {
    // SAFETY: the caller's promise.
    let (thread, slot) =
        unsafe { (Thread::from_jni(env), object.slot().filter(|_| field.basic_type != BasicType::Object)?) };
    thread.leave_native();
    let object = thread.load(slot).filter(|object| !object.is_hooked() && object.is_instance_of(field.class()));
    let result = object.map(|object| access(thread, object.raw().address() + field.offset as usize));
    thread.enter_native();
    result
}

pub unsafe extern "C" fn get_field(env: JniEnv, object: JObject, field: &'static Field) -> AnyValue {
    // SAFETY: native code keeps JNI's rules.
    unsafe {
        let bits = quickly(env, object, field, |_, address| load_bits(address, field.basic_type));
        bits.map_or_else(|| GetField(env, object, field), AnyValue::of)
    }
}

pub unsafe extern "C" fn set_field(env: JniEnv, object: JObject, field: &'static Field, value: AnyValue) {
    // SAFETY: native code keeps JNI's rules.
    unsafe {
        let bits = value.bits(field.basic_type);
        let store = |thread: &Thread, address| field.store(address, bits_from_c(thread, field.basic_type, bits));
        quickly(env, object, field, store).unwrap_or_else(|| SetField(env, object, field, value))
    }
}

c_functions! {
    #[inline(never)]
    fn GetField(thread, object: Local, field: &'static Field) -> Value {
        thread.get_field(object, field)
    }

    #[inline(never)]
    fn SetField(thread, object: Local, field: &'static Field, value: AnyValue) {
        thread.put_field(object, field, value_for(thread, field, value))
    }

    fn GetStaticField(thread, _class: JObject, field: &'static Field) -> Value {
        Ok(thread.get_static(field))
    }

    fn SetStaticField(thread, _class: JObject, field: &'static Field, value: AnyValue) {
        thread.put_static(field, value_for(thread, field, value));
        Ok(())
    }
}
