//! Strings from the system's bytes: arguments, properties and paths.

use std::ffi::{CString, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;

use jvm_runtime::{Local, Result, Thread, Thrown};

use crate::bridge::{FromC, JObject, JniEnv};
use crate::jni;

type Decoder = unsafe extern "C" fn(JniEnv, *const c_char) -> JObject;

/// A new `String` of `text`, decoded as the library decodes file names.
pub fn platform_string(thread: &mut Thread, text: &OsStr) -> Result<Local> {
    if text.is_ascii() {
        return thread.new_string_of_mutf8(text.as_bytes());
    }
    let text =
        CString::new(text.as_bytes().split(|&byte| byte == 0).next().unwrap_or_default()).expect("it has no NUL");
    let decoder = jni::find_in_boot_libraries(c"JNU_NewStringPlatform").expect("libjava has it");
    let env: JniEnv = thread.jni_env();
    // SAFETY: the function has this type, and returns a local handle, or null with an exception.
    unsafe {
        let decode = std::mem::transmute::<usize, Decoder>(decoder);
        let handle = thread.blocking(|| decode(env, text.as_ptr()));
        Local::from_c(thread, handle).ok_or(Thrown)
    }
}
