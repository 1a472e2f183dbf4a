//! `shujit-lab profile`: where a program spends its processor time, and in which tier.

mod report;
mod sampler;
mod stack;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use shujit::options::Stream;

use crate::{files, host};
use sampler::Sampler;

/// The command line of `profile`.
#[derive(clap::Args)]
pub struct Arguments {
    /// Where to write the flame graph
    #[arg(long, value_name = "FILE", default_value = "profile.svg")]
    svg: PathBuf,
    /// Also write each stack with its count, as other flame graph tools read them
    #[arg(long, value_name = "FILE")]
    folded: Option<PathBuf>,
    /// The program, written as for java
    #[arg(last = true, required = true, value_name = "JAVA ARGUMENTS")]
    java: Vec<OsString>,
}

/// The statuses of a program that is stopped by hand, as a server has to be.
const STOPPED: [i32; 2] = [128 + libc::SIGINT, 128 + libc::SIGTERM];

/// Runs the program under the sampler, and reports as it ends.
pub fn run(arguments: Arguments) -> Result<ExitCode> {
    arguments.folded.iter().chain([&arguments.svg]).try_for_each(|file| files::check_folder(file))?;
    shujit_x64::reports::expect_profiler();
    let sampler = Sampler::start().context("cannot start the sampler")?;
    Ok(host::run(arguments.java.clone().into_iter(), move |status| {
        let stacks = sampler.stop()?;
        if status == 0 || STOPPED.contains(&status) { write(&stacks, &arguments) } else { Ok(()) }
    }))
}

fn write(stacks: &sampler::Stacks, arguments: &Arguments) -> Result<()> {
    ensure!(!stacks.is_empty(), "the program ended before the first sample");
    if let Some(file) = &arguments.folded {
        files::write(file, report::folded(stacks))?;
    }
    let (svg, mut picture) = (arguments.svg.display(), Vec::new());
    report::flame_graph(stacks, &mut picture)?;
    files::write(&arguments.svg, picture)?;
    Stream::Stderr.print(&format!("{}\nThe flame graph is in {svg}.\n", report::summary(stacks)));
    Ok(())
}
