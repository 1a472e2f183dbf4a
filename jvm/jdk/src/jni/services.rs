//! The portability layer that the JDK's libraries expect of the VM. None of it enters the VM.

use std::ffi::{c_char, c_int};

use libc::{FILE, pthread_mutex_t};

use super::variadic::VaList;

unsafe extern "C" {
    fn vsnprintf(buffer: *mut c_char, size: usize, format: *const c_char, arguments: *mut VaList) -> c_int;
    fn vfprintf(file: *mut FILE, format: *const c_char, arguments: *mut VaList) -> c_int;
}

/// `vsnprintf`, but text that does not fit gives -1.
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vsnprintf(
    buffer: *mut c_char,
    size: isize,
    format: *const c_char,
    list: *mut VaList,
) -> c_int {
    if size <= 0 {
        return -1;
    }
    // SAFETY: the caller keeps `vsnprintf`'s rules.
    let length = unsafe { vsnprintf(buffer, size as usize, format, list) };
    if length as isize >= size { -1 } else { length }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vfprintf(file: *mut FILE, format: *const c_char, list: *mut VaList) -> c_int {
    // SAFETY: the caller keeps `vfprintf`'s rules.
    unsafe { vfprintf(file, format, list) }
}

#[unsafe(no_mangle)]
#[unsafe(naked)]
unsafe extern "C" fn jio_snprintf() {
    forward_variadic!(3, "rcx", jio_vsnprintf)
}

#[unsafe(no_mangle)]
#[unsafe(naked)]
unsafe extern "C" fn jio_fprintf() {
    forward_variadic!(2, "rdx", jio_vfprintf)
}

/// Paths need no conversion on Linux.
#[unsafe(no_mangle)]
extern "C" fn JVM_NativePath(path: *mut c_char) -> *mut c_char {
    path
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorCreate() -> Box<pthread_mutex_t> {
    Box::new(libc::PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorDestroy(monitor: Option<Box<pthread_mutex_t>>) {
    drop(monitor);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_RawMonitorEnter(monitor: *mut pthread_mutex_t) -> c_int {
    // SAFETY: it came from `JVM_RawMonitorCreate`.
    unsafe { libc::pthread_mutex_lock(monitor) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_RawMonitorExit(monitor: *mut pthread_mutex_t) {
    // SAFETY: it came from `JVM_RawMonitorCreate`, and this thread holds it.
    unsafe { libc::pthread_mutex_unlock(monitor) };
}
