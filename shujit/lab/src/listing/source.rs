//! Finding the source of a class.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use jvm_classfile::{descriptor, mutf8};
use jvm_runtime::{Class, Method};

/// The source line of the instruction at `bci`, if the class file tells.
pub fn line_number(method: &Method, bci: usize) -> Option<u16> {
    method.declared_code()?.line_at(method.pool(), method.declared_bci(bci))
}

/// Source files, each read when it is first quoted.
pub struct Sources<'a> {
    folders: &'a [PathBuf],
    java_arguments: &'a [OsString],
    /// By class id.
    files: RefCell<HashMap<u32, Vec<String>>>,
}

impl<'a> Sources<'a> {
    /// A file is one of the `java_arguments`, or under one of `folders`.
    pub fn new(folders: &'a [PathBuf], java_arguments: &'a [OsString]) -> Self {
        Self { folders, java_arguments, files: RefCell::default() }
    }

    /// A line's text after a colon, or nothing if it is not found.
    pub fn quote(&self, class: &Class, number: u16) -> String {
        let mut files = self.files.borrow_mut();
        let lines = files.entry(class.id()).or_insert_with(|| self.read(class).unwrap_or_default());
        lines.get(usize::from(number).wrapping_sub(1)).map_or(String::new(), |text| format!(": {text}"))
    }

    /// The lines of the file that `class` says it came from.
    fn read(&self, class: &Class) -> Option<Vec<String>> {
        let index = u16::from_be_bytes(*class.attribute(b"SourceFile")?.first_chunk()?);
        let recorded = mutf8::to_string(class.pool().get_utf8(index)?);
        // A class file may say anything, so only its last word counts.
        let name = Path::new(&*recorded).file_name()?;
        let package = mutf8::to_string(descriptor::package_name(class.name));
        let named = self.java_arguments.iter().map(PathBuf::from).filter(|path| path.file_name() == Some(name));
        let filed = self.folders.iter().flat_map(|folder| [folder.join(&*package).join(name), folder.join(name)]);
        let bytes = named.chain(filed).find_map(|path| fs::read(path).ok())?;
        Some(String::from_utf8_lossy(&bytes).lines().map(|line| line.trim().to_owned()).collect())
    }
}
