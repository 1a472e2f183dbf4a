//! The compiler's thread.

use std::sync::atomic::AtomicU32;
use std::time::Duration;

use jvm_runtime::Thread;
use shujit_x64::Space;

use super::adaptive::Settings;
use super::deoptimize::EXITS;
use super::optimized::Optimized;
use super::registry::Registry;
use crate::backend::{Backend, Options, Output};
use crate::build::{Objects, RootCache};
use crate::call_outs::Thunks;
use crate::history::Request;
use crate::ir::Isa;
use crate::parse::{Parsed, Sources, parse};
use crate::passes::optimize;

/// After this long without work, the thread gives its buffers back.
const IDLE_TIME: Duration = Duration::from_secs(2);
/// Set this variable to part of a method's name to see its graph.
const PRINT_VARIABLE: &str = "SHUJIT_PRINT_GRAPH";

struct Worker {
    registry: &'static Registry,
    settings: Settings,
    sources: Sources,
    backend: Backend,
    printed: Option<String>,
}

/// Code with its room, the number of its nodes and the size of its bytecode.
type Compiled = (Space, Optimized, usize, usize);

/// Compiles what is asked for, for ever.
pub fn serve(thread: &mut Thread, registry: &'static Registry, settings: Settings) {
    let Some(thunks) = Thunks::new(registry.cache, EXITS) else { return };
    let (thunks, mut roots) = (&*Box::leak(Box::new(thunks)), RootCache::default());
    let sources = Sources::new(registry.stitcher, &registry.history, settings.stitcher.uses_intrinsics);
    let mut worker = Worker {
        registry,
        settings,
        sources,
        backend: Backend::new(thunks),
        printed: std::env::var(PRINT_VARIABLE).ok(),
    };
    loop {
        registry.sweep_if_due(thread);
        thread.enter_safe();
        if registry.history.await_request(IDLE_TIME) {
            worker.serve_one(&mut Objects::new(thread, &mut roots));
        } else {
            worker.sources.clear();
            worker.backend = Backend::new(thunks);
            registry.history.await_request(Duration::MAX);
        }
        thread.leave_safe();
    }
}

/// How long the current thread has run.
fn processor_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it only writes `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

impl Worker {
    fn serve_one(&mut self, objects: &mut Objects<'_>) {
        let registry = self.registry;
        let taken =
            objects.pin_all(|| registry.history.take_request().into_iter().collect(), |request| request.method.class());
        let (Some(&request), started) = (taken.first(), processor_time()) else { return };
        let Some((space, code, node_count, bytecode_bytes)) = self.compile(objects, request) else {
            return registry.history.failed(request, true);
        };
        let (time, code_bytes) = (processor_time() - started, space.range().len());
        if registry.logs {
            let start = request.loop_bci.map_or(String::new(), |bci| format!(" from {bci}"));
            let sizes =
                format!("{bytecode_bytes} bytes, {node_count} nodes, {code_bytes} of code at {:#x}", code.start);
            eprintln!("[optimize] {}{start}: {sizes}, {} us", request.method, time.as_micros());
        }
        objects.while_running(|| registry.install(request, space, code, node_count));
        let mut done = registry.statistics.lock().unwrap();
        done.methods += 1;
        done.loop_entries += usize::from(request.loop_bci.is_some());
        done.bytecode_bytes += bytecode_bytes;
        done.code_bytes += code_bytes;
        done.time += time;
    }

    fn compile(&mut self, objects: &mut Objects<'_>, Request { method, loop_bci }: Request) -> Option<Compiled> {
        let Parsed { graph, leaf_methods, bytecode_bytes } =
            parse(objects, &mut self.sources, method, loop_bci.map(usize::from))?;
        let (graph, order) = optimize(graph, objects, Isa::detect(self.settings.highest_avx_level));
        if self.printed.as_ref().is_some_and(|part| method.to_string().contains(part)) {
            eprintln!("{method}\n{graph}");
        }
        let cache = self.registry.cache;
        let stress_countdown = cache.data(self.settings.stresses_deoptimization.into(), |_| AtomicU32::new(0))?;
        let options = Options {
            is_entry: loop_bci.is_none(),
            stress_countdown: stress_countdown.first().map(|_| stress_countdown.address(0)),
        };
        let Output { code, points, tail } = self.backend.generate(&graph, &order, options)?;
        let space = cache.allocate(code.size())?;
        space.write(0, &code.finish(space.range().start));
        let node_count = order.blocks.iter().map(|&block| graph[block].nodes.len() + 1).sum();
        let (is_retired, is_invalid, exits) = Default::default();
        let optimized = Optimized {
            start: space.range().start,
            tail,
            points,
            scopes: graph.scopes.into(),
            leaf_methods: leaf_methods.into(),
            unhooked: objects.unhooked[..].into(),
            classes: objects.pinned_classes().into(),
            on_fault: EXITS.deoptimize,
            is_retired,
            is_invalid,
            exits,
            stress_countdown,
        };
        Some((space, optimized, node_count, bytecode_bytes))
    }
}
