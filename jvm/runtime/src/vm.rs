//! The process's one VM: its settings and its plug-ins.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use jvm_heap::Heap;

use crate::plugins::{Compiler, Interpreter, Library};

/// The settings that the runtime acts on.
#[derive(Clone, Debug)]
pub struct Config {
    /// `-Xmx`.
    pub max_heap: usize,
    /// `-Xms`, or 0.
    pub initial_heap: usize,
    /// `-Xmn`, or 0.
    pub young_heap: usize,
    /// `-XX:ParallelGCThreads`, or 0.
    pub collector_threads: usize,
    /// Whether the process may have only so much address space.
    pub has_few_addresses: bool,
    /// `-XX:MaxMetaspaceSize`.
    pub max_metadata: usize,
    /// `-Xss`.
    pub stack_size: usize,
    /// Collect and verify the heap after this many allocations; 0 for never.
    pub stress_gc: u32,
    /// The JDK's release number, which limits class file versions.
    pub java_release: u16,
    /// `--enable-preview`.
    pub allows_preview: bool,
    /// Whether classes from outside the JDK are verified.
    pub verifies: bool,
    /// Whether `finalize` methods are called.
    pub finalizes: bool,
    /// `-verbose:gc`.
    pub logs_collections: bool,
    /// `-XX:MaxJavaStackTraceDepth`; 0 for no limit.
    pub max_trace_depth: usize,
    /// `-XX:+ExitOnOutOfMemoryError`.
    pub exits_on_out_of_memory: bool,
    /// `-XX:ErrorFile`.
    pub error_file: Option<PathBuf>,
}

impl Config {
    /// The defaults, which are `java`'s, for a JDK of this release.
    pub fn new(java_release: u16, max_heap: usize) -> Self {
        Self {
            max_heap,
            initial_heap: 0,
            young_heap: 0,
            collector_threads: 0,
            has_few_addresses: false,
            max_metadata: usize::MAX,
            stack_size: 1 << 20,
            stress_gc: 0,
            java_release,
            allows_preview: false,
            verifies: true,
            finalizes: true,
            logs_collections: false,
            max_trace_depth: 1024,
            exits_on_out_of_memory: false,
            error_file: None,
        }
    }

    /// How many frames a stack trace may have.
    pub fn trace_limit(&self) -> usize {
        if self.max_trace_depth == 0 { usize::MAX } else { self.max_trace_depth }
    }
}

/// The VM.
pub struct Vm {
    /// Its settings.
    pub config: Config,
    /// Its heap.
    pub heap: Heap,
    /// The class library.
    pub library: &'static dyn Library,
    /// The engine of last resort.
    pub interpreter: &'static dyn Interpreter,
    /// The compiler, if there is one.
    pub compiler: Option<&'static dyn Compiler>,
    /// Whether collections are logged now.
    pub logs_collections: AtomicBool,
    /// When it was made.
    pub started: Instant,
    /// The compiler's threshold, if there is one.
    pub(crate) compile_threshold: Option<u32>,
}

static VM: OnceLock<Vm> = OnceLock::new();

/// The VM, once [`Vm::create`] has run.
#[inline(always)]
pub fn vm() -> &'static Vm {
    VM.get().expect("the VM has been created")
}

impl Vm {
    /// Makes it the one that [`vm`] gives.
    pub(crate) fn install(self) -> &'static Vm {
        VM.get_or_init(|| self)
    }
}
