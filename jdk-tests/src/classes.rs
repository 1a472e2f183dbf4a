//! Compiles programs in as few `javac` runs as their headers allow, when first needed, and keeps the classes.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};
use jvm_home::{JdkHome, run_tool};

use crate::program::Program;

/// Names of locals and parameters show in exception messages and through reflection.
const JAVAC_FLAGS: &[&str] = &["-encoding", "UTF-8", "-g", "-parameters", "-proc:none"];

/// The sources of one `javac` run.
pub struct Batch {
    sources: Vec<PathBuf>,
    natives: Option<PathBuf>,
    flags: Vec<String>,
    cache: PathBuf,
    classes: OnceLock<Result<PathBuf>>,
}

/// The batch of each program. Programs share one if they agree in folder, `javac` flags and minimum JDK.
pub fn batches(programs: &[Program], cache: &Path) -> Vec<Arc<Batch>> {
    let mut batches: Vec<Arc<Batch>> = Vec::new();
    for program in programs {
        let is_mate = |other: &Program| {
            other.folder == program.folder
                && other.header.javac == program.header.javac
                && other.header.min_jdk == program.header.min_jdk
        };
        let earlier = programs.iter().position(is_mate).and_then(|first| batches.get(first)).cloned();
        batches.push(earlier.unwrap_or_else(|| {
            Arc::new(Batch {
                sources: programs.iter().filter(|other| is_mate(other)).flat_map(|mate| mate.sources.clone()).collect(),
                natives: program.natives.clone(),
                flags: program.header.javac.clone(),
                cache: cache.to_owned(),
                classes: OnceLock::new(),
            })
        }));
    }
    batches
}

impl Batch {
    /// The folder of compiled classes.
    pub fn classes(&self, jdk: &JdkHome) -> Result<&Path> {
        self.classes.get_or_init(|| self.compile(jdk)).as_deref().map_err(|error| anyhow!("{error:#}"))
    }

    fn compile(&self, jdk: &JdkHome) -> Result<PathBuf> {
        let mut hasher = DefaultHasher::new();
        (jdk.path(), jdk.version(), JAVAC_FLAGS, &self.flags).hash(&mut hasher);
        for source in self.sources.iter().chain(&self.natives) {
            fs::read(source)?.hash(&mut hasher);
        }
        let classes = self.cache.join(format!("{:016x}", hasher.finish()));
        if !classes.exists() {
            fs::create_dir_all(&self.cache)?;
            let staging = tempfile::tempdir_in(&self.cache)?;
            let mut javac = jdk.tool("javac");
            run_tool(javac.args(JAVAC_FLAGS).args(&self.flags).arg("-d").arg(staging.path()).args(&self.sources))?;
            if let Some(source) = &self.natives {
                compile_natives(jdk, source, staging.path())?;
            }
            // Another test process may have compiled the same batch meanwhile.
            fs::rename(&staging, &classes).or_else(|error| if classes.exists() { Ok(()) } else { Err(error) })?;
        }
        Ok(classes)
    }
}

/// Compiles a C file into the library `natives` in `folder`.
pub fn compile_natives(jdk: &JdkHome, source: &Path, folder: &Path) -> Result<()> {
    let mut cc = Command::new("cc");
    for headers in ["include", "include/linux"] {
        cc.arg("-I").arg(jdk.path().join(headers));
    }
    run_tool(cc.args(["-shared", "-fPIC", "-o"]).arg(folder.join("libnatives.so")).arg(source))?;
    Ok(())
}
