//! What the VM itself prints. Unlike `println!`, it goes on when nobody reads or the disk is full.

use std::fmt::Display;
use std::io::{Write, stderr, stdout};

use crate::host;

/// Prints a line on standard output.
pub fn say(line: impl Display) {
    print(stdout(), false, line);
}

/// Prints a line on standard error.
pub fn warn(line: impl Display) {
    print(stderr(), true, line);
}

fn print(mut stream: impl Write, is_error: bool, line: impl Display) {
    match host::printer() {
        Some(printer) => printer(&format!("{line}\n"), is_error),
        None => drop(writeln!(stream, "{line}")),
    }
}
