//! What a run costs, as the system and the VM's `-Xstats` tell it.

use std::ffi::OsString;
use std::fs;
use std::process::Stdio;
use std::time::Instant;

use anyhow::Result;
use serde_json::Value;

use super::pace::Pace;
use super::report::Row;
use crate::process::{self, Usage};
use crate::runner::Runner;

const BYTES_PER_MEGABYTE: f64 = 1e6;
const MILLISECONDS_PER_SECOND: f64 = 1e3;
/// Their sections in the statistics.
const COMPILERS: [&str; 2] = ["stitch", "optimize"];

/// The costs of one run.
pub struct Costs {
    pub usage: Usage,
    pace: Pace,
    /// `None` from the stock `java`.
    statistics: Option<Value>,
}

impl Costs {
    /// Runs `arguments` on `runner`, as [`process::measure`] does.
    pub fn measure(
        runner: &Runner,
        arguments: &[OsString],
        input: Stdio,
        mut on_line: impl FnMut(&[u8]),
    ) -> Result<Self> {
        let file = tempfile::NamedTempFile::new()?;
        let mut command = runner.command(&[runner.statistics_flag(file.path()).as_slice(), arguments].concat());
        command.stdin(input);
        let (start, mut pace) = (Instant::now(), Pace::default());
        let usage = process::measure(command, |line| {
            pace.note_line(start.elapsed().as_secs_f64());
            on_line(line);
        })?;
        Ok(Self { usage, pace, statistics: serde_json::from_slice(&fs::read(file)?).ok() })
    }

    fn compile_milliseconds(&self) -> Option<f64> {
        let statistics = self.statistics.as_ref()?;
        let seconds = COMPILERS.iter().filter_map(|compiler| statistics[compiler]["seconds"].as_f64());
        Some(seconds.fold(0.0, |sum, seconds| sum + seconds * MILLISECONDS_PER_SECOND))
    }
}

fn row(name: &str, unit: &str, runs: &[Vec<Costs>], measure: fn(&Costs) -> Option<f64>) -> Row {
    Row::cost(name, unit, runs.iter().map(|runs| runs.iter().filter_map(measure).collect()).collect())
}

/// The row for time, from each runner's runs. Its warm-up is that of the last.
pub fn wall_time(runs: &[Vec<Costs>]) -> Row {
    let warm_up = runs.iter().map(|runs| runs.last().map_or(Vec::new(), |costs| costs.pace.curve())).collect();
    Row { warm_up, ..row("Wall time", "s", runs, |costs| Some(costs.usage.seconds)) }
}

/// The rows for memory and for compiling.
pub fn overheads(runs: &[Vec<Costs>]) -> [Row; 2] {
    [
        row("Peak memory", "MB", runs, |costs| Some(costs.usage.peak_bytes as f64 / BYTES_PER_MEGABYTE)),
        row("Compile time", "ms", runs, Costs::compile_milliseconds),
    ]
}

/// The row for what `-Xcount` has counted.
pub fn dispatched(runs: &[Vec<Costs>]) -> Row {
    row("Dispatched", "instructions", runs, |costs| costs.statistics.as_ref()?["interpreter"]["dispatched"].as_f64())
}
