//! Runs a program on a VM inside the lab's own process, so that a tool can look at that VM as it ends.

use std::ffi::{OsString, c_int, c_void};
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::process::{self, ExitCode};
use std::sync::Mutex;

use anyhow::Result;

/// Takes the program's exit status.
type Report = Box<dyn FnOnce(i32) -> Result<()> + Send>;

/// With the process that it is for: the VM forks to record its boot image.
static REPORT: Mutex<Option<(u32, Report)>> = Mutex::new(None);

unsafe extern "C" {
    fn on_exit(function: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

/// Runs a `java` command line, and then `report`. The process ends with the program's status, unless `report` fails.
///
/// This returns only if no VM has started.
pub fn run(
    arguments: impl Iterator<Item = OsString>,
    report: impl FnOnce(i32) -> Result<()> + Send + 'static,
) -> ExitCode {
    // The program may close its standard streams, and the report needs them.
    let streams =
        [io::stdout().as_fd(), io::stderr().as_fd()].map(|stream| (stream.as_raw_fd(), stream.try_clone_to_owned()));
    let reopen_and_report = move |status| {
        for (number, copy) in streams {
            // SAFETY: it only changes what a standard stream writes to.
            unsafe { libc::dup2(copy?.as_raw_fd(), number) };
        }
        report(status)
    };
    *REPORT.lock().unwrap() = Some((process::id(), Box::new(reopen_and_report)));
    // SAFETY: the function has the signature that glibc asks for, and ignores its argument.
    assert_eq!(unsafe { on_exit(finish, std::ptr::null_mut()) }, 0, "no room for an exit handler");
    let status = shujit::main_with(arguments);
    REPORT.lock().unwrap().take();
    status
}

extern "C" fn finish(status: c_int, _: *mut c_void) {
    let Some((_, report)) = REPORT.lock().unwrap().take_if(|(owner, _)| *owner == process::id()) else { return };
    if let Err(error) = report(status) {
        eprintln!("error: {error:#}");
        // SAFETY: it only ends the process, which `exit` may not do twice.
        unsafe { libc::_exit(libc::EXIT_FAILURE) }
    }
}
