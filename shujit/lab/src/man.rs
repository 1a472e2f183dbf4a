//! `shujit-lab man`: manual pages, made from the texts of `--help`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use clap_mangen::roff::{Roff, roman};
use shujit::help;

const ENVIRONMENT: [(&str, &str); 5] = [
    ("JAVA_HOME", "The JDK whose class library runs. Without it, that of the first java on PATH."),
    ("CLASSPATH", "The class path, unless an option gives one."),
    ("JAVA_TOOL_OPTIONS, JDK_JAVA_OPTIONS", "Options that come before those of the command line."),
    ("_JAVA_OPTIONS", "Options that come after them."),
    ("XDG_CACHE_HOME", "Holds the folder shujit, with boot images. Without it, ~/.cache does."),
];

/// Writes `shujit.1`, and a page for `lab` and for each of its commands.
pub fn write(lab: clap::Command, folder: &Path) -> Result<()> {
    let written = fs::create_dir_all(folder)
        .and_then(|()| fs::write(folder.join("shujit.1"), launcher_page().render()))
        .and_then(|()| clap_mangen::generate_to(lab, folder));
    written.with_context(|| format!("cannot write to {}", folder.display()))
}

fn launcher_page() -> Roff {
    let mut page = Roff::new();
    page.control("TH", ["shujit", "1", " ", concat!("shujit ", env!("CARGO_PKG_VERSION"))]);
    page.control("SH", ["NAME"]).text([roman("shujit - run a Java program")]);
    for (heading, text) in [("DESCRIPTION", help::usage()), ("OTHER OPTIONS", help::extra_usage())] {
        page.control("SH", [heading]).control("nf", []).text([roman(text.trim_end())]).control("fi", []);
    }
    page.control("SH", ["ENVIRONMENT"]);
    for (names, meaning) in ENVIRONMENT {
        page.control("TP", []).text([roman(names)]).text([roman(meaning)]);
    }
    page.control("SH", ["SEE ALSO"]).text([roman("java(1), shujit-lab(1), shujit-lab-home(1)")]);
    page
}
