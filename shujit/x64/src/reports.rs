//! Tells the outside what comes into the code cache and what leaves it: the log, and the map for `perf`.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::OnceLock;
use std::time::Instant;

use jvm_runtime::Method;

/// When the log began.
static LOG: OnceLock<Instant> = OnceLock::new();
static PERF_MAP: OnceLock<File> = OnceLock::new();

/// From now on, each change to the code cache gets a line on standard error.
pub fn start_log() {
    LOG.get_or_init(Instant::now);
}

/// From now on, new code is named in the file through which `perf` names generated code.
pub fn start_perf_map() -> io::Result<()> {
    // `perf` looks nowhere else. Others can write there, so a file that exists is left alone.
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let file = File::create_new(&path).map_err(|error| io::Error::other(format!("cannot create {path}: {error}")))?;
    PERF_MAP.get_or_init(|| file);
    Ok(())
}

/// Writes a whole line at once, whatever a class file has put in a name.
fn write_line(mut out: impl Write, line: impl Display) {
    let _only_the_report_is_lost = out.write_all((line.to_string().replace('\n', " ") + "\n").as_bytes());
}

/// Says what has happened to the `code` that `tier` made for `method`.
pub(crate) fn log(event: &str, tier: &str, method: &Method, code: Range<usize>) {
    if let Some(start) = LOG.get() {
        let (seconds, bytes, address) = (start.elapsed().as_secs_f64(), code.len(), code.start);
        write_line(
            io::stderr(),
            format_args!("[{seconds:.3}s][{tier}] {event} {method}: {bytes} bytes at {address:#x}"),
        );
    }
}

/// Says that `code` is new, to `perf` too.
pub(crate) fn announce(event: &str, tier: &str, method: &Method, code: Range<usize>) {
    if let Some(map) = PERF_MAP.get() {
        write_line(map, format_args!("{:x} {:x} {method} [{tier}]", code.start, code.len()));
    }
    log(event, tier, method, code);
}
