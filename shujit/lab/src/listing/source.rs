//! Finding the source of a class.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use jvm_classfile::{descriptor, mutf8};
use jvm_runtime::Class;

/// The lines of the file that `class` says it came from: one of the `java_arguments`, or under one of `folders`.
pub fn find(class: &Class, folders: &[PathBuf], java_arguments: &[OsString]) -> Option<Vec<String>> {
    let index = u16::from_be_bytes(*class.attribute(b"SourceFile")?.first_chunk()?);
    let recorded = mutf8::to_string(class.pool().get_utf8(index)?);
    // A class file may say anything, so only its last word counts.
    let name = Path::new(&*recorded).file_name()?;
    let package = mutf8::to_string(descriptor::package_name(class.name));
    let named = java_arguments.iter().map(PathBuf::from).filter(|path| path.file_name() == Some(name));
    let filed = folders.iter().flat_map(|folder| [folder.join(&*package).join(name), folder.join(name)]);
    let bytes = named.chain(filed).find_map(|path| fs::read(path).ok())?;
    Some(String::from_utf8_lossy(&bytes).lines().map(|line| line.trim().to_owned()).collect())
}
