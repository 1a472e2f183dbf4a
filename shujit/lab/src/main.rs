//! The `shujit-lab` program.
//!
//! Started under the name `shujit`, it is the VM. That is how it runs the engines, so one `cargo run` builds all
//! that it needs, and it never measures a stale or missing `shujit`. As a program of a drop-in home, it is that.

mod cache;
#[forbid(unsafe_code)]
mod compare;
mod files;
mod home;
mod host;
#[forbid(unsafe_code)]
mod listing;
mod man;
mod process;
mod profile;
mod remote;
mod runner;

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use jvm_home::drop_in;

/// Study how shujit runs Java programs.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Run a program on each engine and on the stock java, check that they agree, and compare their speed
    Compare(compare::Arguments),
    /// Run a program, and show what each compiler made of a method, beside its source and bytecode
    Listing(listing::Arguments),
    /// Run a program, and draw a flame graph of its processor time, coloured by tier
    Profile(profile::Arguments),
    /// List or clear the boot images and other cached files
    Cache(cache::Arguments),
    /// Measure remote objects on loopback, beside RMI on the stock java
    Remote(remote::Arguments),
    /// Make a folder to set JAVA_HOME to, whose java, javac, jar and libjvm.so are shujit
    Home(home::Arguments),
    /// Write the manual pages of shujit and shujit-lab into a folder
    Man { folder: PathBuf },
    /// Save the benchmarks as a jar, to run by hand
    Jar { file: PathBuf },
}

fn main() -> ExitCode {
    if env::args_os().next().is_some_and(|name| name == runner::VM_NAME) {
        return shujit::main();
    }
    if let Ok(file) = env::current_exe()
        && let Some((home, program)) = drop_in::home_of(&file).zip(file.file_name())
    {
        return shujit::main_in_home(home, program);
    }
    run(Command::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Listing(arguments) => return Ok(listing::run(arguments)),
        Command::Profile(arguments) => return profile::run(arguments),
        Command::Compare(arguments) => compare::run(&arguments)?,
        Command::Remote(arguments) => remote::run(&arguments)?,
        Command::Cache(arguments) => cache::run(&arguments)?,
        Command::Home(arguments) => home::run(&arguments)?,
        Command::Man { folder } => man::write(Command::command(), &folder)?,
        Command::Jar { file } => files::write(&file, benchmarks::JAR)?,
    }
    Ok(ExitCode::SUCCESS)
}
