//! The second step: gives each one-word VM flag its meaning. Later flags override earlier ones.

use std::env;
use std::ffi::{OsStr, OsString};

use anyhow::{Context, Result, bail, ensure};
use jvm_heap::MAX_HEAP_BYTES;

use super::text::{parse_size, split_at, strip_prefix};
use super::{hotspot_flags, module_flags};
use crate::engine::{ENGINES, Engine};
use crate::options::{Memory, Options, Stats, Verification};

/// Flags whose effect we lack, by prefix, and what they need.
const REFUSED: &[(&str, &str)] = &[
    ("-javaagent", "Java agents"),
    ("-agentlib", "JVM TI"),
    ("-agentpath", "JVM TI"),
    ("-Xrun", "JVM TI"),
    ("-Xcheck:jni", "checking of JNI calls"),
    ("-verbose:", "such report; it has -verbose:class, -verbose:gc and -Xlog:jit"),
    ("-Xlog", "unified logging; it has -Xlog:jit, -verbose:class and -verbose:gc"),
    ("-splash:", "splash screen"),
    ("-Xbootclasspath", "way to replace the boot class path; use --patch-module"),
    ("-XX:StartFlightRecording", "flight recorder"),
];

/// Flags that only tune HotSpot, or that it ignores too.
const IGNORED: &[&str] = &["-Xnoclassgc", "-Xdebug", "-Xnoagent", "-Xlog:disable", "-Xlog:all=off"];

/// Properties by which the launcher talks to the VM. They are not among the input arguments.
const LAUNCHER_PROPERTIES: &[&str] = &["-Djava.class.path", "-Dsun.java.command", "-Dsun.java.launcher"];

// HotSpot's own limits, so that the same command lines are accepted.
const MIN_HEAP: u64 = 2 << 20;
const MIN_STACK: u64 = 136 << 10;
const MAX_STACK: u64 = 1 << 30;

/// What 32-bit references reach.
const MOST_HEAP_GIGABYTES: u64 = MAX_HEAP_BYTES.div_ceil(1 << 30) as u64;

/// Applies `flags` in order, and passes over unknown ones if `is_lenient`.
///
/// `java_compiler` is the variable `JAVA_COMPILER`.
pub fn apply(
    flags: Vec<OsString>,
    is_lenient: bool,
    java_compiler: Option<OsString>,
    options: &mut Options,
    notes: &mut Vec<String>,
) -> Result<()> {
    options.set_property("java.class.path", "");
    let is_lenient = is_lenient || flags.iter().any(|flag| flag == "-XX:+IgnoreUnrecognizedVMOptions");
    let mut parser = Parser { options, notes, engine: None, interpret_only: false };
    for flag in flags {
        let known = parser.apply(&flag)?;
        ensure!(known || is_lenient, "Unrecognized option: {} (see --help)", flag.display());
        if LAUNCHER_PROPERTIES.iter().all(|prefix| strip_prefix(&flag, prefix).is_none()) {
            parser.options.input_arguments.push(flag);
        }
    }
    parser.choose_engine(java_compiler);
    check_sizes(&mut options.memory)
}

struct Parser<'a> {
    options: &'a mut Options,
    notes: &'a mut Vec<String>,
    /// The last `-Xengine`.
    engine: Option<Engine>,
    /// Whether `-Xint` came after every `-Xengine`, `-Xcomp` and `-Xmixed`.
    interpret_only: bool,
}

