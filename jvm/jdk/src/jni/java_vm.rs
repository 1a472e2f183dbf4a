//! The invocation interface: versions, the `JavaVM`, and threads that native code attaches.

use std::ffi::c_void;
use std::ptr;

use jvm_runtime::current_thread;

use super::values::OK;
use crate::bridge::JniEnv;
use crate::release::Release;

const DETACHED: i32 = -2;
const BAD_VERSION: i32 = -3;
const ALREADY_EXISTS: i32 = -5;

/// Each `JNI_VERSION_*`, with the first of our releases that has it.
const VERSIONS: [(i32, Release); 11] = [
    (0x01_0001, Release::Jdk17),
    (0x01_0002, Release::Jdk17),
    (0x01_0004, Release::Jdk17),
    (0x01_0006, Release::Jdk17),
    (0x01_0008, Release::Jdk17),
    (0x09_0000, Release::Jdk17),
    (0x0a_0000, Release::Jdk17),
    (0x13_0000, Release::Jdk21),
    (0x14_0000, Release::Jdk21),
    (0x15_0000, Release::Jdk21),
    (0x18_0000, Release::Jdk25),
];

/// A `JavaVM*`.
type JavaVm = &'static &'static InvokeInterface;

/// `JNIInvokeInterface_`.
#[repr(C)]
pub struct InvokeInterface {
    reserved: [usize; 3],
    pending: [usize; 3],
    get_env: unsafe extern "C" fn(JavaVm, &mut JniEnv, i32) -> i32,
    pending2: usize,
}

static JAVA_VM: &InvokeInterface = &InvokeInterface { reserved: [0; 3], pending: [0; 3], get_env, pending2: 0 };

fn supported_versions() -> impl Iterator<Item = i32> {
    VERSIONS.into_iter().filter(|&(_, since)| since <= Release::current()).map(|(version, _)| version)
}

fn current_env() -> Option<JniEnv> {
    // SAFETY: threads are never freed.
    current_thread().map(|thread| unsafe { &raw const (*thread.as_ptr()).jni })
}

pub extern "C" fn get_version(_: JniEnv) -> i32 {
    supported_versions().max().expect("every release has a version")
}

pub extern "C" fn get_java_vm(_: JniEnv, vm: &mut *const &InvokeInterface) -> i32 {
    *vm = &JAVA_VM;
    OK
}

extern "C" fn get_env(_: JavaVm, env: &mut JniEnv, version: i32) -> i32 {
    *env = ptr::null();
    match current_env() {
        None => DETACHED,
        Some(_) if !JVM_IsSupportedJNIVersion(version) => BAD_VERSION,
        Some(current) => {
            *env = current;
            OK
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsSupportedJNIVersion(version: i32) -> bool {
    supported_versions().any(|supported| supported == version)
}

#[unsafe(no_mangle)]
extern "C" fn JNI_GetCreatedJavaVMs(
    first: Option<&mut *const &InvokeInterface>,
    room: i32,
    count: Option<&mut i32>,
) -> i32 {
    first.filter(|_| room > 0).into_iter().for_each(|first| *first = &JAVA_VM);
    count.into_iter().for_each(|count| *count = 1);
    OK
}

/// Only a library that the VM has loaded can call this, and a process has one VM.
#[unsafe(no_mangle)]
extern "C" fn JNI_CreateJavaVM(_vm: *mut c_void, _env: *mut c_void, _arguments: *mut c_void) -> i32 {
    ALREADY_EXISTS
}
