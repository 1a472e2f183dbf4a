//! A list of jars and folders that the VM searches itself.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, io};

use jvm_classfile::Jar;

struct Entry {
    path: &'static Path,
    /// Opened when first searched. `None` for a folder, and for what is no jar: `java` skips that too.
    jar: OnceLock<Option<Jar>>,
}

impl Entry {
    fn read(&self, resource: &str) -> Option<io::Result<Vec<u8>>> {
        match self.jar.get_or_init(|| Jar::open(self.path).ok()) {
            Some(jar) => jar.read(resource).transpose(),
            None => fs::read(self.path.join(resource.trim_start_matches('/'))).ok().map(Ok),
        }
    }
}

/// Jars and folders, in the order of search.
pub struct SearchPath(Vec<Entry>);

impl SearchPath {
    /// Opens nothing yet.
    pub fn new(paths: &'static [PathBuf]) -> Self {
        Self(paths.iter().map(|path| Entry { path, jar: OnceLock::new() }).collect())
    }

    /// The first jar or folder that has `resource`, and its contents there.
    pub fn read(&self, resource: &str) -> Option<(&'static Path, io::Result<Vec<u8>>)> {
        self.0.iter().find_map(|entry| Some((entry.path, entry.read(resource)?)))
    }
}
