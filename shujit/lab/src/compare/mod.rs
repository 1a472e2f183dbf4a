//! `shujit-lab compare`: one job on every JVM, and a table of the outcome.

mod costs;
mod machine;
mod pace;
mod page;
mod program;
mod progress;
mod report;
mod suites;
mod table;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use jvm_home::JdkHome;
use shujit::options::Stream;

use crate::files::{self, write};
use crate::runner::Runner;
use report::Report;

/// The command line of `compare`.
#[derive(clap::Args)]
pub struct Arguments {
    /// Which of our benchmarks to run: linpack, caffeine, runtime, virtual, or single ones such as Sieve
    #[arg(
        long,
        value_name = "NAMES",
        value_delimiter = ',',
        default_value = "linpack,caffeine",
        conflicts_with = "java"
    )]
    suite: Vec<String>,
    /// The time that each benchmark gets on each JVM
    #[arg(long, default_value_t = 0.5, conflicts_with = "java")]
    seconds: f64,
    /// Run the program this often on each JVM [default: up to 5 times, while under 10 seconds]
    #[arg(long, requires = "java", value_parser = clap::value_parser!(u32).range(1..))]
    runs: Option<u32>,
    /// The program's standard input [default: none]
    #[arg(long, value_name = "FILE", requires = "java")]
    stdin: Option<PathBuf>,
    /// Do not compare the program's output, as it holds times or the like
    #[arg(long, requires = "java")]
    ignore_output: bool,
    /// Instead of timing the program, count the instructions that stack code and register code dispatch
    #[arg(long, requires = "java", conflicts_with = "only")]
    count: bool,
    /// Only these JVMs: engines by name, java-Xint and java. Ratios are to the first
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    only: Vec<String>,
    /// Measure this shujit executable instead of the built-in VM
    #[arg(long, value_name = "FILE")]
    vm: Option<PathBuf>,
    /// Also write the figures to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Also write a page with charts to this file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// A program to run instead of our benchmarks, written as for java
    #[arg(last = true, value_name = "JAVA ARGUMENTS")]
    java: Vec<OsString>,
}

/// Measures, prints the table, and writes the files that are asked for.
pub fn run(arguments: &Arguments) -> Result<()> {
    arguments.json.iter().chain(&arguments.html).try_for_each(|file| files::check_folder(file))?;
    let jdk = JdkHome::find()?;
    let vm = arguments.vm.as_deref();
    let runners =
        if arguments.count { Runner::counting(vm)? } else { choose(Runner::all(&jdk, vm)?, &arguments.only)? };
    runners.iter().try_for_each(|runner| runner.check_engine(&arguments.java))?;
    let machine = machine::describe().context("cannot describe this machine")?;
    let rows = if arguments.java.is_empty() {
        suites::measure(&jdk, &runners, &arguments.suite, arguments.seconds)?
    } else {
        let program = program::Program {
            arguments: &arguments.java,
            stdin: arguments.stdin.as_deref(),
            runs: arguments.runs.or(arguments.count.then_some(1)),
            compare_output: !arguments.ignore_output,
        };
        let runs = program.measure(&runners)?;
        if arguments.count {
            vec![costs::dispatched(&runs)]
        } else {
            [costs::wall_time(&runs)].into_iter().chain(costs::overheads(&runs)).collect()
        }
    };
    let command_line = arguments.java.join(" ".as_ref()).to_string_lossy().into_owned();
    let report = Report {
        job: if arguments.java.is_empty() { arguments.suite.join(", ") } else { command_line },
        machine,
        jdk: jdk.version().to_owned(),
        runners: runners.into_iter().map(|runner| runner.name).collect(),
        results_compared: !arguments.ignore_output,
        rows,
    };
    Stream::Stdout.print(&table::render(&report));
    if arguments.count
        && let Some(ratio) = report.rows[0].ratio(1)
    {
        let saved = 100.0 * (1.0 - ratio.recip());
        Stream::Stdout.print(&format!("Register code dispatches {saved:.1}% fewer instructions.\n"));
    }
    if let Some(file) = &arguments.json {
        write(file, serde_json::to_string_pretty(&report)? + "\n")?;
    }
    if let Some(file) = &arguments.html {
        write(file, page::render(&report))?;
    }
    Ok(())
}

/// The runners that `names` lists, in its order; all of them if it is empty.
fn choose(mut runners: Vec<Runner>, names: &[String]) -> Result<Vec<Runner>> {
    let known: Vec<_> = runners.iter().map(|runner| runner.name.as_str()).collect();
    for name in names {
        ensure!(known.contains(&name.as_str()), "there is no JVM `{name}`: choose from {}", known.join(", "));
    }
    runners.retain(|runner| names.is_empty() || names.contains(&runner.name));
    runners.sort_by_key(|runner| names.iter().position(|name| *name == runner.name));
    Ok(runners)
}
