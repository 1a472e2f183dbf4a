//! What a command line asks for, as plain data. [`crate::command_line`] fills it in.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;

use jvm_jdk::Assertions;

use crate::engine::Engine;

/// Everything that the command line and the environment say. `None` leaves a choice to the VM.
#[derive(Debug, Default, PartialEq)]
pub struct Options {
    pub action: Action,
    /// The arguments of `main`. For a source file, its path comes first, as the source launcher expects.
    pub arguments: Vec<OsString>,
    /// `--dry-run`: load the main class, but do not call it.
    pub dry_run: bool,
    /// `-showversion`: print the version before the action.
    pub show_version: Option<Stream>,
    /// The whole `-XshowSettings[:section]` flag, as `LauncherHelper.showSettings` takes it.
    pub show_settings: Option<String>,
    /// System properties, each name once: `-D`, `java.class.path`, `jdk.module.*` and what other flags imply.
    /// `sun.java.command` depends on the JDK, and comes from [`Options::java_command`].
    pub properties: Vec<(OsString, OsString)>,
    /// What `RuntimeMXBean.getInputArguments` reports.
    pub input_arguments: Vec<OsString>,
    /// `-Xbootclasspath/a`: searched by the boot loader after the JDK's modules.
    pub boot_class_path: Vec<PathBuf>,
    /// `--patch-module`: searched before the named module. The VM sees to those of the boot loader.
    pub module_patches: Vec<(OsString, Vec<PathBuf>)>,
    pub assertions: Assertions,
    pub memory: Memory,
    pub verification: Verification,
    pub enable_preview: bool,
    pub engine: Engine,
    /// `-Xcomp`: compile each method before its first call.
    pub compile_eagerly: bool,
    /// `-Xbatch`: wait for the optimiser.
    pub compile_in_foreground: bool,
    /// `-Xcount`: an engine that does not compile counts the instructions that it dispatches.
    pub counts_dispatches: bool,
    /// `-Xshare:off`.
    pub disable_sharing: bool,
    /// `-Xintrinsics:off`.
    pub disable_intrinsics: bool,
    /// `-Xstress:gc=N`: collect and verify the heap every N allocations.
    pub stress_gc: Option<NonZeroU64>,
    /// `-Xstress:deopt`.
    pub stress_deoptimization: bool,
    /// `-XX:UseAVX`.
    pub highest_avx_level: Option<u8>,
    pub stats: Option<Stats>,
    pub verbose_class: bool,
    pub verbose_gc: bool,
    /// `-Xlog:jit`.
    pub logs_code: bool,
    /// `-Xperfmap`.
    pub writes_perf_map: bool,
    /// `-Xrs`: leave SIGINT, SIGTERM, SIGHUP and SIGQUIT alone.
    pub reduce_signals: bool,
    /// `-XX:ActiveProcessorCount`.
    pub processor_count: Option<NonZeroU32>,
    /// `-XX:MaxJavaStackTraceDepth`; 0 means no limit.
    pub max_stack_trace_depth: Option<u32>,
    /// `-XX:+DisableExplicitGC`.
    pub disable_explicit_gc: bool,
    /// `-XX:+ExitOnOutOfMemoryError`.
    pub exit_on_out_of_memory: bool,
    /// `-XX:ErrorFile`.
    pub error_file: Option<PathBuf>,
    /// `-XX:-ShowCodeDetailsInExceptionMessages`: a `NullPointerException` gets no helpful message.
    pub plain_null_messages: bool,
    /// `--finalization=disabled`.
    pub disable_finalization: bool,
}

/// The one thing that a run is for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Action {
    /// No program was named: print the usage, and fail.
    #[default]
    Nothing,
    Run(Program),
    Help(Stream),
    ExtraHelp(Stream),
    Version(Stream),
    /// `--full-version`: one line, with the JDK's build.
    FullVersion(Stream),
    /// `--api-jar`: the path of a jar of the built-in classes.
    ApiJar,
    ListModules,
    DescribeModule(OsString),
    /// `--validate-modules`: booting the module system does the work.
    ValidateModules,
}

/// Where the main class comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Program {
    Class(OsString),
    Jar(OsString),
    /// `module` or `module/class`.
    Module(OsString),
    /// A source file, whose path is the first of [`Options::arguments`].
    Source,
}

/// Flags with one dash answer on standard error; their twins with two, on standard output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// Sizes, in bytes.
#[derive(Debug, Default, PartialEq)]
pub struct Memory {
    pub max_heap: Option<u64>,
    pub initial_heap: Option<u64>,
    pub young_heap: Option<u64>,
    pub thread_stack: Option<u64>,
    /// `-XX:MaxRAM`: what to take for the machine's memory.
    pub max_ram: Option<u64>,
    pub max_metadata: Option<u64>,
    pub max_code: Option<u64>,
    /// `-XX:ParallelGCThreads`, or 0.
    pub collector_threads: usize,
    /// `-XX:MaxRAMPercentage`: the share of the machine's memory that is the heap's limit without `max_heap`.
    pub max_ram_percentage: Option<f64>,
}

/// Whose classes are verified.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verification {
    None,
    /// All but the boot loader's.
    #[default]
    Remote,
    All,
}

/// Where `-Xstats` reports at exit.
#[derive(Debug, PartialEq, Eq)]
pub enum Stats {
    Stderr,
    Json(PathBuf),
}

impl Options {
    /// The value of a system property.
    pub fn property(&self, name: &str) -> Option<&OsStr> {
        self.properties.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_os_str())
    }

    /// Sets a system property, replacing any earlier value.
    pub fn set_property(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        let name = name.into();
        self.properties.retain(|(key, _)| *key != name);
        self.properties.push((name, value.into()));
    }

    /// The value of `sun.java.command` on the JDK of that feature release.
    pub fn java_command(&self, feature: u32) -> Option<OsString> {
        let Action::Run(program) = &self.action else { return None };
        let mut command = program.target(feature).to_owned();
        for argument in &self.arguments {
            command.extend([OsStr::new(" "), argument]);
        }
        Some(command)
    }
}

impl Program {
    /// The `mode` argument of `LauncherHelper.checkAndLoadMain`: its constants `LM_CLASS` to `LM_SOURCE`.
    pub fn launch_mode(&self) -> i32 {
        match self {
            Self::Class(_) => 1,
            Self::Jar(_) => 2,
            Self::Module(_) => 3,
            Self::Source => 4,
        }
    }

    /// The `what` argument of `LauncherHelper.checkAndLoadMain` on the JDK of that feature release.
    pub fn target(&self, feature: u32) -> &OsStr {
        const SOURCE_LAUNCHER_RENAMED: u32 = 22;
        match self {
            Self::Class(name) | Self::Jar(name) | Self::Module(name) => name,
            Self::Source if feature < SOURCE_LAUNCHER_RENAMED => {
                "jdk.compiler/com.sun.tools.javac.launcher.Main".as_ref()
            }
            Self::Source => "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher".as_ref(),
        }
    }
}

impl Stream {
    /// Writes `text`. A closed pipe, as in `shujit --help | head`, is no failure.
    pub fn print(self, text: &str) {
        let _ = match self {
            Self::Stdout => io::stdout().write_all(text.as_bytes()),
            Self::Stderr => io::stderr().write_all(text.as_bytes()),
        };
    }
}
