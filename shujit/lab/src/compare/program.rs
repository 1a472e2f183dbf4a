//! Runs any program, and measures it from outside.

use std::ffi::OsString;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Seek, Write};
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, bail};

use super::costs::Costs;
use super::progress;
use crate::runner::Runner;

const DEFAULT_RUNS: u32 = 5;
/// Without `--runs`, a runner that has used this much time gets no further run.
const BUDGET_SECONDS: f64 = 10.0;

/// A program, and how to run it.
pub struct Program<'a> {
    pub arguments: &'a [OsString],
    pub stdin: Option<&'a Path>,
    pub runs: Option<u32>,
    pub compare_output: bool,
}

impl Program<'_> {
    /// Gives the costs of each runner's runs.
    pub fn measure(&self, runners: &[Runner]) -> Result<Vec<Vec<Costs>>> {
        let runs = self.runs.unwrap_or(DEFAULT_RUNS);
        let bar = progress::bar(runners.len() * runs as usize);
        let mut costs: Vec<Vec<Costs>> = runners.iter().map(|_| Vec::new()).collect();
        let mut reference: Option<(&str, File)> = None;
        // The runners take turns, so that a busy moment costs them all alike. The stock `java` goes first, so that
        // a fault of the program is not put down to an engine.
        for run in 1..=runs {
            for (runner, costs) in runners.iter().zip(&mut costs).rev() {
                if self.runs.is_some() || costs.iter().map(|run| run.usage.seconds).sum::<f64>() < BUDGET_SECONDS {
                    bar.set_message(format!("{}: run {run}", runner.name));
                    let (cost, output) = self.run_once(runner)?;
                    costs.push(cost);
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
        Ok(costs)
    }

    /// The output goes to a file: Linux counts the lab's own memory into the peak of each process that it starts.
    fn run_once(&self, runner: &Runner) -> Result<(Costs, File)> {
        let input = match self.stdin {
            Some(path) => File::open(path).with_context(|| format!("cannot read {}", path.display()))?.into(),
            None => Stdio::null(),
        };
        let mut output = BufWriter::new(tempfile::tempfile()?);
        let mut failure = None;
        let costs = Costs::measure(runner, self.arguments, input, |line| {
            failure = output.write_all(line).err().or(failure.take())
        })
        .with_context(|| format!("the program failed on {}", runner.name))?;
        failure.map_or(Ok(()), Err).context("cannot save the program's output")?;
        Ok((costs, output.into_inner()?))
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
