//! The invocation interface: versions, the `JavaVM`, and threads that native code attaches.

use std::ffi::c_char;
use std::ptr;

use jvm_runtime::{Local, Thread, current_thread};

pub use super::values::{ERROR, OK};
use crate::boot::ending;
pub use crate::boot::life::Life;
use crate::bridge::{FromC, JObject, JniEnv};
use crate::lang;
use crate::release::Release;

const DETACHED: i32 = -2;
/// `JNI_EVERSION`.
pub const BAD_VERSION: i32 = -3;
/// `JNI_EEXIST`.
pub const ALREADY_EXISTS: i32 = -5;
/// `JNI_VERSION_1_1`, whose arguments have other forms.
pub const VERSION_1_1: i32 = 0x01_0001;

/// Each `JNI_VERSION_*`, with the first of our releases that has it.
const VERSIONS: [(i32, Release); 11] = [
    (VERSION_1_1, Release::Jdk17),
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
pub type JavaVm = &'static &'static InvokeInterface;

/// `JNIInvokeInterface_`.
#[repr(C)]
pub struct InvokeInterface {
    reserved: [usize; 3],
    destroy: extern "C" fn(JavaVm) -> i32,
    attach: Attach,
    detach: extern "C" fn(JavaVm) -> i32,
    get_env: extern "C" fn(JavaVm, &mut JniEnv, i32) -> i32,
    attach_as_daemon: Attach,
}

type Attach = unsafe extern "C" fn(JavaVm, &mut JniEnv, Option<&AttachArguments>) -> i32;

/// `JavaVMAttachArgs`.
#[repr(C)]
struct AttachArguments {
    version: i32,
    name: *const c_char,
    group: JObject,
}

static JAVA_VM: &InvokeInterface = &InvokeInterface {
    reserved: [0; 3],
    destroy,
    attach: attach::<false>,
    detach,
    get_env,
    attach_as_daemon: attach::<true>,
};

/// The process's `JavaVM*`.
pub fn pointer() -> JavaVm {
    &JAVA_VM
}

fn versions_of(release: Release) -> impl Iterator<Item = i32> {
    VERSIONS.into_iter().filter(move |&(_, since)| since <= release).map(|(version, _)| version)
}

/// Whether the JDK of that feature release has this version of JNI.
pub fn has_version(feature: u32, version: i32) -> bool {
    versions_of(Release::of(feature)).any(|supported| supported == version)
}

fn current_env() -> Option<JniEnv> {
    // SAFETY: threads are never freed.
    current_thread().map(|thread| unsafe { thread.as_ref().jni_env() }).filter(|_| Life::current() != Life::Ended)
}

pub(super) extern "C" fn get_version(_: JniEnv) -> i32 {
    versions_of(Release::current()).max().expect("every release has a version")
}

pub(super) extern "C" fn get_java_vm(_: JniEnv, vm: &mut *const &InvokeInterface) -> i32 {
    *vm = &JAVA_VM;
    OK
}

/// The thread of `env` back in the VM, unless Java has called the native code that it is in.
fn outermost(env: JniEnv) -> Option<&'static mut Thread> {
    // SAFETY: it is this thread's, which is in native code.
    let thread = unsafe { Thread::from_jni(env) };
    thread.leave_native();
    if thread.activations().next().is_some() {
        thread.enter_native();
        return None;
    }
    Some(thread)
}

/// A VM that our launcher has started is the launcher's to end.
extern "C" fn destroy(_: JavaVm) -> i32 {
    if Life::current() != Life::Embedded {
        return ERROR;
    }
    let thread = attach_current(false, |_| (None, None)).and_then(outermost);
    if thread.is_some_and(|thread| ending::destroy(thread).is_ok()) { OK } else { ERROR }
}

unsafe extern "C" fn attach<const IS_DAEMON: bool>(
    _: JavaVm,
    env: &mut JniEnv,
    arguments: Option<&AttachArguments>,
) -> i32 {
    let identify = |thread: &Thread| {
        let arguments = arguments.filter(|arguments| JVM_IsSupportedJNIVersion(arguments.version));
        // SAFETY: native code passes a C string and a global handle, or nulls.
        arguments.map_or((None, None), |arguments| unsafe {
            (<&[u8]>::from_c(thread, arguments.name), Local::from_c(thread, arguments.group))
        })
    };
    let Some(attached) = attach_current(IS_DAEMON, identify) else { return ERROR };
    *env = attached;
    OK
}

/// This thread's environment. If it is new to the VM, `identify` gives its name and its group.
fn attach_current<'a>(
    is_daemon: bool,
    identify: impl FnOnce(&Thread) -> (Option<&'a [u8]>, Option<Local>),
) -> Option<JniEnv> {
    let current = current_env();
    if current.is_some() || !Life::current().is_running() {
        return current;
    }
    let thread = Thread::attach();
    let attached = thread.scope(|thread| {
        let (name, group) = identify(thread);
        lang::attach_java_thread(thread, name, group, is_daemon)
    });
    if attached.is_err() {
        thread.detach();
        return None;
    }
    thread.enter_native();
    Some(&raw const thread.jni)
}

extern "C" fn detach(_: JavaVm) -> i32 {
    let Some(env) = current_env() else { return OK };
    let Some(thread) = outermost(env) else { return ERROR };
    lang::detach_java_thread(thread);
    thread.detach();
    OK
}

/// `AttachCurrentThreadAsDaemon`, for the VM's own use. Returns whether that has worked.
pub fn attach_current_thread_as_daemon() -> bool {
    attach_current(true, |_| (None, None)).is_some()
}

/// `DetachCurrentThread`, for the VM's own use.
pub fn detach_current_thread() {
    detach(&JAVA_VM);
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
    versions_of(Release::current()).any(|supported| supported == version)
}

#[unsafe(no_mangle)]
extern "C" fn JNI_GetCreatedJavaVMs(
    first: Option<&mut *const &InvokeInterface>,
    room: i32,
    count: Option<&mut i32>,
) -> i32 {
    let is_running = Life::current().is_running();
    first.filter(|_| room > 0 && is_running).into_iter().for_each(|first| *first = &JAVA_VM);
    count.into_iter().for_each(|count| *count = is_running.into());
    OK
}
