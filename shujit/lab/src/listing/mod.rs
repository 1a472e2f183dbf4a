//! `shujit-lab listing`: what each compiler made of a method, beside its source and bytecode.

mod bytecode;
mod machine;
mod optimized;
mod pattern;
mod recorder;
mod source;
mod stitched;
mod table;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use jvm_runtime::{Body, ClassState, Method};
use shujit::options::Stream;
use shujit_optimize::Adaptive;
use shujit_stitch::Stitcher;
use shujit_x64::CodeCache;

use crate::host;
use machine::Symbols;
use pattern::Pattern;
use recorder::Recorder;
use source::Sources;
use table::{Line, align};

/// The command line of `listing`.
#[derive(clap::Args)]
pub struct Arguments {
    /// Such as Fib.fib, java.lang.String.hashCode or "String.indexOf(int, int)"
    method: String,
    /// What to print, separated by `,`
    #[arg(long, value_name = "PARTS", value_delimiter = ',', default_value = "stitched,inlining,passes,optimized")]
    show: Vec<Part>,
    /// Optimise nothing until the program has ended, and then this method, so that timing cannot change the listing
    #[arg(long)]
    at_end: bool,
    /// Where to look for source files, separated by `:`
    #[arg(long, value_name = "FOLDERS", value_delimiter = ':', default_value = ".:src:src/main/java")]
    sources: Vec<PathBuf>,
    /// The program, written as for java
    #[arg(last = true, required = true, value_name = "JAVA ARGUMENTS")]
    java: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// The stitcher's code, with the stack cache's states
    Stitched,
    /// What the optimiser did with each call, and why
    Inlining,
    /// Its graph after each pass
    Passes,
    /// Its code
    Optimized,
}

/// Runs the program, and lists the code as the program has left it.
pub fn run(arguments: Arguments) -> ExitCode {
    let recorder: &Recorder = Box::leak(Box::new(Recorder::new(Pattern::new(&arguments.method), arguments.at_end)));
    shujit_stitch::journal::listen(recorder);
    shujit_optimize::journal::listen(recorder);
    let command_line = arguments.java.clone().into_iter();
    host::run(command_line, move |status| if status == 0 { print(recorder, &arguments) } else { Ok(()) })
}

fn print(recorder: &Recorder, arguments: &Arguments) -> Result<()> {
    let stitcher = Stitcher::get().context("there is no code to list: this engine generates none")?;
    let shows_stitched = arguments.show.contains(&Part::Stitched);
    let optimizer = Adaptive::get().filter(|_| arguments.show.iter().any(|&part| part != Part::Stitched));
    let needs_optimizer = arguments.at_end || !shows_stitched;
    ensure!(
        !needs_optimizer || Adaptive::get().is_some(),
        "the optimiser needs -Xengine:adaptive and an x86-64-v3 processor"
    );
    let classes = recorder.classes();
    let linked = classes.iter().filter(|class| class.state() >= ClassState::Linked);
    let methods: Vec<&'static Method> = linked.flat_map(|class| class.methods).collect();
    let mut chosen = recorder.pattern.choose(&methods)?;
    chosen.retain(|method| method.body == Body::Bytecode);
    ensure!(
        !chosen.is_empty(),
        "{} is abstract, native or run by the VM itself, so it is never compiled",
        arguments.method
    );

    let (symbols, sources) = (&Symbols::of(&classes), &Sources::new(&arguments.sources, &arguments.java));
    for method in chosen {
        let was_stitched = stitcher.code_of(method).is_some();
        let entry = stitcher.stitch(method).context("the code cache is full")?.entry();
        if shows_stitched {
            let blob = CodeCache::get().ok().and_then(|cache| cache.blob_at(entry)).expect("the code is published");
            let pieces = recorder.pieces_in(blob.space.range());
            Stream::Stdout.print(&stitched::Listing { blob, pieces, sources, symbols, was_stitched }.render());
        }
        let Some(optimizer) = optimizer else { continue };
        if arguments.at_end {
            optimizer.request(method);
            recorder.await_report(method);
        }
        print_optimized(recorder, method, &arguments.show, (symbols, sources));
    }
    Ok(())
}

/// Prints the last compilation from each place where optimised code has started.
fn print_optimized(recorder: &Recorder, method: &Method, parts: &[Part], (symbols, sources): (&Symbols, &Sources)) {
    let mut reports = recorder.take_reports(method);
    if reports.is_empty() {
        let note = format!("{method} was not optimised by itself, though it may be inlined. --at-end compiles it.");
        Stream::Stdout.print(&align(&[Line::Text(note)]));
    }
    reports.sort_by_key(|report| report.loop_bci);
    for attempts in reports.chunk_by(|left, right| left.loop_bci == right.loop_bci) {
        let earlier = attempts.len() - 1;
        let listing = optimized::Listing { report: &attempts[earlier], earlier, sources, symbols };
        Stream::Stdout.print(&listing.heading());
        for part in parts {
            Stream::Stdout.print(&match part {
                Part::Stitched => continue,
                Part::Inlining => listing.inlining(),
                Part::Passes => listing.passes(),
                Part::Optimized => listing.code(),
            });
        }
    }
}
