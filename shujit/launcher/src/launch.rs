//! Starts the VM that the options describe.

use std::process::ExitCode;

use anyhow::{Result, bail};
use jvm_home::JdkHome;

use crate::options::Options;

/// Boots a VM on `jdk`, does what `options.action` asks, and returns the process's status.
pub fn launch(jdk: &JdkHome, options: Options) -> Result<ExitCode> {
    bail!("no VM is linked into this build, so the {} engine cannot start JDK {}", options.engine.name(), jdk.version())
}
