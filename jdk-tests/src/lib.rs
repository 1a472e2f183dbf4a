//! Runs the Java programs under `programs/` on a VM and on the stock JDK, and compares what they do.
//!
//! The stock JDK is the only oracle: no expected output is stored. Cargo gives a fresh executable only to the tests
//! of its own package, so the test target that calls [`run`] is `shujit/launcher/tests/programs.rs`.

#![forbid(unsafe_code)]

mod classes;
mod header;
mod outcome;
mod program;
pub mod random;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow, ensure};
use jvm_home::JdkHome;
use libtest_mimic::{Arguments, Trial};

pub use classes::compile_natives;
pub use outcome::{Outcome, isolate};
use program::Program;

/// The VM under test.
pub struct Subject {
    pub executable: PathBuf,
    pub modes: Vec<Mode>,
    /// Where compiled classes are kept between runs.
    pub cache: PathBuf,
}

/// One way of running the VM. Each program is a test in each mode, named `area/Program::mode`.
#[derive(Clone)]
pub struct Mode {
    pub name: String,
    pub flags: Vec<String>,
    /// Whether this mode adds `-Xstress:gc`, and so is only for programs that ask for that.
    pub stresses_gc: bool,
    /// The start of the names of the programs that it is for.
    pub area: &'static str,
}

/// The `main` of a test target with `harness = false`.
pub fn run(subject: Subject) -> Result<ExitCode> {
    let programs = Path::new(env!("CARGO_MANIFEST_DIR")).join("programs");
    Ok(libtest_mimic::run(&Arguments::from_args(), trials(&programs, subject)?).exit_code())
}

fn trials(programs: &Path, subject: Subject) -> Result<Vec<Trial>> {
    let mut trials = Vec::new();
    for case in cases(programs, &subject)? {
        let header = &case.program.header;
        let in_area = subject.modes.iter().filter(|mode| case.program.name.starts_with(mode.area));
        for mode in in_area.filter(|mode| !mode.stresses_gc || header.gc_stress.is_some()) {
            let name = format!("{}::{}", case.program.name, mode.name);
            let too_new = header.min_jdk > case.jdk.feature();
            let (case, mode, vm) = (Arc::clone(&case), mode.clone(), subject.executable.clone());
            let check = move || case.check(&vm, &mode).map_err(|error| format!("{error:#}").into());
            trials.push(Trial::test(name, check).with_ignored_flag(too_new));
        }
    }
    Ok(trials)
}

fn cases(programs: &Path, subject: &Subject) -> Result<Vec<Arc<Case>>> {
    let jdk = JdkHome::find()?;
    let programs = program::discover(programs)?;
    let batches = classes::batches(&programs, &subject.cache);
    let case = |(program, batch)| Arc::new(Case { jdk: jdk.clone(), program, batch, stock: OnceLock::new() });
    Ok(programs.into_iter().zip(batches).map(case).collect())
}

/// A program, with what its tests share.
struct Case {
    jdk: JdkHome,
    program: Program,
    batch: Arc<classes::Batch>,
    stock: OnceLock<Result<Outcome>>,
}

impl Case {
    fn check(&self, vm: &Path, mode: &Mode) -> Result<()> {
        let header = &self.program.header;
        let stock = self.stock.get_or_init(|| self.run_on(&mut self.jdk.tool("java")));
        let stock = stock.as_ref().map_err(|error| anyhow!("on the stock JDK: {error:#}"))?;
        ensure!(
            stock.status.code() == Some(header.exit),
            "the header expects status {}, but the stock JDK ends with {}\n{}",
            header.exit,
            stock.status,
            stock.stderr
        );
        let mut command = Command::new(vm);
        command.args(&mode.flags);
        command.args(header.gc_stress.filter(|_| mode.stresses_gc).map(|interval| format!("-Xstress:gc={interval}")));
        let outcome = self.run_on(&mut command)?;
        outcome.check_against(stock, header.compare_stderr).map_err(|error| anyhow!("{error}\ncommand: {command:?}"))
    }

    fn run_on(&self, vm: &mut Command) -> Result<Outcome> {
        let classes = self.batch.classes(&self.jdk)?;
        vm.args(self.program.natives.as_ref().map(|_| format!("-Djava.library.path={}", classes.display())));
        vm.args(&self.program.header.flags).arg("-cp").arg(classes).arg(&self.program.main_class);
        Outcome::of(isolate(vm, &self.jdk))
    }
}

#[cfg(test)]
mod tests;
