//! The JVMs that the lab can start: each of our engines, and the stock `java` with and without its compilers.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use jvm_home::JdkHome;
use shujit::engine::ENGINES;

/// The name under which the lab's own executable is the VM.
pub const VM_NAME: &str = "shujit";

/// A JVM, with the flag that sets its mode.
pub struct Runner {
    /// The name that `--only` takes and that heads its column.
    pub name: String,
    program: OsString,
    /// What the process sees as its own name.
    process_name: OsString,
    flag: Option<String>,
}

impl Runner {
    /// The engines, slowest first, then `java -Xint`, then `java`. `vm` replaces the built-in VM.
    pub fn all(jdk: &JdkHome, vm: Option<&Path>) -> Result<Vec<Self>> {
        let vm = vm.map_or_else(env::current_exe, |vm| Ok(vm.to_owned()))?;
        let java = jdk.tool("java");
        let java = java.get_program();
        let runner = |name: &str, program: &OsStr, process_name: &OsStr, flag| Self {
            name: name.to_owned(),
            program: program.to_owned(),
            process_name: process_name.to_owned(),
            flag,
        };
        let engines = ENGINES.iter().map(|info| runner(info.name, vm.as_ref(), VM_NAME.as_ref(), Some(info.flag())));
        let stock = [runner("java-Xint", java, java, Some("-Xint".into())), runner("java", java, java, None)];
        Ok(engines.chain(stock).collect())
    }

    /// The command that runs `arguments` on this JVM.
    pub fn command(&self, arguments: &[OsString]) -> Command {
        let mut command = Command::new(&self.program);
        command.arg0(&self.process_name).args(&self.flag).args(arguments);
        command
    }
}
