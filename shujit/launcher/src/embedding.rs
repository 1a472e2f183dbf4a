//! `JNI_CreateJavaVM`: the VM as a library in another program, which passes options in place of a command line.

use std::ffi::{CStr, CString, OsStr, OsString, c_char, c_int, c_void};
use std::mem::{MaybeUninit, transmute};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::Mutex;
use std::{fs, slice};

use anyhow::{Context, Result};
use jvm_home::{JdkHome, drop_in};
use jvm_jdk::bridge::JniEnv;
use jvm_jdk::java_vm::{self, ALREADY_EXISTS, BAD_VERSION, ERROR, JavaVm, Life, OK, VERSION_1_1};
use jvm_runtime::host::{Hooks, Printer};

use crate::{command_line, launch};

/// What the stock launcher gives the main thread, unless it has `-Xss`: as much as our own threads have.
const MAIN_STACK_BYTES: i32 = 5 << 20;

/// `JavaVMInitArgs`.
#[repr(C)]
struct Arguments {
    version: i32,
    option_count: i32,
    options: *const VmOption,
    ignores_unrecognized: u8,
}

/// `JavaVMOption`.
#[repr(C)]
struct VmOption {
    text: *const c_char,
    hook: *const c_void,
}

/// The start of `JDK1_1InitArgs`, by which the stock launcher still asks for a stack size.
#[repr(C)]
struct OldArguments {
    version: i32,
    properties: *const *const c_char,
    check_source: i32,
    native_stack_size: i32,
    java_stack_size: i32,
}

type Vfprintf = unsafe extern "C" fn(*mut libc::FILE, *const c_char, *mut c_void) -> c_int;

unsafe extern "C" {
    static stdout: *mut libc::FILE;
    static stderr: *mut libc::FILE;
}

fn is_supported(version: i32, jdk: &JdkHome) -> bool {
    version != VERSION_1_1 && java_vm::has_version(jdk.feature(), version)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JNI_GetDefaultJavaVMInitArgs(arguments: *mut c_void) -> i32 {
    // SAFETY: both kinds of arguments start with their version, which tells them apart.
    let version = unsafe { *arguments.cast::<i32>() };
    if version == VERSION_1_1 {
        // SAFETY: as above.
        unsafe { (*arguments.cast::<OldArguments>()).java_stack_size = MAIN_STACK_BYTES };
    }
    if find_jdk().is_ok_and(|jdk| is_supported(version, &jdk)) { OK } else { ERROR }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JNI_CreateJavaVM(
    vm: &mut MaybeUninit<JavaVm>,
    env: &mut MaybeUninit<JniEnv>,
    arguments: &Arguments,
) -> i32 {
    static CREATING: Mutex<()> = Mutex::new(());
    let Ok(_creating) = CREATING.try_lock() else { return ALREADY_EXISTS };
    match Life::current() {
        Life::Unborn => {}
        Life::Launched | Life::Embedded => return ALREADY_EXISTS,
        Life::Ended => return ERROR,
    }
    // SAFETY: the host keeps to the specification.
    match unsafe { create(arguments) } {
        Ok(Some(created)) => {
            vm.write(java_vm::pointer());
            env.write(created);
            OK
        }
        Ok(None) => BAD_VERSION,
        Err(error) => {
            crate::report(&error);
            ERROR
        }
    }
}

/// Gives `None` if the JDK lacks the version of JNI that is asked for.
///
/// # Safety
/// `arguments` are as the JNI specification describes them.
unsafe fn create(arguments: &Arguments) -> Result<Option<JniEnv>> {
    let jdk = find_jdk()?;
    if !is_supported(arguments.version, &jdk) {
        return Ok(None);
    }
    // SAFETY: the caller's promise.
    let (flags, hooks) = unsafe { read_options(arguments) };
    let is_lenient = arguments.ignores_unrecognized != 0;
    let options =
        crate::with_notes(|notes| command_line::parse_vm_options(flags, is_lenient, &crate::variable, notes))?;
    hooks.install();
    launch::embed(jdk, options).map(Some)
}

/// # Safety
/// As for [`create`].
unsafe fn read_options(arguments: &Arguments) -> (Vec<OsString>, Hooks) {
    let (mut flags, mut hooks) = (Vec::new(), Hooks::default());
    if arguments.option_count <= 0 {
        return (flags, hooks);
    }
    // SAFETY: each option has a C string, and a hook is null or has the type that goes with its name.
    unsafe {
        for option in slice::from_raw_parts(arguments.options, arguments.option_count as usize) {
            match CStr::from_ptr(option.text).to_bytes() {
                b"exit" => hooks.exit = transmute::<*const c_void, Option<extern "C" fn(i32)>>(option.hook),
                b"abort" => hooks.abort = transmute::<*const c_void, Option<extern "C" fn()>>(option.hook),
                b"vfprintf" => hooks.print = transmute::<*const c_void, Option<Vfprintf>>(option.hook).map(printer),
                flag => flags.push(OsStr::from_bytes(flag).to_owned()),
            }
        }
    }
    (flags, hooks)
}

fn printer(vfprintf: Vfprintf) -> Printer {
    Box::new(move |line, is_error| {
        let format = CString::new(line.replace('%', "%%").replace('\0', " ")).expect("it has no NUL");
        let mut empty_va_list = [0_usize; 3];
        // SAFETY: the format asks for no argument, and the C library sets its streams before any code runs.
        unsafe { vfprintf(if is_error { stderr } else { stdout }, format.as_ptr(), empty_va_list.as_mut_ptr().cast()) };
    })
}

/// The drop-in home that this library is in, or else the JDK that the environment names.
fn find_jdk() -> Result<JdkHome> {
    let library = own_file().context("cannot find libjvm.so's own file")?;
    Ok(drop_in::home_of(&library).map_or_else(JdkHome::find, JdkHome::open)?)
}

fn own_file() -> std::io::Result<PathBuf> {
    let mut found = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: the address is in a loaded file, so the call succeeds, and that file's name lasts.
    let name = unsafe {
        assert_ne!(libc::dladdr(own_file as *const c_void, found.as_mut_ptr()), 0);
        CStr::from_ptr(found.assume_init().dli_fname)
    };
    fs::canonicalize(OsStr::from_bytes(name.to_bytes()))
}
