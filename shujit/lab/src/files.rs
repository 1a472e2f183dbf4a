//! Writing the files that the command line names.

use std::fs;
use std::path::{self, Path};

use anyhow::{Context, Result, ensure};

/// Comes before a run, so that a long one is not lost to a slip in a path.
pub fn check_folder(file: &Path) -> Result<()> {
    ensure!(!file.is_dir(), "cannot write {}: it is a folder", file.display());
    ensure!(
        path::absolute(file)?.parent().is_some_and(Path::is_dir),
        "cannot write {}: no such folder",
        file.display()
    );
    Ok(())
}

/// Writes a whole file.
pub fn write(file: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    fs::write(file, content).with_context(|| format!("cannot write {}", file.display()))
}
