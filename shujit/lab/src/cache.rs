//! `shujit-lab cache`: what the cache holds.

use anyhow::{Context, Result};
use indicatif::{HumanBytes, HumanDuration};
use jvm_cache::{Cache, MAX_BYTES};
use shujit::options::Stream;

/// The command line of `cache`.
#[derive(clap::Args)]
pub struct Arguments {
    /// Remove everything. It is made again when it is needed
    #[arg(long)]
    clear: bool,
}

/// Lists the cache, after clearing it if that is asked for.
pub fn run(arguments: &Arguments) -> Result<()> {
    let cache = Cache::of_user()?;
    let folder = cache.path().display();
    if arguments.clear {
        cache.trim_to(0).with_context(|| format!("cannot clear {folder}"))?;
    }
    let entries = cache.entries().with_context(|| format!("cannot list {folder}"))?;
    for entry in &entries {
        let (name, age) =
            (entry.path.file_name().unwrap_or_default().display(), entry.used.elapsed().unwrap_or_default());
        let size = HumanBytes(entry.bytes).to_string();
        Stream::Stdout.print(&format!("{name:<32}{size:>12}   used {} ago\n", HumanDuration(age)));
    }
    let total = HumanBytes(entries.iter().map(|entry| entry.bytes).sum());
    Stream::Stdout.print(&format!("{folder}: {} files, {total} of {}\n", entries.len(), HumanBytes(MAX_BYTES)));
    Ok(())
}
