//! Drop-in homes: folders in the shape of a JDK whose programs are this VM, and whose other files are a stock JDK's.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// The file that marks a drop-in home. It holds the path of the stock JDK.
pub const MARKER: &str = "shujit-home";
/// Where a JDK has its VM.
pub const VM_LIBRARY: &str = "lib/server/libjvm.so";

/// The JDK that the drop-in home `home` was made from.
pub fn stock_jdk(home: &Path) -> io::Result<PathBuf> {
    fs::read(home.join(MARKER)).map(|path| OsString::from_vec(path).into())
}

/// The drop-in home that has `file` as one of its programs, or as its VM library.
pub fn home_of(file: &Path) -> Option<&Path> {
    let inner = if file.ends_with(VM_LIBRARY) { Path::new(VM_LIBRARY).iter().count() } else { 2 };
    file.ancestors().nth(inner).filter(|home| home.join(MARKER).is_file())
}
