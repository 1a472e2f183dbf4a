//! Making the VM: its heap, its metadata, the stubs and the handlers of faults.

use std::io;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use jvm_heap::Heap;

use crate::faults::install_handlers;
use crate::invoke::enter_from_compiled;
use crate::meta::map_metadata;
use crate::plugins::{Compiler, Interpreter, Library};
use crate::threads::can_fence_all_threads;
use crate::vm::{Config, Vm};

impl Vm {
    /// Makes the VM, with no class and no thread. The first thread calls `Thread::load_core_classes`.
    pub fn create(
        config: Config,
        library: &'static dyn Library,
        interpreter: &'static dyn Interpreter,
        compiler: Option<&'static dyn Compiler>,
    ) -> io::Result<&'static Vm> {
        let started = Instant::now();
        // Asking is quick only now, before any thread has started.
        can_fence_all_threads();
        let no_addresses = |error: io::Error| match error.kind() {
            io::ErrorKind::OutOfMemory => {
                io::Error::other("the system refuses it addresses: raise `ulimit -v`, or lower -Xmx")
            }
            _ => error,
        };
        let heap = Heap::new(jvm_heap::Config {
            initial_bytes: config.initial_heap,
            young_bytes: config.young_heap,
            max_threads: config.collector_threads,
            saves_addresses: config.has_few_addresses,
            verify: config.stress_gc != 0,
            ..jvm_heap::Config::new(config.max_heap)
        })
        .map_err(no_addresses)?;
        map_metadata().map_err(no_addresses)?;
        jvm_abi::install_stubs(enter_from_compiled)?;
        let compile_threshold = compiler.map(Compiler::threshold);
        let logs_collections = AtomicBool::new(config.logs_collections);
        let vm =
            Vm { config, heap, library, interpreter, compiler, logs_collections, started, compile_threshold }.install();
        install_handlers();
        Ok(vm)
    }
}
