//! `shujit-lab listing`: a method's source, bytecode, stack-cache states and machine code, side by side.

mod bytecode;
mod layout;
mod machine;
mod pattern;
mod recorder;
mod source;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use jvm_runtime::{Body, ClassState, Method};
use shujit::options::Stream;
use shujit_stitch::{Stitcher, journal};
use shujit_x64::CodeCache;

use crate::host;
use layout::Listing;
use machine::Symbols;
use pattern::Pattern;
use recorder::Recorder;

/// The command line of `listing`.
#[derive(clap::Args)]
pub struct Arguments {
    /// Such as Fib.fib, java.lang.String.hashCode or "String.indexOf(int, int)"
    method: String,
    /// Where to look for source files, separated by `:`
    #[arg(long, value_name = "FOLDERS", value_delimiter = ':', default_value = ".:src:src/main/java")]
    sources: Vec<PathBuf>,
    /// The program, written as for java
    #[arg(last = true, required = true, value_name = "JAVA ARGUMENTS")]
    java: Vec<OsString>,
}

/// Runs the program, and lists the code as the program has left it.
pub fn run(arguments: Arguments) -> ExitCode {
    let recorder: &Recorder = Box::leak(Box::new(Recorder::new(Pattern::new(&arguments.method))));
    journal::listen(recorder);
    let command_line = [OsString::from("-Xengine:stitch")].into_iter().chain(arguments.java.clone());
    host::run(command_line, move |status| if status == 0 { print(recorder, &arguments) } else { Ok(()) })
}

fn print(recorder: &Recorder, arguments: &Arguments) -> Result<()> {
    let stitcher = Stitcher::get().context("there is no code to list: this engine generates none")?;
    let classes = recorder.classes();
    let linked = classes.iter().filter(|class| class.state() >= ClassState::Linked);
    let methods: Vec<&'static Method> = linked.flat_map(|class| class.methods).collect();
    let mut chosen = recorder.pattern.choose(&methods)?;
    chosen.retain(|method| method.body == Body::Bytecode);
    ensure!(
        !chosen.is_empty(),
        "{} is abstract, native or run by the VM itself, so it is never stitched",
        arguments.method
    );

    let symbols = Symbols::of(&classes);
    for method in chosen {
        let was_stitched = stitcher.code_of(method).is_some();
        let entry = stitcher.stitch(method).context("the code cache is full")?.entry();
        let blob = CodeCache::get().ok().and_then(|cache| cache.blob_at(entry)).expect("stitched code is published");
        let pieces = recorder.pieces_in(blob.space.range());
        let source = source::find(method.class(), &arguments.sources, &arguments.java).unwrap_or_default();
        Stream::Stdout.print(&Listing { blob, pieces, source, symbols: &symbols, was_stitched }.render());
    }
    Ok(())
}
