//! Runs any program, and measures it from outside.

use std::ffi::OsString;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Seek, Write};
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, bail};

use super::progress;
use super::report::Row;
use crate::process::{self, Usage};
use crate::runner::Runner;

const DEFAULT_RUNS: u32 = 5;
/// Without `--runs`, a runner that has used this much time gets no further run.
const BUDGET_SECONDS: f64 = 10.0;
const BYTES_PER_MEGABYTE: f64 = 1e6;

/// A program, and how to run it.
pub struct Program<'a> {
    pub arguments: &'a [OsString],
    pub stdin: Option<&'a Path>,
    pub runs: Option<u32>,
    pub compare_output: bool,
}

impl Program<'_> {
    /// Gives rows for the median wall time and peak memory.
    pub fn measure(&self, runners: &[Runner]) -> Result<Vec<Row>> {
        let runs = self.runs.unwrap_or(DEFAULT_RUNS);
        let bar = progress::bar(runners.len() * runs as usize);
        let mut usages: Vec<Vec<Usage>> = vec![Vec::new(); runners.len()];
        let mut reference: Option<(&str, File)> = None;
        // The runners take turns, so that a busy moment costs them all alike. The stock `java` goes first, so that
        // a fault of the program is not put down to an engine.
        for run in 1..=runs {
            for (runner, usages) in runners.iter().zip(&mut usages).rev() {
                if self.runs.is_some() || usages.iter().map(|usage| usage.seconds).sum::<f64>() < BUDGET_SECONDS {
                    bar.set_message(format!("{}: run {run}", runner.name));
                    let (usage, output) = self.run_once(runner)?;
                    usages.push(usage);
                    match &reference {
                        Some((name, expected)) if self.compare_output => {
                            check_same([name, &runner.name], [expected, &output])?;
                        }
                        _ => reference = Some((&runner.name, output)),
                    }
                }
                bar.inc(1);
            }
        }
        let row = |name: &str, unit: &str, measure: fn(&Usage) -> f64| Row {
            name: name.into(),
            unit: unit.into(),
            higher_is_better: false,
            values: usages.iter().map(|usages| median(usages.iter().map(measure).collect())).collect(),
        };
        Ok(vec![
            row("Wall time", "s", |usage| usage.seconds),
            row("Peak memory", "MB", |usage| usage.peak_bytes as f64 / BYTES_PER_MEGABYTE),
        ])
    }

    /// The output goes to a file: Linux counts the lab's own memory into the peak of each process that it starts.
    fn run_once(&self, runner: &Runner) -> Result<(Usage, File)> {
        let mut command = runner.command(self.arguments);
        command.stdin(match self.stdin {
            Some(path) => File::open(path).with_context(|| format!("cannot read {}", path.display()))?.into(),
            None => Stdio::null(),
        });
        let mut output = BufWriter::new(tempfile::tempfile()?);
        let mut failure = None;
        let usage = process::measure(command, |line| failure = output.write_all(line).err().or(failure.take()))
            .with_context(|| format!("the program failed on {}", runner.name))?;
        failure.map_or(Ok(()), Err).context("cannot save the program's output")?;
        Ok((usage, output.into_inner()?))
    }
}

/// Fails at the first line in which two runs' outputs differ.
fn check_same(names: [&str; 2], mut outputs: [&File; 2]) -> Result<()> {
    outputs.iter_mut().try_for_each(Seek::rewind)?;
    let mut readers = outputs.map(BufReader::new);
    for number in 1.. {
        let mut lines = [Vec::new(), Vec::new()];
        for (reader, line) in readers.iter_mut().zip(&mut lines) {
            reader.read_until(b'\n', line)?;
        }
        if lines[0] != lines[1] {
            let [first, second] = lines.each_ref().map(|line| String::from_utf8_lossy(line));
            bail!(
                "the outputs differ in line {number}\n  {}: {first:?}\n  {}: {second:?}\n\
                 If the program prints something new in each run, add --ignore-output.",
                names[0],
                names[1]
            );
        }
        if lines[0].is_empty() {
            break;
        }
    }
    Ok(())
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2])
}

#[test]
fn the_median_is_the_middle_or_between_the_middles() {
    assert_eq!(median(vec![9.0, 1.0, 2.0]), 2.0);
    assert_eq!(median(vec![9.0, 1.0, 2.0, 4.0]), 3.0);
}
