//! Runs our own benchmarks, which time themselves and report scores.

use std::ffi::OsString;
use std::fs;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use benchmarks::Score;
use jvm_home::JdkHome;

use super::costs::{self, Costs};
use super::progress;
use super::report::{Row, spread};
use crate::process;
use crate::runner::Runner;

/// Runs the named suites or benchmarks once on each runner, and gives a row for each score and overhead.
pub fn measure(jdk: &JdkHome, runners: &[Runner], suites: &[String], seconds: f64) -> Result<Vec<Row>> {
    let jar = tempfile::NamedTempFile::with_suffix(".jar")?;
    fs::write(&jar, benchmarks::JAR)?;
    let mut arguments: Vec<OsString> = vec!["-jar".into(), jar.path().into(), "--tsv".into(), "--batches".into()];
    arguments.extend(["--seconds".to_owned(), seconds.to_string()].iter().chain(suites).map(OsString::from));

    let names = list(jdk, &arguments)?;
    let bar = progress::bar(names.len() * runners.len());
    let (mut columns, mut runs) = (Vec::new(), Vec::new());
    for runner in runners {
        let mut waiting = names.iter().peekable();
        let announce = |next: Option<&&String>| {
            bar.set_message(format!("{}: {}", runner.name, next.map_or("", |name| name.as_str())));
        };
        announce(waiting.peek());
        let mut scores = Vec::new();
        let on_line = |line: &[u8]| {
            let Some(score) = Score::parse(String::from_utf8_lossy(line).trim_end()) else { return };
            if waiting.next_if(|name| **name == score.name).is_some() {
                bar.inc(1);
                announce(waiting.peek());
            }
            scores.push(score);
        };
        let costs = Costs::measure(runner, &arguments, Stdio::null(), on_line);
        runs.push(vec![costs.with_context(|| format!("the benchmarks failed on {}", runner.name))?]);
        if let Some(missing) = waiting.next() {
            anyhow::bail!("{} reported no score for {missing}", runner.name);
        }
        columns.push(scores);
    }
    Ok(tabulate(runners, &columns)?.into_iter().chain(costs::overheads(&runs)).collect())
}

/// The names of the benchmarks that `arguments` would run.
fn list(jdk: &JdkHome, arguments: &[OsString]) -> Result<Vec<String>> {
    let mut java = jdk.tool("java");
    java.args(arguments).arg("--list");
    let mut names = Vec::new();
    process::measure(java, |line| names.push(String::from_utf8_lossy(line).trim_end().to_owned()))
        .context("cannot list the benchmarks")?;
    Ok(names)
}

fn tabulate(runners: &[Runner], columns: &[Vec<Score>]) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (index, first) in columns[0].iter().enumerate() {
        let (mut values, mut spreads, mut warm_up) = (Vec::new(), Vec::new(), Vec::new());
        for (runner, column) in runners.iter().zip(columns) {
            let score = column.get(index).with_context(|| format!("{} gave no {} score", runner.name, first.name))?;
            ensure!(
                score.result == first.result,
                "the results of {} differ\n  {}: {}\n  {}: {}",
                first.name,
                runners[0].name,
                first.result,
                runner.name,
                score.result
            );
            let warm_speeds: Vec<f64> =
                score.batches[score.batches.len() / 2..].iter().map(|&[_, speed]| speed).collect();
            values.push(Some(score.value));
            spreads.push(spread(&warm_speeds));
            warm_up.push(score.batches.clone());
        }
        rows.push(Row {
            name: first.name.clone(),
            unit: first.unit.clone(),
            higher_is_better: true,
            values,
            spreads,
            warm_up,
        });
    }
    Ok(rows)
}
