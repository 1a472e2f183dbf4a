//! The file through which `perf` names generated code.

use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::ops::Range;

use jvm_runtime::console;

/// Set this variable, to anything, to have the map written.
const VARIABLE: &str = "SHUJIT_PERF_MAP";

pub(crate) struct PerfMap(File);

impl PerfMap {
    pub fn if_asked_for() -> Option<Self> {
        std::env::var_os(VARIABLE)?;
        // `perf` looks nowhere else. Others can write there, so a file that exists is left alone.
        let path = format!("/tmp/perf-{}.map", std::process::id());
        File::create_new(&path)
            .inspect_err(|error| console::warn(format_args!("warning: cannot create {path}: {error}")))
            .ok()
            .map(Self)
    }

    pub fn add(&self, code: Range<usize>, name: impl Display) {
        let line = format!("{:x} {:x} {}", code.start, code.len(), name).replace('\n', " ") + "\n";
        let _only_names_are_lost = (&self.0).write_all(line.as_bytes());
    }
}
