//! The `shujit` program.
//!
//! It does without Rust's own `main`, whose search for the stack's guard page is a thirtieth of a short run.

#![no_main]

use std::ffi::c_int;
use std::os::fd::{AsRawFd, IntoRawFd};
use std::process::ExitCode;

use rustix::fs::{Mode, OFlags, open};

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    // A standard stream that is closed must not become one of the VM's own files.
    while let Ok(null) = open("/dev/null", OFlags::RDWR, Mode::empty())
        && null.as_raw_fd() <= libc::STDERR_FILENO
    {
        let _stays_open = null.into_raw_fd();
    }
    // SAFETY: it installs no handler. A VM replaces this, before it can pass to a child.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    c_int::from(shujit::main() != ExitCode::SUCCESS)
}
