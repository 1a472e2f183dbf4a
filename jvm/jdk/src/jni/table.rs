//! `JNINativeInterface_`, in the order of `jni.h`. Later releases only add to its end.

use std::ffi::c_void;

use jvm_runtime::Value;

use super::variadic::VaList;
use super::{arrays, calls, classes, exceptions, fields, java_vm, objects, references, strings};

const LENGTH: usize = 236;
const RESERVED: usize = 4;
const PRIMITIVE_TYPES: usize = 8;
/// The primitive types and `Object`.
const TYPES: usize = PRIMITIVE_TYPES + 1;

type JValues = *const u64;

/// Lays out runs of functions, each run as many times as it says.
macro_rules! table {
    ($($times:expr => [$($function:expr),* $(,)?],)*) => {{
        let (mut entries, mut next) = ([std::ptr::null(); LENGTH], RESERVED);
        $(
            let mut round = 0;
            while round < $times {
                $(
                    entries[next] = $function as *const c_void;
                    next += 1;
                )*
                round += 1;
            }
        )*
        assert!(next == LENGTH);
        entries
    }};
}

const TABLE: &[*const c_void; LENGTH] = &table! {
    1 => [java_vm::get_version, classes::define_class, classes::FindClass],
    1 => [classes::FromReflectedMethod, classes::FromReflectedField, classes::ToReflectedMethod],
    1 => [classes::GetSuperclass, classes::IsAssignableFrom, classes::ToReflectedField],
    1 => [exceptions::Throw, exceptions::ThrowNew, exceptions::ExceptionOccurred, exceptions::ExceptionDescribe],
    1 => [exceptions::ExceptionClear, exceptions::FatalError],
    1 => [references::push_frame, references::pop_frame, references::NewGlobalRef, references::DeleteGlobalRef],
    1 => [references::delete_local, references::IsSameObject, references::NewLocalRef],
    1 => [references::ensure_local_capacity, objects::AllocObject],
    1 => [calls::new_object_variadic, calls::new_object::<*mut VaList>, calls::new_object::<JValues>],
    1 => [objects::GetObjectClass, objects::IsInstanceOf, classes::GetMethodID],
    TYPES => [
        calls::call_virtual_variadic::<Value>,
        calls::call_virtual::<Value, *mut VaList>,
        calls::call_virtual::<Value, JValues>,
    ],
    1 => [
        calls::call_virtual_variadic::<()>,
        calls::call_virtual::<(), *mut VaList>,
        calls::call_virtual::<(), JValues>,
    ],
    TYPES => [
        calls::call_nonvirtual_variadic::<Value>,
        calls::call_nonvirtual::<Value, *mut VaList>,
        calls::call_nonvirtual::<Value, JValues>,
    ],
    1 => [
        calls::call_nonvirtual_variadic::<()>,
        calls::call_nonvirtual::<(), *mut VaList>,
        calls::call_nonvirtual::<(), JValues>,
    ],
    1 => [classes::GetFieldID],
    TYPES => [fields::get_field],
    TYPES => [fields::set_field],
    1 => [classes::GetStaticMethodID],
    TYPES => [
        calls::call_static_variadic::<Value>,
        calls::call_static::<Value, *mut VaList>,
        calls::call_static::<Value, JValues>,
    ],
    1 => [calls::call_static_variadic::<()>, calls::call_static::<(), *mut VaList>, calls::call_static::<(), JValues>],
    1 => [classes::GetStaticFieldID],
    TYPES => [fields::GetStaticField],
    TYPES => [fields::SetStaticField],
    1 => [strings::NewString, strings::GetStringLength, strings::GetStringChars, strings::release],
    1 => [strings::NewStringUTF, strings::GetStringUTFLength, strings::GetStringUTFChars, strings::release],
    1 => [arrays::GetArrayLength, arrays::NewObjectArray, arrays::GetObjectArrayElement, arrays::SetObjectArrayElement],
    1 => [arrays::new_primitive::<'Z'>, arrays::new_primitive::<'B'>, arrays::new_primitive::<'C'>],
    1 => [arrays::new_primitive::<'S'>, arrays::new_primitive::<'I'>, arrays::new_primitive::<'J'>],
    1 => [arrays::new_primitive::<'F'>, arrays::new_primitive::<'D'>],
    PRIMITIVE_TYPES => [arrays::GetArrayElements],
    PRIMITIVE_TYPES => [arrays::ReleaseArrayElements],
    PRIMITIVE_TYPES => [arrays::GetArrayRegion],
    PRIMITIVE_TYPES => [arrays::SetArrayRegion],
    1 => [classes::RegisterNatives, classes::UnregisterNatives, objects::MonitorEnter, objects::MonitorExit],
    1 => [java_vm::get_java_vm, strings::GetStringRegion, strings::GetStringUTFRegion],
    1 => [arrays::GetPrimitiveArrayCritical, arrays::ReleasePrimitiveArrayCritical],
    1 => [strings::GetStringChars, strings::release],
    1 => [references::NewWeakGlobalRef, references::DeleteGlobalRef, exceptions::is_pending],
    1 => [objects::NewDirectByteBuffer, objects::GetDirectBufferAddress, objects::GetDirectBufferCapacity],
    1 => [references::reference_type, classes::GetModule, objects::IsVirtualThread, strings::GetStringUTFLengthAsLong],
};

/// What a `JNIEnv` points to.
pub fn functions() -> *const c_void {
    TABLE.as_ptr().cast()
}
