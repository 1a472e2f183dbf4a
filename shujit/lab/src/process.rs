//! Runs a JVM to its end, and measures it.

use std::io::{BufRead, BufReader, Read, Seek};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, bail};
use wait4::Wait4;

/// What one run cost.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub seconds: f64,
    pub peak_bytes: u64,
}

/// Runs `command`, and hands each line of its standard output, line ending included, to `on_line` as it comes.
/// A status other than 0 is an error that holds the program's standard error.
pub fn measure(mut command: Command, mut on_line: impl FnMut(&[u8])) -> Result<Usage> {
    let mut errors = tempfile::tempfile()?;
    command.stdout(Stdio::piped()).stderr(errors.try_clone()?);
    let start = Instant::now();
    let mut child = command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let mut output = BufReader::new(child.stdout.take().expect("standard output is piped"));
    let mut line = Vec::new();
    let mut last_line = Vec::new();
    while output.read_until(b'\n', &mut line)? > 0 {
        on_line(&line);
        std::mem::swap(&mut line, &mut last_line);
        line.clear();
    }
    let ending = child.wait4()?;
    let seconds = start.elapsed().as_secs_f64();
    if !ending.status.success() {
        let mut message = Vec::new();
        errors.rewind()?;
        errors.read_to_end(&mut message)?;
        let message = if message.is_empty() { last_line } else { message };
        bail!("{}\n{}", ending.status, String::from_utf8_lossy(&message).trim_end());
    }
    Ok(Usage { seconds, peak_bytes: ending.rusage.maxrss })
}
