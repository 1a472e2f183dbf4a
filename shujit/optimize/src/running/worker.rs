//! The compiler's thread.

use std::sync::atomic::AtomicU32;
use std::time::Duration;

use jvm_runtime::clock::processor_time;
use jvm_runtime::{Thread, trim_native_heap};
use shujit_stitch::evict_if_full;
use shujit_x64::{Space, reports};

use super::deoptimize::EXITS;
use super::optimized::{Effort, Optimized, Origin};
use super::registry::Registry;
use super::settings::Settings;
use crate::backend::{Backend, Options, Output};
use crate::build::{Objects, RootCache};
use crate::call_outs::Thunks;
use crate::history::Request;
use crate::ir::Isa;
use crate::journal::Report;
use crate::parse::{Parsed, Sources, parse};
use crate::passes::optimize;

/// After this long without work, the thread gives its buffers back.
const IDLE_TIME: Duration = Duration::from_secs(2);
/// It does so too after a graph of this many nodes, whose buffers are far larger than the usual one needs.
const LARGE_GRAPH_NODES: usize = 1000;

struct Worker {
    registry: &'static Registry,
    settings: Settings,
    sources: Sources,
    backend: Backend,
    thunks: &'static Thunks,
}

/// Compiles what is asked for, for ever.
pub fn serve(thread: &mut Thread, registry: &'static Registry, settings: Settings) {
    let Some(thunks) = Thunks::new(registry.cache, EXITS) else { return };
    let (thunks, mut roots) = (&*Box::leak(Box::new(thunks)), RootCache::default());
    let sources = Sources::new(registry.stitcher, &registry.history, settings.stitcher.uses_intrinsics);
    let mut worker = Worker { registry, settings, sources, backend: Backend::new(thunks), thunks };
    loop {
        registry.sweep_if_due(thread);
        thread.enter_safe();
        if registry.history.await_request(IDLE_TIME) {
            let _profiles_stay = registry.cache.hold();
            worker.serve_one(&mut Objects::new(thread, &mut roots));
        } else {
            worker.free_buffers();
            registry.history.await_request(Duration::MAX);
        }
        thread.leave_safe();
    }
}

impl Worker {
    fn free_buffers(&mut self) {
        self.sources.clear();
        self.backend = Backend::new(self.thunks);
        trim_native_heap();
    }

    fn serve_one(&mut self, objects: &mut Objects<'_>) {
        let registry = self.registry;
        let taken =
            objects.pin_all(|| registry.history.take_request().into_iter().collect(), |request| request.method.class());
        let Some(&request) = taken.first() else { return };
        // Hot code goes into the cache's slack rather than wait. But without stitched code, there is no profile.
        evict_if_full(registry.cache);
        if registry.stitcher.code_of(request.method).is_none() {
            return registry.history.failed(request, false);
        }
        let mut report = Report::wanted_for(request);
        let compiled = self.compile(objects, request, &mut report);
        report.into_iter().for_each(Report::deliver);
        let Some((space, code)) = compiled else { return registry.history.failed(request, !registry.cache.is_full()) };
        let (Effort { bytecode_bytes, node_count, time }, code_bytes) = (code.effort, space.range().len());
        objects.while_running(|| registry.install(request, space, code, node_count));
        if node_count >= LARGE_GRAPH_NODES {
            self.free_buffers();
        }
        let mut done = registry.statistics.lock().unwrap();
        done.methods += 1;
        done.loop_entries += usize::from(request.loop_bci.is_some());
        done.bytecode_bytes += bytecode_bytes;
        done.code_bytes += code_bytes;
        done.time += time;
    }

    fn compile(
        &mut self,
        objects: &mut Objects<'_>,
        Request { method, loop_bci }: Request,
        report: &mut Option<Report>,
    ) -> Option<(Space, Optimized)> {
        let (started, decisions) = (processor_time(), report.as_mut().map(|report| &mut report.decisions));
        let Parsed { graph, leaf_methods, bytecode_bytes } =
            parse(objects, &mut self.sources, method, loop_bci.map(usize::from), decisions)?;
        let (graph, order) = optimize(graph, objects, Isa::detect(self.settings.highest_avx_level), |pass, graph| {
            report.iter_mut().for_each(|report| report.graphs.push((pass, graph.to_string())))
        });
        let cache = self.registry.cache;
        let stress_countdown = cache.data(self.settings.stresses_deoptimization.into(), |_| AtomicU32::new(0))?;
        let options = Options {
            is_entry: loop_bci.is_none(),
            stress_countdown: stress_countdown.first().map(|_| stress_countdown.address(0)),
            keeps_marks: report.is_some() || reports::has_profiler(),
        };
        let output = self.backend.generate(&graph, &order, options)?;
        let space = cache.allocate(output.code.size())?;
        report.iter_mut().for_each(|report| report.add_code(&graph, &output, space.range().start, self.thunks));
        let Output { code, points, tail, marks } = output;
        space.write(0, &code.finish(space.range().start));
        let node_count = order.blocks.iter().map(|&block| graph[block].nodes.len() + 1).sum();
        let (is_retired, is_invalid, exits) = Default::default();
        let optimized = Optimized {
            start: space.range().start,
            loop_bci,
            effort: Effort { bytecode_bytes, node_count, time: processor_time() - started },
            origins: marks
                .iter()
                .map(|mark| Origin {
                    offset: mark.offset as u32,
                    site: graph[mark.node].site,
                    has_frame: mark.has_frame,
                })
                .collect(),
            tail,
            points,
            scopes: graph.scopes.into(),
            leaf_methods: leaf_methods.into(),
            unhooked: objects.unhooked[..].into(),
            classes: objects.pinned_classes().into(),
            on_fault: EXITS.deoptimize,
            on_eviction: |code| Registry::get().withdraw(code),
            is_retired,
            is_invalid,
            exits,
            stress_countdown,
        };
        Some((space, optimized))
    }
}
