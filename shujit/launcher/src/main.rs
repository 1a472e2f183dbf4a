//! The `shujit` program.
//!
//! It does without Rust's own `main`, whose search for the stack's guard page is a thirtieth of a short run.

#![no_main]

use std::ffi::c_int;
use std::fs::File;
use std::os::fd::{AsRawFd, IntoRawFd};
use std::process::ExitCode;

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    // A standard stream that is closed must not become one of the VM's own files.
    while let Ok(null) = File::options().read(true).write(true).open("/dev/null")
        && null.as_raw_fd() <= libc::STDERR_FILENO
    {
        let _stays_open = null.into_raw_fd();
    }
    c_int::from(shujit::main() != ExitCode::SUCCESS)
}
