//! Starting VMs that share a temporary secret.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use jvm_home::{JdkHome, java_sources, run_tool};
use tempfile::TempDir;

static PROGRAMS: LazyLock<PathBuf> = LazyLock::new(|| compile("programs", &["java"]));

/// Compiles the sources in these folders, and gives the folder of classes.
pub fn compile(name: &str, folders: &[&str]) -> PathBuf {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let classes = Path::new(env!("CARGO_TARGET_TMPDIR")).join("remote").join(name);
    let sources = folders.iter().flat_map(|folder| java_sources(&package.join("tests/remote").join(folder)).unwrap());
    let mut javac = JdkHome::find().unwrap().javac(&classes);
    javac.args(["-implicit:none", "-sourcepath"]).arg(package.join("../../classes/src"));
    run_tool(javac.args(sources).arg(package.join("tests/hooks/Check.java"))).unwrap();
    classes
}

/// The standard output of a command that must succeed.
pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The standard error of a command that must end with status 1.
pub fn error_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

/// A user of one's own.
pub struct Home(TempDir);

impl Home {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn secret_file(&self) -> PathBuf {
        self.0.path().join(".config/shujit/jitdo-secret")
    }

    pub fn shujit(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shujit"));
        command.env("HOME", self.0.path()).env_remove("XDG_CONFIG_HOME").env_remove("XDG_CACHE_HOME");
        command.current_dir(&self.0);
        command
    }

    /// The VM, with the programs in `java/` on its class path.
    pub fn program(&self) -> Command {
        let mut command = self.shujit();
        command.arg("-cp").arg(&*PROGRAMS);
        command
    }

    pub fn start_node(&self, flags: &[&str]) -> Node {
        Node::start(self.shujit().args(flags).arg("jitdo.Node"))
    }
}

/// A VM that listens. It is killed when dropped.
pub struct Node {
    process: Child,
    pub address: String,
}

impl Node {
    pub fn start(command: &mut Command) -> Self {
        let mut node = Self { process: command.stdout(Stdio::piped()).spawn().unwrap(), address: String::new() };
        let banner = BufReader::new(node.process.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        node.address = banner.strip_prefix("listening on ").unwrap().into();
        node
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}
