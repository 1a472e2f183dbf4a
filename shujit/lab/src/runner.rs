//! The JVMs that the lab can start: each of our engines, and the stock `java` with and without its compilers.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use jvm_home::JdkHome;
use shujit::engine::{ENGINES, Engine};

/// The name under which the lab's own executable is the VM.
pub const VM_NAME: &str = "shujit";

/// A JVM, with the flags that set its mode.
pub struct Runner {
    /// The name that `--only` takes and that heads its column.
    pub name: String,
    program: OsString,
    /// `None` for the stock `java`.
    engine: Option<Engine>,
    flags: Vec<String>,
}

impl Runner {
    /// `vm` replaces the built-in VM.
    fn ours(name: &str, vm: Option<&Path>, engine: Engine, more_flags: &[&str]) -> Result<Self> {
        let mut flags = vec![engine.info().flag()];
        flags.extend(more_flags.iter().map(|&flag| flag.to_owned()));
        let program = vm.map_or_else(env::current_exe, |vm| Ok(vm.to_owned()))?.into();
        Ok(Self { name: name.to_owned(), program, engine: Some(engine), flags })
    }

    /// The engines, slowest first, then `java -Xint`, then `java`.
    pub fn all(jdk: &JdkHome, vm: Option<&Path>) -> Result<Vec<Self>> {
        let program = jdk.tool("java").get_program().to_owned();
        let stock =
            |name: &str, flags| Ok(Self { name: name.to_owned(), program: program.clone(), engine: None, flags });
        let engines = ENGINES.iter().map(|info| Self::ours(info.name, vm, info.engine, &[]));
        engines.chain([stock("java-Xint", vec!["-Xint".into()]), stock("java", Vec::new())]).collect()
    }

    /// Stack code and register code, each counting what it dispatches.
    pub fn counting(vm: Option<&Path>) -> Result<Vec<Self>> {
        // Both boot the library, or else one might find the image that the other has made, and count less.
        let counted = |name, engine| Self::ours(name, vm, engine, &["-Xcount", "-Xshare:off"]);
        Ok(vec![counted("stack", Engine::Interpreter)?, counted("register", Engine::Switch)?])
    }

    /// Fails if `arguments` or the environment would run another engine under this one's name.
    pub fn check_engine(&self, arguments: &[OsString]) -> Result<()> {
        let whole = self.flags.iter().map(OsString::from).chain(arguments.iter().cloned());
        // The VM itself reports a command line that is wrong.
        let options = shujit::command_line::parse(whole, &|name| env::var_os(name), &mut Vec::new());
        if let (Some(engine), Ok(options)) = (self.engine, options) {
            ensure!(
                options.engine == engine,
                "the Java options pick the engine `{}`, so `{}` cannot be measured: choose with --only instead",
                options.engine.name(),
                self.name
            );
        }
        Ok(())
    }

    /// The command that runs `arguments` on this JVM.
    pub fn command(&self, arguments: &[OsString]) -> Command {
        let mut command = Command::new(&self.program);
        if self.engine.is_some() {
            command.arg0(VM_NAME);
        }
        command.args(&self.flags).args(arguments);
        command
    }

    /// The flag that has it write its statistics to `file`, if it can.
    pub fn statistics_flag(&self, file: &Path) -> Option<OsString> {
        self.engine.map(|_| [OsStr::new("-Xstats"), file.as_ref()].join(OsStr::new(":")))
    }
}
