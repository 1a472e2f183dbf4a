//! `shujit-lab cache`: what the cache holds.

use anyhow::{Context, Result};
use indicatif::{HumanBytes, HumanDuration};
use jvm_cache::{Cache, MAX_BYTES};

#[derive(clap::Args)]
pub struct Arguments {
    /// Remove everything. It is made again when it is needed
    #[arg(long)]
    clear: bool,
}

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
        println!("{name:<32}{:>12}   used {} ago", HumanBytes(entry.bytes).to_string(), HumanDuration(age));
    }
    let total = entries.iter().map(|entry| entry.bytes).sum();
    println!("{folder}: {} files, {} of {}", entries.len(), HumanBytes(total), HumanBytes(MAX_BYTES));
    Ok(())
}
