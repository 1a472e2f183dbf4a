//! Shared libraries.

use std::arch::asm;
use std::ffi::{CStr, CString, c_char, c_void};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use jvm_runtime::exceptions::UNSATISFIED_LINK;

use crate::bridge::enter_vm_here;

/// The libraries that the VM loaded itself, with their handles.
static BOOT_LIBRARIES: Mutex<Vec<(PathBuf, usize)>> = Mutex::new(Vec::new());

fn open(path: &CStr) -> io::Result<*mut c_void> {
    let mut control = 0u32;
    // SAFETY: whoever names a library trusts its initialisers. After a failure `dlerror` has a message.
    unsafe {
        // A library built with `-ffast-math` turns off the subnormal numbers that Java must have (JLS 4.2.4).
        asm!("stmxcsr [{}]", in(reg) &raw mut control, options(nostack));
        let handle = libc::dlopen(path.as_ptr(), libc::RTLD_LAZY);
        asm!("ldmxcsr [{}]", in(reg) &raw const control, options(nostack));
        if handle.is_null() {
            Err(io::Error::other(CStr::from_ptr(libc::dlerror()).to_string_lossy()))
        } else {
            Ok(handle)
        }
    }
}

fn open_path(path: &Path) -> io::Result<*mut c_void> {
    open(&CString::new(path.as_os_str().as_bytes())?)
}

/// Loads a library of the JDK whose functions boot classes need before Java code can load any.
pub fn load_boot_library(path: &Path) -> io::Result<()> {
    let handle = open_path(path)?;
    BOOT_LIBRARIES.lock().unwrap().push((path.to_owned(), handle as usize));
    Ok(())
}

/// The address of the function `name` in a library of [`load_boot_library`].
pub fn find_in_boot_libraries(name: &CStr) -> Option<usize> {
    // SAFETY: these libraries stay open.
    let find = |&(_, handle): &(PathBuf, usize)| unsafe { libc::dlsym(handle as _, name.as_ptr()) } as usize;
    BOOT_LIBRARIES.lock().unwrap().iter().map(find).find(|&function| function != 0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_LoadLibrary(path: *const c_char, throws: u8) -> *mut c_void {
    // SAFETY: libjava passes a C string.
    let path = unsafe { CStr::from_ptr(path) };
    open(path).unwrap_or_else(|error| {
        if throws != 0 {
            let message = format!("{}: {error}", path.to_string_lossy());
            // SAFETY: a native method is calling.
            unsafe { enter_vm_here::<()>(|thread| Err(thread.throw(&UNSATISFIED_LINK, message))) };
        }
        std::ptr::null_mut()
    })
}

#[unsafe(no_mangle)]
extern "C" fn JVM_LoadZipLibrary() -> *mut c_void {
    let path = BOOT_LIBRARIES.lock().unwrap()[0].0.with_file_name("libzip.so");
    open_path(&path).unwrap_or_default()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_UnloadLibrary(handle: *mut c_void) {
    // SAFETY: libjava passes what `JVM_LoadLibrary` gave it, once.
    unsafe { libc::dlclose(handle) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_FindLibraryEntry(handle: *mut c_void, name: *const c_char) -> *mut c_void {
    // SAFETY: libjava passes an open library and a C string.
    unsafe { libc::dlsym(handle, name) }
}
