//! Tells the outside what comes into the code cache and what leaves it: the log, and the map for `perf`.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use jvm_runtime::Method;

/// When the log began.
static LOG: OnceLock<Instant> = OnceLock::new();
static PERF_MAP: OnceLock<File> = OnceLock::new();
static HAS_PROFILER: AtomicBool = AtomicBool::new(false);

/// From now on, new code remembers which of its instructions are those of inlined methods.
pub fn expect_profiler() {
    HAS_PROFILER.store(true, Relaxed);
}

/// Whether [`expect_profiler`] has been called.
pub fn has_profiler() -> bool {
    HAS_PROFILER.load(Relaxed)
}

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
    expect_profiler();
    Ok(())
}

/// Writes a whole line at once, whatever a class file has put in a name.
fn write_line(mut out: impl Write, line: impl Display) {
    let _only_the_report_is_lost = out.write_all((line.to_string().replace('\n', " ") + "\n").as_bytes());
}

/// Adds a line about `tier` to the log, if there is one.
pub fn log(tier: &str, text: impl Display) {
    if let Some(start) = LOG.get() {
        write_line(io::stderr(), format_args!("[{:.3}s][{tier}] {text}", start.elapsed().as_secs_f64()));
    }
}

/// Names the `code` that `tier` has made for `method`. Where `inlined_at` finds another method, that comes first.
pub(crate) fn name_for_perf(
    tier: &str,
    method: &Method,
    code: Range<usize>,
    inlined_at: impl Fn(usize) -> Option<&'static Method>,
) {
    let (Some(map), mut start) = (PERF_MAP.get(), code.start) else { return };
    while start < code.end {
        let inlined = inlined_at(start);
        let end = (start..code.end).find(|&address| inlined_at(address) != inlined).unwrap_or(code.end);
        let guest = inlined.map_or(String::new(), |inlined| format!("{inlined} inlined in "));
        write_line(map, format_args!("{start:x} {:x} {guest}{method} [{tier}]", end - start));
        start = end;
    }
}
