//! `-Xstats`: what the VM has done, at exit.

use std::fs;
use std::sync::atomic::Ordering::Relaxed;

use jvm_runtime::meta::globals;
use jvm_runtime::vm;
use shujit_optimize::Adaptive;
use shujit_stitch::Stitcher;

use crate::compilers::Compilers;
use crate::options::{Stats, Stream};

/// A subject, and its figures by name.
type Section = (&'static str, Vec<(&'static str, f64)>);

fn stitching(stitcher: &Stitcher) -> Section {
    let done = stitcher.statistics();
    let figures = vec![
        ("methods", done.methods as f64),
        ("bytecode_bytes", done.bytecode_bytes as f64),
        ("code_bytes", done.code_bytes as f64),
        ("seconds", done.time.as_secs_f64()),
        ("sites", done.sites as f64),
        ("sites_patched", done.sites_patched as f64),
    ];
    ("stitch", figures)
}

fn optimizing(adaptive: &Adaptive) -> [Section; 2] {
    let done = adaptive.statistics();
    let figures = vec![
        ("methods", done.methods as f64),
        ("loop_entries", done.loop_entries as f64),
        ("bytecode_bytes", done.bytecode_bytes as f64),
        ("code_bytes", done.code_bytes as f64),
        ("seconds", done.time.as_secs_f64()),
    ];
    [
        ("optimize", figures),
        ("deoptimize", done.deoptimizations().map(|(reason, count)| (reason, count as f64)).collect()),
    ]
}

fn sections(compilers: Compilers) -> Vec<Section> {
    let counts = vm().heap.counts();
    let classes = vec![
        ("loaded", globals().classes_loaded.load(Relaxed).into()),
        ("packed", globals().classes_packed.load(Relaxed).into()),
        ("unloaded", globals().classes_unloaded.load(Relaxed).into()),
        ("metadata_bytes", globals().metadata_used() as f64),
    ];
    let collections = vec![
        ("young", counts.minor as f64),
        ("young_seconds", counts.minor_time.as_secs_f64()),
        ("full", counts.full as f64),
        ("full_seconds", counts.full_time.as_secs_f64()),
    ];
    let dispatched = Some(shujit_register::dispatched()).filter(|&count| count > 0);
    let counted = dispatched.map(|count| ("interpreter", vec![("dispatched", count as f64)]));
    [("boot", vec![("restored", jvm_jdk::is_restored().into())]), ("classes", classes), ("collections", collections)]
        .into_iter()
        .chain(counted)
        .chain(compilers.stitcher.map(stitching))
        .chain(compilers.adaptive.into_iter().flat_map(optimizing))
        .collect()
}

fn as_text((subject, figures): &Section) -> String {
    figures.iter().map(|(name, value)| format!("{:<32}{value}\n", format!("{subject}.{name}"))).collect()
}

fn as_json((subject, figures): &Section) -> String {
    let members: Vec<String> = figures.iter().map(|(name, value)| format!("\"{name}\": {value}")).collect();
    format!("  \"{subject}\": {{{}}}", members.join(", "))
}

/// Reports the figures where the flag asked for them.
pub fn report(destination: &Stats, compilers: Compilers) {
    match destination {
        Stats::Stderr => Stream::Stderr.print(&sections(compilers).iter().map(as_text).collect::<String>()),
        Stats::Json(path) => {
            let members: Vec<String> = sections(compilers).iter().map(as_json).collect();
            if let Err(error) = fs::write(path, format!("{{\n{}\n}}\n", members.join(",\n"))) {
                Stream::Stderr.print(&format!("shujit warning: cannot write {}: {error}\n", path.display()));
            }
        }
    }
}
