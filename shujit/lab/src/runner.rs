//! The JVMs that the lab can start: each of our engines, and the stock `java` with and without its compilers.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use jvm_home::JdkHome;
use shujit::engine::{ENGINES, Engine};

/// The name under which the lab's own executable is the VM.
pub const VM_NAME: &str = "shujit";

/// A JVM, with the flags that set its mode.
pub struct Runner {
    /// The name that `--only` takes and that heads its column.
    pub name: String,
    program: OsString,
    is_ours: bool,
    flags: Vec<String>,
}

impl Runner {
    /// `vm` replaces the built-in VM.
    fn ours(name: &str, vm: Option<&Path>, flags: Vec<String>) -> Result<Self> {
        let program = vm.map_or_else(env::current_exe, |vm| Ok(vm.to_owned()))?.into();
        Ok(Self { name: name.to_owned(), program, is_ours: true, flags })
    }

    /// The engines, slowest first, then `java -Xint`, then `java`.
    pub fn all(jdk: &JdkHome, vm: Option<&Path>) -> Result<Vec<Self>> {
        let program = jdk.tool("java").get_program().to_owned();
        let stock =
            |name: &str, flags| Ok(Self { name: name.to_owned(), program: program.clone(), is_ours: false, flags });
        let engines = ENGINES.iter().map(|info| Self::ours(info.name, vm, vec![info.flag()]));
        engines.chain([stock("java-Xint", vec!["-Xint".into()]), stock("java", Vec::new())]).collect()
    }

    /// Stack code and register code, each counting what it dispatches.
    pub fn counting(vm: Option<&Path>) -> Result<Vec<Self>> {
        // Both boot the library, or else one might find the image that the other has made, and count less.
        let flags = |engine: Engine| vec![ENGINES[engine as usize].flag(), "-Xcount".into(), "-Xshare:off".into()];
        Ok(vec![
            Self::ours("stack", vm, flags(Engine::Interpreter))?,
            Self::ours("register", vm, flags(Engine::Switch))?,
        ])
    }

    /// The command that runs `arguments` on this JVM.
    pub fn command(&self, arguments: &[OsString]) -> Command {
        let mut command = Command::new(&self.program);
        if self.is_ours {
            command.arg0(VM_NAME);
        }
        command.args(&self.flags).args(arguments);
        command
    }

    /// The flag that has it write its statistics to `file`, if it can.
    pub fn statistics_flag(&self, file: &Path) -> Option<OsString> {
        self.is_ours.then(|| [OsStr::new("-Xstats"), file.as_ref()].join(OsStr::new(":")))
    }
}
