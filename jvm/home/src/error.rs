//! Why no usable JDK was found, or why one of its tools failed.

use std::fmt;
use std::path::PathBuf;

/// A failure to find or use the JDK. Its text names the cause and the remedy.
#[derive(Debug)]
pub enum Error {
    /// `JAVA_HOME` is not set and no JDK's `java` is on `PATH`.
    NotFound,
    /// `JAVA_HOME` names a folder that we cannot use.
    JavaHome(Box<Error>),
    /// The folder lacks something that every JDK has.
    NotAJdk { path: PathBuf, reason: String },
    /// The JDK is of a version that we cannot boot.
    Unsupported { path: PathBuf, version: String },
    /// A tool such as `javac` did not start, or failed.
    Tool { program: PathBuf, reason: String },
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const WANTED: &str = "OpenJDK 17, 21 or 25";
        match self {
            Self::NotFound => write!(out, "no JDK found: set JAVA_HOME to {WANTED}, or put its `java` on PATH"),
            Self::JavaHome(cause) => write!(out, "cannot use JAVA_HOME: {cause}"),
            Self::NotAJdk { path, reason } => write!(out, "{} is not a JDK: {reason}", path.display()),
            Self::Unsupported { path, version } => {
                write!(out, "JDK {version} in {} is not supported: set JAVA_HOME to {WANTED}", path.display())
            }
            Self::Tool { program, reason } => write!(out, "{} failed: {reason}", program.display()),
        }
    }
}

impl std::error::Error for Error {}
