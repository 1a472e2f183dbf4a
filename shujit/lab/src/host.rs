//! Runs a program on a VM inside the lab's own process, so that a tool can look at that VM as it ends.

use std::ffi::{OsString, c_int, c_void};
use std::io;
use std::os::fd::AsFd;
use std::process::{self, ExitCode};
use std::sync::Mutex;

use anyhow::Result;
use rustix::stdio::{dup2_stderr, dup2_stdout};

/// Takes the program's exit status.
type Report = Box<dyn FnOnce(i32) -> Result<()> + Send>;

/// With the process that it is for: the VM forks to record its boot image.
static REPORT: Mutex<Option<(u32, Report)>> = Mutex::new(None);

// SAFETY: these are glibc's signatures. The one only calls a safe function, and the other only ends the process.
unsafe extern "C" {
    safe fn on_exit(function: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    safe fn _exit(status: c_int) -> !;
}

/// Runs a `java` command line, and then `report`. The process ends with the program's status, unless `report` fails.
///
/// This returns only if no VM has started.
pub fn run(
    arguments: impl Iterator<Item = OsString>,
    report: impl FnOnce(i32) -> Result<()> + Send + 'static,
) -> ExitCode {
    // The program may close its standard streams, and the report needs them.
    let (output, errors) = (io::stdout().as_fd().try_clone_to_owned(), io::stderr().as_fd().try_clone_to_owned());
    let reopen_and_report = move |status| {
        dup2_stdout(output?)?;
        dup2_stderr(errors?)?;
        report(status)
    };
    *REPORT.lock().unwrap() = Some((process::id(), Box::new(reopen_and_report)));
    assert_eq!(on_exit(finish, std::ptr::null_mut()), 0, "no room for an exit handler");
    let status = shujit::main_with(arguments);
    REPORT.lock().unwrap().take();
    status
}

extern "C" fn finish(status: c_int, _: *mut c_void) {
    let Some((_, report)) = REPORT.lock().unwrap().take_if(|(owner, _)| *owner == process::id()) else { return };
    if let Err(error) = report(status) {
        eprintln!("error: {error:#}");
        // `exit` is running, and may not be called twice.
        _exit(libc::EXIT_FAILURE)
    }
}
