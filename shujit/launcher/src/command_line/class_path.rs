//! Expands `dir/*` in a class path.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// Replaces each `*` and `dir/*` entry with the jars in that folder. One that matches nothing stays as it is.
pub fn expand_wildcards(class_path: &OsStr) -> OsString {
    let entries = class_path.as_bytes().split(|&byte| byte == b':').map(OsStr::from_bytes);
    let expanded: Vec<_> =
        entries.flat_map(|entry| jars_matching(entry).unwrap_or_else(|| vec![entry.into()])).collect();
    expanded.join(OsStr::new(":"))
}

/// The jars come in the folder's own order, as with `java`, so that the same one of two duplicate classes wins.
fn jars_matching(entry: &OsStr) -> Option<Vec<OsString>> {
    let folder = entry.as_bytes().strip_suffix(b"*").filter(|folder| folder.is_empty() || folder.ends_with(b"/"))?;
    if Path::new(entry).exists() {
        return None;
    }
    let folder = OsStr::from_bytes(folder);
    let names = fs::read_dir(Path::new(".").join(folder)).ok()?.flatten().map(|file| file.file_name());
    let jars: Vec<_> =
        names.filter(|name| is_jar(name.as_bytes())).map(|name| [folder, &name].into_iter().collect()).collect();
    (!jars.is_empty()).then_some(jars)
}

fn is_jar(name: &[u8]) -> bool {
    (name.ends_with(b".jar") || name.ends_with(b".JAR")) && !name.contains(&b':')
}
