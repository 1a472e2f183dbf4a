//! What the VM itself prints. Unlike `println!`, it goes on when nobody reads or the disk is full.

use std::fmt::Display;
use std::io::{Write, stderr, stdout};

/// Prints a line on standard output.
pub fn say(line: impl Display) {
    let _nobody_reads = writeln!(stdout(), "{line}");
}

/// Prints a line on standard error.
pub fn warn(line: impl Display) {
    let _nobody_reads = writeln!(stderr(), "{line}");
}
