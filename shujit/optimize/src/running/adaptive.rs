//! The plug-in: the stitcher, with the optimiser watching it.

use std::io;
use std::sync::OnceLock;
use std::time::Duration;

use jvm_abi::stack_pointer;
use jvm_runtime::{Class, CompiledCode, Compiler, Method, Thread, World, spawn};
use shujit_stitch::{Stitched, Stitcher, Watcher};
use shujit_x64::{Code, CodeCache, has_intrinsic_entry};

use super::registry::{Registry, Statistics};
use super::settings::Settings;
use super::worker;
use crate::backend::Backend;
use crate::history::Ticking;
use crate::journal::LISTENER;

/// Inlining recurses, as deep as calls are inlined.
const WORKER_STACK_BYTES: usize = 4 << 20;
const STOP_CHECK_PERIOD: Duration = Duration::from_micros(200);

/// Both tiers. A process has one.
pub struct Adaptive {
    registry: &'static Registry,
    settings: Settings,
    /// Whether the compiler's thread could be started, once that was tried.
    has_worker: OnceLock<bool>,
}

static ADAPTIVE: OnceLock<Adaptive> = OnceLock::new();

impl Adaptive {
    /// Makes both compilers. It fails where memory cannot be executable.
    ///
    /// On a processor that lacks the optimiser's instructions, methods stay stitched.
    pub fn create(settings: Settings) -> Result<&'static Adaptive, &'static io::Error> {
        let watcher = Backend::is_supported().then_some(&Policy as &dyn Watcher);
        let stitcher = Stitcher::create(shujit_stitch::Settings { watcher, ..settings.stitcher })?;
        let registry = Registry::create(stitcher, CodeCache::get()?);
        Ok(ADAPTIVE.get_or_init(|| Adaptive { registry, settings, has_worker: OnceLock::new() }))
    }

    /// The process's, if it has both tiers.
    pub fn get() -> Option<&'static Adaptive> {
        ADAPTIVE.get().filter(|_| Backend::is_supported())
    }

    /// Has `method` optimised soon, with the profile that it has now. It has been stitched.
    pub fn request(&'static self, method: &'static Method) {
        self.registry.history.request(method);
        self.start_worker();
    }

    /// The first tier.
    pub fn stitcher(&self) -> &'static Stitcher {
        self.registry.stitcher
    }

    /// What the second tier has done so far.
    pub fn statistics(&self) -> Statistics {
        self.registry.statistics.lock().unwrap().clone()
    }

    /// The compiler's thread starts with the first request.
    fn start_worker(&'static self) -> bool {
        let serve = |thread: &mut Thread| worker::serve(thread, self.registry, self.settings);
        *self.has_worker.get_or_init(|| spawn(WORKER_STACK_BYTES, |_| serve).is_ok())
    }

    /// A thread cannot stop while it waits here, so it gives up waiting when it is asked to.
    fn has_asked(&'static self, thread: &Thread) {
        if self.start_worker() && self.settings.is_in_foreground {
            while !self.registry.history.await_answers(STOP_CHECK_PERIOD) && !thread.must_poll(stack_pointer()) {}
        }
    }
}

/// Passes the stitcher's ticks on to the history.
#[derive(Debug)]
struct Policy;

/// A method with its count of calls, unless those go to a hand-written entry.
fn replaceable(code: &Stitched) -> Option<Ticking> {
    let hot = Ticking { method: code.method(), invocations: code.profile()?.invocations() };
    Some(hot).filter(|hot| !has_intrinsic_entry(hot.method))
}

/// The plug-in, unless a tool is holding it back.
fn attentive() -> Option<&'static Adaptive> {
    ADAPTIVE.get().filter(|_| !LISTENER.get().is_some_and(|listener| listener.holds_back()))
}

impl Watcher for Policy {
    fn called(&self, thread: &Thread, code: &'static Stitched, caller: &dyn Fn() -> Option<&'static Stitched>) {
        let Some((adaptive, hot)) = attentive().zip(replaceable(code)) else { return };
        if adaptive.registry.history.called(hot, || caller().and_then(replaceable)) {
            adaptive.has_asked(thread);
        }
    }

    fn looped(&self, thread: &Thread, code: &'static Stitched, bci: usize) -> Option<usize> {
        let (adaptive, hot) =
            (attentive()?, replaceable(code).unwrap_or(Ticking { method: code.method(), invocations: 0 }));
        let entry = adaptive.registry.history.looped(hot, bci as u16);
        if entry == Err(true) {
            adaptive.has_asked(thread);
        }
        entry.ok()
    }
}

impl Compiler for Adaptive {
    fn threshold(&self) -> u32 {
        self.stitcher().threshold()
    }

    fn time_spent(&self) -> Duration {
        self.stitcher().time_spent() + self.statistics().time
    }

    fn compile(&self, thread: &Thread, method: &'static Method) {
        self.stitcher().compile(thread, method);
    }

    fn loop_entry(&self, thread: &Thread, method: &'static Method, bci: usize) -> Option<usize> {
        self.stitcher().loop_entry(thread, method, bci)
    }

    fn code_at(&self, return_address: usize) -> Option<&dyn CompiledCode> {
        self.registry.cache.code_at(return_address)
    }

    fn origin_of(&self, address: usize) -> Option<(&'static str, &'static Method)> {
        self.registry.cache.origin_of(address)
    }

    fn null_trap(&self, address: usize) -> Option<usize> {
        self.registry.cache.null_trap(address)
    }

    fn class_linked(&self, thread: &mut Thread, class: &'static Class) {
        self.stitcher().class_linked(thread, class);
        self.registry.class_linked(thread, class);
    }

    fn hooks_changed(&self, world: &World<'_>) {
        self.stitcher().hooks_changed(world);
        self.registry.hooks_changed(world);
    }

    fn can_invalidate(&self, world: &World<'_>) -> bool {
        self.registry.can_invalidate(world)
    }

    fn forget_loads(&self, stopped: &Thread, is_wanted: &dyn Fn(&Method) -> bool) -> bool {
        self.registry.forget_loads(stopped, is_wanted)
    }

    fn continued(&self, thread: &Thread) {
        self.registry.redirect_invalid_frames(thread);
    }

    fn unload(&self, world: &World<'_>, is_dead: &dyn Fn(&Class) -> bool) {
        self.registry.unload(world, is_dead);
        self.stitcher().unload(world, is_dead);
    }
}
