//! Says what is wrong with the jar of `-jar`, which the library would only call an unexpected error.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// What the last record of a zip file starts with.
const END_SIGNATURE: &[u8] = b"PK\x05\x06";
/// That record, with the longest comment.
const LONGEST_END: u64 = 22 + u16::MAX as u64;

/// Fails unless `path` can be read, and ends as a zip file does.
pub fn check(path: &Path) -> Result<()> {
    let tail = read_tail(path).with_context(|| format!("Unable to access jarfile {}", path.display()))?;
    let has_end = tail.windows(END_SIGNATURE.len()).rev().any(|bytes| bytes == END_SIGNATURE);
    ensure!(has_end, "Invalid or corrupt jarfile {}: it is cut short, or is no zip file", path.display());
    Ok(())
}

fn read_tail(path: &Path) -> io::Result<Vec<u8>> {
    let (mut file, mut tail) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(LONGEST_END)))?;
    file.read_to_end(&mut tail).map(|_| tail)
}