impl Parser<'_> {
    /// Applies one flag, and tells whether we know it. Those that may hold any bytes come first.
    fn apply(&mut self, flag: &OsStr) -> Result<bool> {
        if let Some(definition) = strip_prefix(flag, "-D") {
            self.define(definition);
        } else if let Some(path) = strip_prefix(flag, "-Xbootclasspath/a:") {
            self.options.boot_class_path.extend(env::split_paths(path));
            let whole_path = env::join_paths(&self.options.boot_class_path)?;
            self.options.set_property("jdk.boot.class.path.append", whole_path);
        } else if let Some(file) = strip_prefix(flag, "-Xstats:") {
            ensure!(!file.is_empty(), "-Xstats: requires a file name");
            self.options.stats = Some(Stats::Json(file.into()));
        } else if !module_flags::apply(flag, self.options)? {
            let flag = flag.to_string_lossy();
            return Ok(self.apply_switch(&flag) || self.apply_assertion(&flag) || self.apply_setting(&flag)?);
        }
        Ok(true)
    }

    fn define(&mut self, definition: &OsStr) {
        let (name, value) = split_at(definition, b'=');
        if module_flags::is_reserved(name) {
            self.warn(format!("ignoring -D{}, which is reserved for the module options", name.display()));
        } else if !name.is_empty() {
            self.options.set_property(name, value.unwrap_or_default());
        }
    }

    fn apply_switch(&mut self, flag: &str) -> bool {
        let options = &mut *self.options;
        match flag {
            "-Xint" | "-Xmixed" | "-Xcomp" => {
                self.interpret_only = flag == "-Xint";
                options.compile_eagerly = flag == "-Xcomp";
            }
            "-Xintrinsics:on" | "-Xintrinsics:off" => options.disable_intrinsics = flag.ends_with("off"),
            "-Xstats" => options.stats = Some(Stats::Stderr),
            "-Xlog:jit" => options.logs_code = true,
            "-Xperfmap" => options.writes_perf_map = true,
            "-Xcount" => options.counts_dispatches = true,
            "-Xshare:auto" | "-Xshare:on" | "-Xshare:off" => options.disable_sharing = flag.ends_with("off"),
            "-Xrs" => options.reduce_signals = true,
            "-Xverify" | "-Xverify:all" => options.verification = Verification::All,
            "-Xverify:remote" => options.verification = Verification::Remote,
            "-Xverify:none" => options.verification = Verification::None,
            "-verbose" | "-verbose:class" | "-Xlog:class+load" => options.verbose_class = true,
            "-verbose:gc" | "-verbosegc" | "-Xlog:gc" => options.verbose_gc = true,
            "-Xbatch" => options.compile_in_foreground = true,
            "-Xstress:deopt" => options.stress_deoptimization = true,
            "-esa" | "-enablesystemassertions" => options.assertions.system = true,
            "-dsa" | "-disablesystemassertions" => options.assertions.system = false,
            "--enable-preview" => options.enable_preview = true,
            "--finalization=enabled" => options.disable_finalization = false,
            "--finalization=disabled" => options.disable_finalization = true,
            _ => return IGNORED.contains(&flag),
        }
        true
    }

    fn apply_assertion(&mut self, flag: &str) -> bool {
        let (name, scope) = flag.split_once(':').unwrap_or((flag, ""));
        let enabled = match name {
            "-ea" | "-enableassertions" => true,
            "-da" | "-disableassertions" => false,
            _ => return false,
        };
        let assertions = &mut self.options.assertions;
        match scope.strip_suffix("...") {
            Some(package) => assertions.packages.push((package.to_owned(), enabled)),
            None if scope.is_empty() => assertions.user = enabled,
            None => assertions.classes.push((scope.to_owned(), enabled)),
        }
        true
    }

    /// Flags that carry a value.
    fn apply_setting(&mut self, flag: &str) -> Result<bool> {
        if let Some((_, lack)) = REFUSED.iter().find(|(prefix, _)| flag.starts_with(prefix)) {
            bail!("{flag} is not supported: shujit has no {lack}");
        }
        if let Some((size, text)) = size_named(flag, &mut self.options.memory) {
            *size =
                Some(parse_size(text).with_context(|| format!("invalid size in {flag}: write it as 512k, 64m or 2g"))?);
        } else if let Some(setting) = flag.strip_prefix("-XX:") {
            hotspot_flags::apply(setting, self.options, self.notes)?;
        } else if let Some(name) = flag.strip_prefix("-Xengine:") {
            let names = || ENGINES.iter().map(|info| info.name).collect::<Vec<_>>().join(", ");
            let engine =
                Engine::named(name).with_context(|| format!("unknown engine in {flag}: choose from {}", names()))?;
            (self.engine, self.interpret_only) = (Some(engine), false);
        } else if let Some(count) = flag.strip_prefix("-Xstress:gc=") {
            self.options.stress_gc = Some(count.parse().ok().with_context(|| format!("{flag} needs a count above 0"))?);
        } else if let Some(mode) = flag.strip_prefix("--sun-misc-unsafe-memory-access=") {
            ensure!(["allow", "warn", "debug", "deny"].contains(&mode), "{flag} must be allow, warn, debug or deny");
            self.options.set_property("sun.misc.unsafe.memory.access", mode);
        } else if flag.starts_with("--illegal-access=") {
            self.warn(format!("ignoring {flag}; support was removed in JDK 17"));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Flags come first, then the property `java.compiler`, then the variable, as they did for JDK 1.1's JITs.
    fn choose_engine(&mut self, java_compiler: Option<OsString>) {
        let compiler = self.options.property("java.compiler").map(OsStr::to_owned).or(java_compiler);
        self.options.engine = match (self.engine, compiler) {
            _ if self.interpret_only => Engine::Interpreter,
            (Some(engine), _) => engine,
            (None, Some(name)) if !self.options.compile_eagerly && name != "shujit" => self.engine_for_compiler(&name),
            (None, _) => Engine::default(),
        };
    }

    fn engine_for_compiler(&mut self, name: &OsStr) -> Engine {
        if name.is_empty() || name.eq_ignore_ascii_case("NONE") {
            return Engine::Interpreter;
        }
        self.warn(format!("there is no JIT compiler `{}`; using shujit", name.display()));
        Engine::default()
    }

    fn warn(&mut self, warning: String) {
        self.notes.push(format!("shujit warning: {warning}"));
    }
}

/// The size that a flag such as `-Xmx64m` sets, and the text of its value.
fn size_named<'a>(flag: &'a str, memory: &'a mut Memory) -> Option<(&'a mut Option<u64>, &'a str)> {
    let sizes = [
        ("-Xmx", &mut memory.max_heap),
        ("-Xms", &mut memory.initial_heap),
        ("-Xmn", &mut memory.young_heap),
        ("-Xss", &mut memory.thread_stack),
    ];
    sizes.into_iter().find_map(|(prefix, size)| Some((size, flag.strip_prefix(prefix)?)))
}

fn check_sizes(memory: &mut Memory) -> Result<()> {
    // Zero asks for the default.
    for size in [&mut memory.initial_heap, &mut memory.thread_stack, &mut memory.max_ram] {
        size.take_if(|size| *size == 0);
    }
    for (flag, size) in [("-Xmx", memory.max_heap), ("-Xms", memory.initial_heap)] {
        ensure!(
            size <= Some(MOST_HEAP_GIGABYTES << 30),
            "the heap size ({flag}) is too large: give at most {MOST_HEAP_GIGABYTES}g"
        );
    }
    if let Some(max_heap) = memory.max_heap {
        ensure!(max_heap >= MIN_HEAP, "the maximum heap size (-Xmx) is too small: give at least {}m", MIN_HEAP >> 20);
        ensure!(
            memory.initial_heap <= Some(max_heap),
            "the initial heap size (-Xms) is larger than the maximum heap size (-Xmx)"
        );
    }
    ensure!(
        memory.thread_stack.is_none_or(|size| (MIN_STACK..=MAX_STACK).contains(&size)),
        "the thread stack size (-Xss) must be between {}k and {}g",
        MIN_STACK >> 10,
        MAX_STACK >> 30
    );
    Ok(())
}
