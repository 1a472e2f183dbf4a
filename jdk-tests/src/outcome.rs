//! Runs a JVM in an empty folder, and compares what two runs did.

use std::ffi::OsString;
use std::fs;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use jvm_home::JdkHome;
use tempfile::NamedTempFile;
use wait_timeout::ChildExt;

/// Only a hang should reach this, even on a busy machine.
const TIME_LIMIT: Duration = Duration::from_secs(180);

/// Variables that would change what a JVM does or prints.
const AMBIENT: &[&str] = &["CLASSPATH", "JAVA_COMPILER", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];

/// All that can be seen of a run. Bytes that are not UTF-8 show as `\xNN`.
#[derive(Debug)]
pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    /// The names that it left in its folder, sorted.
    pub files: Vec<OsString>,
}

/// Makes `command` use `jdk`, and nothing of the user's Java settings, locale or time zone.
pub fn isolate<'a>(command: &'a mut Command, jdk: &JdkHome) -> &'a mut Command {
    for name in AMBIENT {
        command.env_remove(name);
    }
    command.env("JAVA_HOME", jdk.path()).env("LC_ALL", "C.UTF-8").env("TZ", "UTC")
}

impl Outcome {
    /// Runs `command` with no input. A run that hangs is killed, and is an error.
    pub fn of(command: &mut Command) -> Result<Self> {
        let (folder, stdout, stderr) = (tempfile::tempdir()?, NamedTempFile::new()?, NamedTempFile::new()?);
        command.current_dir(&folder).stdin(Stdio::null()).stdout(stdout.reopen()?).stderr(stderr.reopen()?);
        let mut child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
        let Some(status) = child.wait_timeout(TIME_LIMIT)? else {
            child.kill()?;
            child.wait()?;
            bail!("still running after {TIME_LIMIT:?}: {command:?}\n{}", read_text(&stderr)?);
        };
        let mut files = fs::read_dir(&folder)?.map(|file| Ok(file?.file_name())).collect::<Result<Vec<_>>>()?;
        files.sort();
        Ok(Self { status, stdout: read_text(&stdout)?, stderr: read_text(&stderr)?, files })
    }

    /// Fails with each way in which this run differs from the `stock` one.
    pub fn check_against(&self, stock: &Self, compare_stderr: bool) -> Result<()> {
        let differences = [
            (self.status != stock.status).then(|| format!("ended with {}, not {}", self.status, stock.status)),
            first_difference("standard output", &self.stdout, &stock.stdout),
            first_difference("standard error", &self.stderr, &stock.stderr).filter(|_| compare_stderr),
            (self.files != stock.files).then(|| format!("left the files {:?}, not {:?}", self.files, stock.files)),
        ];
        let differences: Vec<_> = differences.into_iter().flatten().collect();
        if !differences.is_empty() {
            bail!("{}\nstandard error:\n{}", differences.join("\n"), self.stderr);
        }
        Ok(())
    }
}

fn read_text(file: &NamedTempFile) -> Result<String> {
    Ok(fs::read(file)?
        .utf8_chunks()
        .map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii()))
        .collect())
}

fn first_difference(stream: &str, ours: &str, stock: &str) -> Option<String> {
    let [ours, stock] = [ours, stock].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let index = (0..ours.len().max(stock.len())).find(|&index| ours.get(index) != stock.get(index))?;
    let [ours, stock] =
        [ours, stock].map(|lines| lines.get(index).map_or("(the end)".into(), |line| format!("{line:?}")));
    Some(format!("{stream} differs in line {}\n  ours:  {ours}\n  stock: {stock}", index + 1))
}
