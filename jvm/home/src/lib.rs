//! Finds the installed JDK, whose class library the VM runs and whose tools compile our Java.

#![forbid(unsafe_code)]

pub mod drop_in;
mod error;

use std::ffi::{OsStr, OsString};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

pub use error::Error;

/// The feature releases whose class library we can boot.
const SUPPORTED_FEATURES: [u32; 3] = [17, 21, 25];

const EXECUTABLE_BITS: u32 = 0o111;

/// The folder of a JDK, or of a `jlink` image, of a supported version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JdkHome {
    path: PathBuf,
    version: String,
    feature: u32,
}

impl JdkHome {
    /// The JDK that `JAVA_HOME` names, or else the one that holds the `java` on `PATH`.
    pub fn find() -> Result<Self, Error> {
        Self::find_in(env::var_os("JAVA_HOME"), &env::var_os("PATH").unwrap_or_default())
    }

    fn find_in(java_home: Option<OsString>, search_path: &OsStr) -> Result<Self, Error> {
        if let Some(home) = java_home.filter(|home| !home.is_empty()) {
            return Self::open(Path::new(&home)).map_err(|cause| Error::JavaHome(Box::new(cause)));
        }
        // A `java` that is no JDK's own, such as a link to this VM, does not hide a later one that is.
        let home = env::split_paths(search_path)
            .map(|folder| folder.join("java"))
            .filter(|java| is_executable(java))
            .filter_map(|java| fs::canonicalize(java).ok())
            .filter_map(|java| java.ancestors().nth(2).map(Path::to_path_buf))
            .find(|home| home.join("release").is_file() || home.join("lib/rt.jar").is_file());
        Self::open(&home.ok_or(Error::NotFound)?)
    }

    /// The JDK in the folder `path`.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let not_a_jdk = |reason: String| Error::NotAJdk { path: path.to_owned(), reason };
        let home = fs::canonicalize(path).map_err(|error| not_a_jdk(error.to_string()))?;
        let release = fs::read_to_string(home.join("release"))
            .map_err(|error| not_a_jdk(format!("cannot read its `release` file: {error}")))?;
        let (version, feature) =
            parse_version(&release).ok_or_else(|| not_a_jdk("its `release` file gives no JAVA_VERSION".into()))?;
        if !SUPPORTED_FEATURES.contains(&feature) {
            return Err(Error::Unsupported { path: home, version: version.to_owned() });
        }
        if !home.join("lib/modules").is_file() {
            return Err(not_a_jdk("it has no class library, lib/modules".into()));
        }
        Ok(Self { path: home, version: version.to_owned(), feature })
    }

    /// The folder, with symbolic links resolved: the value of `java.home`.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The full version, such as `17.0.15`.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The feature release: 17, 21 or 25.
    pub fn feature(&self) -> u32 {
        self.feature
    }

    /// This JDK, or the one that it was made from if it is a [drop-in home](drop_in).
    pub fn stock(&self) -> Result<Self, Error> {
        Self::open(&self.stock_path())
    }

    fn stock_path(&self) -> PathBuf {
        drop_in::stock_jdk(&self.path).unwrap_or_else(|_| self.path.clone())
    }

    /// A command that starts one of the stock JDK's programs, such as `java`, `javac` or `jar`.
    pub fn tool(&self, name: &str) -> Command {
        Command::new(self.stock_path().join("bin").join(name))
    }

    /// A `javac` command that compiles UTF-8 sources into the folder `classes`, for every supported JDK.
    pub fn javac(&self, classes: &Path) -> Command {
        let mut javac = self.tool("javac");
        javac.args(["-encoding", "UTF-8", "--release", &SUPPORTED_FEATURES[0].to_string(), "-d"]).arg(classes);
        javac
    }
}

/// Runs a tool to its end. If it fails, the error holds what it printed.
pub fn run_tool(command: &mut Command) -> Result<(), Error> {
    let program = PathBuf::from(command.get_program());
    let reason = match command.output() {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => {
            format!("{}\n{}", output.status, String::from_utf8_lossy(&[output.stdout, output.stderr].concat()))
        }
        Err(error) => format!("{error}; a full JDK is needed, not only a run-time image"),
    };
    Err(Error::Tool { program, reason })
}

/// The `.java` files in `folder` and below it, in order of their paths.
pub fn java_sources(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    files_with_extension(folder, "java")
}

/// The files with the extension `wanted` in `folder` and below it, in order of their paths.
pub fn files_with_extension(folder: &Path, wanted: &str) -> std::io::Result<Vec<PathBuf>> {
    let mut sources = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            sources.extend(files_with_extension(&path, wanted)?);
        } else if path.extension().is_some_and(|extension| extension == wanted) {
            sources.push(path);
        }
    }
    sources.sort();
    Ok(sources)
}

fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & EXECUTABLE_BITS != 0)
}

/// The version and its first number, from a line such as `JAVA_VERSION="21.0.4"`.
fn parse_version(release: &str) -> Option<(&str, u32)> {
    let version = release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION="))?.trim().trim_matches('"');
    let feature = version.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()?;
    Some((version, feature))
}

#[cfg(test)]
mod tests;
