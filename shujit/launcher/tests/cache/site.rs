//! A folder with a program and a cache of its own.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use jdk_tests::isolate;
use jvm_home::{JdkHome, run_tool};
use rustix::process::{Resource, Rlimit, setrlimit};
use serde_json::Value;
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(120);

/// Ways to spoil a file of the cache.
pub const DAMAGES: [fn(&Path); 6] = [
    |file| flip_bit(file, 0),
    |file| flip_bit(file, 30),
    |file| flip_bit(file, 99),
    |file| flip_bit(file, 100),
    |file| File::options().write(true).open(file).unwrap().set_len(fs::metadata(file).unwrap().len() / 2).unwrap(),
    |file| fs::set_permissions(file, fs::Permissions::from_mode(0o666)).unwrap(),
];

fn flip_bit(file: &Path, percentage: usize) {
    let mut bytes = fs::read(file).unwrap();
    let position = (bytes.len() - 1) * percentage / 100;
    bytes[position] ^= 1;
    fs::write(file, bytes).unwrap();
}

/// Its main class is `Probe`.
pub struct Site(TempDir);

impl Site {
    pub fn new(probe: &str) -> Self {
        let site = Self(TempDir::with_prefix("boot imagé ").unwrap());
        site.compile(".", "Probe", probe);
        site
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn compile(&self, folder: &str, class: &str, text: &str) {
        let (jdk, source) = (JdkHome::find().unwrap(), self.path(&format!("{class}.java")));
        fs::write(&source, text).unwrap();
        run_tool(isolate(&mut jdk.javac(&self.path(folder)), &jdk).arg(source)).unwrap();
    }

    /// `flags` may name another class path than the site's own folder.
    pub fn command(&self, flags: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shujit"));
        isolate(&mut command, &JdkHome::find().unwrap())
            .env("XDG_CACHE_HOME", self.0.path())
            .current_dir(self.0.path());
        command.arg("-cp").arg(self.0.path()).args(flags).args(["Probe", "grüß"]).stdin(Stdio::null());
        command
    }

    /// The cache's files with this extension, once nothing is being written.
    pub fn cached(&self, extension: &str) -> Vec<PathBuf> {
        let started = Instant::now();
        loop {
            let files: Vec<_> = fs::read_dir(self.path("shujit")).unwrap().map(|file| file.unwrap().path()).collect();
            if files.iter().all(|file| file.extension().unwrap() != "draft") {
                return files.into_iter().filter(|file| file.extension().unwrap() == extension).collect();
            }
            assert!(started.elapsed() < PATIENCE, "{files:?}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Runs with an empty cache, and gives the one file with this extension that this leaves.
    pub fn first(&self, extension: &str, flags: &[&str]) -> PathBuf {
        output(&mut self.command(flags));
        let [file] = self.cached(extension).try_into().unwrap();
        file
    }

    /// Runs with and without the cache, checks that both print the same, and gives that.
    #[track_caller]
    pub fn agrees(&self, flags: &[&str], vary: impl Fn(&mut Command) -> &mut Command) -> String {
        let (shared, unshared) = (output(vary(&mut self.command(flags))), [flags, &["-Xshare:off"]].concat());
        assert_eq!(shared, output(vary(&mut self.command(&unshared))));
        shared
    }

    /// What `-Xstats` says of a run.
    pub fn figures(&self, flags: &[&str]) -> Value {
        output(&mut self.command(&[flags, &["-Xstats:figures.json"]].concat()));
        serde_json::from_reader(File::open(self.path("figures.json")).unwrap()).unwrap()
    }
}

#[track_caller]
pub fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Checks that only its user can read `file`, and that it holds none of `secrets`.
#[track_caller]
pub fn assert_private(file: &Path, secrets: &[&str]) {
    let bytes = fs::read(file).unwrap();
    for secret in secrets {
        assert!(!bytes.windows(secret.len()).any(|window| window == secret.as_bytes()), "{secret}");
    }
    assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o777, 0o600);
}

/// Makes the disk seem full to `command` once a file has `bytes`.
pub fn limit_file_size(command: &mut Command, bytes: u64) -> &mut Command {
    let limit = Rlimit { current: Some(bytes), maximum: Some(bytes) };
    // SAFETY: setting a limit is safe after a fork.
    unsafe { command.pre_exec(move || Ok(setrlimit(Resource::Fsize, limit)?)) }
}
