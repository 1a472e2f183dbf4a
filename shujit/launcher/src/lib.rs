//! The launcher: turns a `java` command line into a VM with its plug-ins.

mod api_jar;
pub mod command_line;
mod compilers;
pub mod engine;
mod help;
mod launch;
mod launcher_helper;
mod main_jar;
pub mod options;
mod stats;

use std::env;
use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use jvm_home::JdkHome;

use options::{Action, Stream};

/// Runs this process's command line, as `java` would.
pub fn main() -> ExitCode {
    main_with(env::args_os().skip(1))
}

/// Runs `arguments` in this process, as `java` would. Once a VM has started, it ends the process.
pub fn main_with(arguments: impl Iterator<Item = OsString>) -> ExitCode {
    run(arguments).unwrap_or_else(|error| {
        Stream::Stderr.print(&format!("Error: {error:#}\n"));
        ExitCode::FAILURE
    })
}

fn run(arguments: impl Iterator<Item = OsString>) -> Result<ExitCode> {
    let mut notes = Vec::new();
    let options = command_line::parse(arguments, &|name| env::var_os(name), &mut notes);
    for note in notes {
        Stream::Stderr.print(&format!("{note}\n"));
    }
    let options = options?;
    match options.action {
        Action::Help(stream) => stream.print(&help::usage()),
        Action::ApiJar => Stream::Stdout.print(&format!("{}\n", api_jar::path()?.display())),
        Action::ExtraHelp(stream) => stream.print(&help::extra_usage()),
        Action::Nothing if options.show_settings.is_none() && options.show_version.is_none() => {
            Stream::Stderr.print(&help::usage());
            return Ok(ExitCode::FAILURE);
        }
        _ => return launch::launch(JdkHome::find()?, options),
    }
    Ok(ExitCode::SUCCESS)
}
