//! Classes, and the IDs of their members.

use std::ffi::c_char;

use jvm_classfile::mutf8;
use jvm_runtime::exceptions::{ILLEGAL_ARGUMENT, NO_CLASS_DEFINITION, NO_SUCH_FIELD, NO_SUCH_METHOD};
use jvm_runtime::known::{CLASS, CLASS_LOADER};
use jvm_runtime::{Class, Field, KnownClass, KnownMethod, Loader, Local, Method, Result, Thread};

use super::values::Success;
use crate::bridge::{FromC, JObject, JniEnv};
use crate::{loading, natives, reflect};

static NATIVE_LIBRARIES: KnownClass = KnownClass::new("jdk/internal/loader/NativeLibraries");
static LOADING_CLASS: KnownMethod = KnownMethod::new(&NATIVE_LIBRARIES, "getFromClass", "()Ljava/lang/Class;");
static SYSTEM_LOADER: KnownMethod =
    KnownMethod::new(&CLASS_LOADER, "getSystemClassLoader", "()Ljava/lang/ClassLoader;");

/// `JNINativeMethod`.
#[repr(C)]
pub struct NativeMethod {
    name: *const c_char,
    descriptor: *const c_char,
    function: usize,
}

/// The loader of the running native method, or of the class whose library is in `JNI_OnLoad`.
fn context_loader(thread: &mut Thread) -> Result<&'static Loader> {
    let caller = thread.activations().next().map(|activation| activation.method.class());
    match caller {
        Some(class) if Some(class) == NATIVE_LIBRARIES.if_loaded() => {
            let loading = LOADING_CLASS.call(thread, &[])?.reference();
            Ok(loading.map_or(Loader::boot(), |mirror| mirror.obj(thread).as_class().loader))
        }
        Some(class) => Ok(class.loader),
        None => {
            let loader = SYSTEM_LOADER.call(thread, &[])?.reference();
            Ok(Loader::of(loader.map(|loader| loader.obj(thread))))
        }
    }
}

fn method_id(
    thread: &mut Thread,
    class: &'static Class,
    name: &[u8],
    signature: &[u8],
    is_static: bool,
) -> Result<*const Method> {
    thread.initialize(class)?;
    // Unlike resolution, this finds the protected methods of `Object` in an interface.
    let inherited = || class.inherited_method(name, signature).filter(|method| !method.is_constructor());
    let found = class.find_method(name, signature).or_else(inherited);
    match found {
        Some(method) if method.is_static() == is_static => Ok(method),
        _ => {
            let prefix: &[u8] = if is_static { b"static " } else { b"" };
            let member = [prefix, &class.descriptor(), b".", name, signature].concat();
            let shown = if found.is_some() { &member } else { name };
            Err(thread.throw(&NO_SUCH_METHOD, mutf8::to_string(shown)))
        }
    }
}

pub unsafe extern "C" fn define_class(
    env: JniEnv,
    name: *const c_char,
    loader: JObject,
    bytes: *const u8,
    length: i32,
) -> JObject {
    // SAFETY: the two functions have the same rules.
    unsafe { loading::JVM_DefineClassWithSource(env, name, loader, bytes, length, JObject::NULL, std::ptr::null()) }
}

c_functions! {
    fn FindClass(thread, name: Option<&[u8]>) -> &'static Class {
        let name = name.ok_or_else(|| thread.throw(&NO_CLASS_DEFINITION, "No class name given"))?;
        // HotSpot takes a descriptor too, and libraries rely on it.
        let name = name.strip_prefix(b"L").and_then(|rest| rest.strip_suffix(b";")).unwrap_or(name);
        let loader = context_loader(thread)?;
        let class = thread.require_class(loader, name)?;
        thread.initialize(class).map(|()| class)
    }

    fn GetSuperclass(_thread, class: &'static Class) -> Option<&'static Class> {
        Ok(class.visible_superclass())
    }

    fn IsAssignableFrom(_thread, class: &'static Class, supertype: &'static Class) -> bool {
        Ok(class == supertype || class.is_subtype_of(supertype))
    }

    fn GetModule(thread, class: Local) -> Option<Local> {
        if !CLASS.has_instance(class.obj(thread)) {
            return Err(thread.throw(&ILLEGAL_ARGUMENT, "Invalid class"));
        }
        Ok(Local::in_root(class.obj(thread).as_class().module().object))
    }

    fn GetMethodID(thread, class: &'static Class, name: Option<&[u8]>, signature: &[u8]) -> *const Method {
        method_id(thread, class, name.unwrap_or(b"<init>"), signature, false)
    }

    fn GetStaticMethodID(thread, class: &'static Class, name: &[u8], signature: &[u8]) -> *const Method {
        method_id(thread, class, name, signature, true)
    }

    fn GetFieldID(thread, class: &'static Class, name: &[u8], signature: &[u8]) -> *const Field {
        thread.initialize(class)?;
        // A static field does not hide an inherited instance field here.
        let mut fields = class.ancestry().filter_map(|class| class.find_field(name, signature));
        let found = fields.find(|field| !field.is_static());
        found.map(std::ptr::from_ref).ok_or_else(|| {
            let (name, signature) = (mutf8::to_string(name), mutf8::to_string(signature));
            thread.throw(&NO_SUCH_FIELD, format_args!("{class}.{name} {signature}"))
        })
    }

    fn GetStaticFieldID(thread, class: &'static Class, name: &[u8], signature: &[u8]) -> *const Field {
        thread.initialize(class)?;
        let found = class.find_field(name, signature).filter(|field| field.is_static());
        found.map(std::ptr::from_ref).ok_or_else(|| thread.throw(&NO_SUCH_FIELD, mutf8::to_string(name)))
    }

    fn FromReflectedMethod(thread, executable: Local) -> *const Method {
        let method = reflect::method_of(executable.obj(thread));
        thread.initialize(method.class()).map(|()| std::ptr::from_ref(method))
    }

    fn FromReflectedField(thread, field: Local) -> *const Field {
        let field = reflect::field_of(field.obj(thread));
        thread.initialize(field.class()).map(|()| std::ptr::from_ref(field))
    }

    fn ToReflectedMethod(thread, _class: JObject, method: &'static Method, _is_static: bool) -> Local {
        reflect::method_object(thread, method)
    }

    fn ToReflectedField(thread, _class: JObject, field: &'static Field, _is_static: bool) -> Local {
        reflect::field_object(thread, field)
    }

    fn RegisterNatives(thread, class: &'static Class, methods: *const NativeMethod, count: i32) -> Success {
        for position in 0..count.max(0) as usize {
            // SAFETY: native code passes this many entries, with C strings.
            let (name, signature, function) = unsafe {
                let entry = &*methods.add(position);
                (<&[u8]>::from_c(thread, entry.name), <&[u8]>::from_c(thread, entry.descriptor), entry.function)
            };
            let (name, signature) = thread.non_null(name.zip(signature))?;
            let fault = match class.inherited_method(name, signature) {
                Some(method) if method.is_native() => {
                    natives::register(thread, method, function)?;
                    continue;
                }
                Some(_) => "is not declared as native",
                None => "name or signature does not match",
            };
            let method = Method::describe(class, name, signature);
            return Err(thread.throw(&NO_SUCH_METHOD, format_args!("Method '{method}' {fault}")));
        }
        Ok(Success)
    }

    fn UnregisterNatives(thread, class: &'static Class) -> Success {
        let mut methods = class.methods.iter().filter(|method| method.is_native());
        methods.try_for_each(|method| natives::register(thread, method, 0)).map(|()| Success)
    }
}
