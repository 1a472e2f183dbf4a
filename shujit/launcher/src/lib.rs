//! The launcher: turns a `java` command line into a VM with its plug-ins.

mod api_jar;
pub mod command_line;
mod compilers;
mod embedding;
pub mod engine;
pub mod help;
mod launch;
mod launcher_helper;
mod main_jar;
pub mod options;
mod stats;
pub mod tools;

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use jvm_home::JdkHome;

use options::{Action, Options, Stream};
use tools::Tool;

/// Runs this process's command line, as `java` would.
pub fn main() -> ExitCode {
    main_with(env::args_os().skip(1))
}

/// Runs `arguments` in this process, as `java` would. Once a VM has started, it ends the process.
pub fn main_with(arguments: impl Iterator<Item = OsString>) -> ExitCode {
    conclude(with_notes(|notes| command_line::parse(arguments, &variable, notes)), JdkHome::find)
}

/// Runs this process's command line as `program` of the drop-in home `home`: `java`, or one of the [`tools`].
pub fn main_in_home(home: &Path, program: &OsStr) -> ExitCode {
    let arguments = env::args_os().skip(1);
    let options = with_notes(|notes| match Tool::named(program) {
        Some(tool) => command_line::parse_tool(tool, home, arguments, &variable, notes),
        None => command_line::parse(arguments, &variable, notes),
    });
    conclude(options, || JdkHome::open(home))
}

fn variable(name: &str) -> Option<OsString> {
    env::var_os(name)
}

/// Runs `parse`, and prints its notes.
fn with_notes(parse: impl FnOnce(&mut Vec<String>) -> Result<Options>) -> Result<Options> {
    let mut notes = Vec::new();
    let options = parse(&mut notes);
    notes.iter().for_each(|note| Stream::Stderr.print(&format!("{note}\n")));
    options
}

fn report(error: &anyhow::Error) {
    Stream::Stderr.print(&format!("Error: {error:#}\n"));
}

fn conclude(options: Result<Options>, jdk: impl FnOnce() -> Result<JdkHome, jvm_home::Error>) -> ExitCode {
    options.and_then(|options| run(options, jdk)).inspect_err(report).unwrap_or(ExitCode::FAILURE)
}

fn run(options: Options, jdk: impl FnOnce() -> Result<JdkHome, jvm_home::Error>) -> Result<ExitCode> {
    match options.action {
        Action::Help(stream) => stream.print(&help::usage()),
        Action::ApiJar => Stream::Stdout.print(&format!("{}\n", api_jar::path()?.display())),
        Action::ExtraHelp(stream) => stream.print(&help::extra_usage()),
        Action::Nothing if options.show_settings.is_none() && options.show_version.is_none() => {
            Stream::Stderr.print(&help::usage());
            return Ok(ExitCode::FAILURE);
        }
        _ => return launch::launch(jdk()?, options),
    }
    Ok(ExitCode::SUCCESS)
}
