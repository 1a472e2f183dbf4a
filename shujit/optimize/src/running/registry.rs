//! Installing code, and giving it up.
//!
//! Code is *retired* when one of its guesses has failed: calls go back to stitched code, and its frames run on.
//! It is *invalid* when it assumes what no longer holds: its frames go to the interpreter as their calls return.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use jvm_abi::CompiledFrame;
use jvm_runtime::{Class, Method, Thread, World};
use rustc_hash::FxHashSet;
use shujit_stitch::Stitcher;
use shujit_x64::{Code, CodeCache, Space, reports};

use super::optimized::{Optimized, TIER};
use crate::history::{History, Request};
use crate::ir::{Reason, Site};

/// Retired code can go on calling itself. After this many exits, its frames are given up too.
const EXITS_BEFORE_INVALIDATING: u32 = 8;
/// Retired code is freed once there is this much of it.
const SWEEP_BYTES: usize = 1 << 20;
/// Under stress, one exit in this many invalidates the code, and the exits grow rarer by a factor of two for each few.
const STRESS_INVALIDATION_PERIOD: u32 = 24;
const STRESS_EXITS_PER_DOUBLING: u32 = 2;

/// What the optimiser has done so far.
#[derive(Clone, Debug, Default)]
pub struct Statistics {
    /// Compilations that gave code.
    pub methods: usize,
    /// Those of them that start in a loop.
    pub loop_entries: usize,
    /// The size of their bytecode, with what they inlined.
    pub bytecode_bytes: usize,
    /// The size of their code.
    pub code_bytes: usize,
    /// The processor time that compiling took.
    pub time: Duration,
    deoptimizations: [usize; Reason::ALL.len()],
}

impl Statistics {
    /// How many frames have gone to the interpreter, by reason.
    pub fn deoptimizations(&self) -> impl Iterator<Item = (&'static str, usize)> {
        Reason::ALL.into_iter().map(Reason::name).zip(self.deoptimizations)
    }
}

/// Knows all optimised code. A process has one.
pub struct Registry {
    pub stitcher: &'static Stitcher,
    pub cache: &'static CodeCache,
    pub history: History,
    pub statistics: Mutex<Statistics>,
    /// The methods that some code takes to have no overrider. Code is installed under its lock.
    leaf_methods: Mutex<FxHashSet<&'static Method>>,
    retired_bytes: AtomicUsize,
}

static REGISTRY: OnceLock<Registry> = OnceLock::new();

impl Registry {
    pub fn create(stitcher: &'static Stitcher, cache: &'static CodeCache) -> &'static Self {
        let (history, statistics, leaf_methods, retired_bytes) = Default::default();
        REGISTRY.get_or_init(|| Self { stitcher, cache, history, statistics, leaf_methods, retired_bytes })
    }

    pub fn get() -> &'static Self {
        REGISTRY.get().expect("the optimiser has been created")
    }

    /// A frame's code, if that is optimised.
    pub fn code_of(&self, frame: CompiledFrame) -> Option<&'static Optimized> {
        self.cache.blob_at(frame.return_address() - 1)?.code_as()
    }

    /// Lets calls or loops enter new code, unless it is out of date already. The thread is not safe.
    pub fn install(&self, request: Request, space: Space, code: Optimized, node_count: usize) {
        let mut leaf_methods = self.leaf_methods.lock().unwrap();
        let start = code.start;
        if code.misses_hooks() || code.leaf_methods.iter().any(|method| method.is_overridden.load(SeqCst)) {
            return self.history.failed(request, false);
        }
        leaf_methods.extend(&code.leaf_methods);
        if space.publish(Box::new(code)).is_none() {
            return self.history.failed(request, false);
        }
        self.history.installed(request, start, node_count);
        if request.loop_bci.is_none() {
            // SAFETY: the code is the method's, and published.
            unsafe { request.method.set_entry(start) };
        }
    }

    /// Sends calls and loops back to the method's stitched code, or to the interpreter if that has been evicted.
    pub fn withdraw(&self, code: &Optimized) {
        let method = code.method();
        if method.entry() == code.start {
            match self.stitcher.code_of(method) {
                // SAFETY: the code is the method's, and published.
                Some(stitched) => unsafe { method.set_entry(stitched.entry()) },
                None => method.discard_code(),
            }
        }
        self.history.withdrawn(method, code.start);
    }

    fn retire(&self, code: &Optimized) {
        if code.is_retired.swap(true, SeqCst) {
            return;
        }
        self.withdraw(code);
        self.history.deoptimized(code.method());
        self.cache.blob_at(code.start).inspect(|blob| {
            blob.retire();
            self.retired_bytes.fetch_add(blob.space.range().len(), Relaxed);
        });
    }

    /// Hears that a frame of the current thread goes to the interpreter. It may collect.
    pub fn note_exit(&self, thread: &mut Thread, code: &Optimized, site: Site, reason: Reason) {
        self.statistics.lock().unwrap().deoptimizations[reason as usize] += 1;
        let (exits, mut chain) = (code.exits.fetch_add(1, Relaxed) + 1, code.chain(site).peekable());
        if let Some((method, bci)) = chain.peek() {
            reports::log(TIER, format_args!("deoptimized {}: {} at {bci} in {method}", code.method(), reason.name()));
        }
        let is_hopeless = match reason {
            Reason::Invalidated => false,
            Reason::Stress => {
                let period = 1u32.checked_shl(exits / STRESS_EXITS_PER_DOUBLING).unwrap_or(u32::MAX);
                let scattered = (code.start as u32 ^ exits).wrapping_mul(jvm_abi::SELECTION_HASH).reverse_bits();
                code.stress_countdown[0].store(period.saturating_add(scattered % (u8::MAX as u32)), Relaxed);
                exits == STRESS_INVALIDATION_PERIOD && self.history.deoptimizations(code.method()) == 0
            }
            _ => {
                let depth = if reason == Reason::Exception { usize::MAX } else { 1 };
                chain.take(depth).for_each(|(method, bci)| self.history.add_trap(method, bci, reason));
                self.retire(code);
                exits >= EXITS_BEFORE_INVALIDATING
            }
        };
        if is_hopeless && !code.is_invalid.load(Relaxed) {
            thread.stop_world_to_invalidate(|world| self.invalidate(world, |other| other.start == code.start));
        }
    }

    /// An allocation has no state, but a thread that is in one soon comes out.
    pub fn can_invalidate(&self, world: &World<'_>) -> bool {
        let others = world.threads().filter(|thread| thread.peer() != world.current().peer());
        !others.filter_map(|thread| self.running_frame(thread)).any(|(frame, code)| code.is_stuck(frame))
    }

    /// A thread's newest frame, if that is optimised. One with a method running above it is in a call, or throwing.
    fn running_frame(&self, thread: &Thread) -> Option<(CompiledFrame, &'static Optimized)> {
        let frame = thread.compiled_frames().next()?;
        thread.activations().next().filter(|top| top.frame == frame.frame_pointer())?;
        Some((frame, self.code_of(frame)?))
    }

    /// Sends the frame to the interpreter. Older frames read memory again anyway, as their calls return.
    pub fn forget_loads(&self, stopped: &Thread, is_wanted: &dyn Fn(&Method) -> bool) -> bool {
        let running = self.running_frame(stopped);
        running.filter(|(_, code)| code.scopes.iter().any(|scope| is_wanted(scope.method))).is_none_or(
            |(frame, code)| {
                code.invalidate(frame);
                !code.is_stuck(frame)
            },
        )
    }

    fn invalidate(&self, world: &World<'_>, is_doomed: impl Fn(&Optimized) -> bool) {
        let all = self.cache.blobs(world).into_iter().filter_map(|blob| blob.code_as::<Optimized>());
        for code in all.filter(|code| !code.is_invalid.load(Relaxed) && is_doomed(code)) {
            code.is_invalid.store(true, Relaxed);
            self.retire(code);
        }
        world.threads().for_each(|thread| self.redirect_invalid_frames(thread));
    }

    /// The thread is stopped or current.
    pub fn redirect_invalid_frames(&self, thread: &Thread) {
        for frame in thread.compiled_frames() {
            self.code_of(frame).filter(|code| code.is_invalid.load(Relaxed)).inspect(|code| code.invalidate(frame));
        }
    }

    /// Gives up the code that takes a method for a leaf which `class` overrides.
    pub fn class_linked(&self, thread: &mut Thread, class: &Class) {
        let inherited = class.superclass.map_or(&[][..], Class::virtual_table);
        let mut overridden = inherited.iter().zip(class.virtual_table()).filter(|(old, new)| old != new);
        let leaf_methods = self.leaf_methods.lock().unwrap();
        if leaf_methods.is_empty() || !overridden.any(|(old, _)| leaf_methods.contains(old.get())) {
            return;
        }
        drop(leaf_methods);
        reports::log(TIER, format_args!("linked {class}, which overrides a method that had no overrider"));
        let is_overridden = |method: &&Method| method.is_overridden.load(SeqCst);
        thread.stop_world_to_invalidate(|world| {
            // Others go on marking methods only when the world does.
            self.invalidate(world, |code| code.leaf_methods.iter().any(is_overridden));
            self.leaf_methods.lock().unwrap().retain(|method| !is_overridden(method));
        });
    }

    /// Gives up the code that does not look for a hook that there now is.
    pub fn hooks_changed(&self, world: &World<'_>) {
        self.invalidate(world, Optimized::misses_hooks);
    }

    /// Code that names a dead class has no frames, since those keep its classes alive.
    pub fn unload(&self, world: &World<'_>, is_dead: &dyn Fn(&Class) -> bool) {
        self.invalidate(world, |code| code.classes.iter().any(|class| is_dead(class)));
        self.history.unload(is_dead);
        self.leaf_methods.lock().unwrap().retain(|method| !is_dead(method.class()));
        self.sweep(world);
    }

    fn sweep(&self, world: &World<'_>) {
        self.retired_bytes.store(0, Relaxed);
        self.cache.sweep(world);
    }

    /// Frees retired code, if there is enough to stop the world for.
    pub fn sweep_if_due(&self, thread: &mut Thread) {
        if self.retired_bytes.load(Relaxed) >= SWEEP_BYTES {
            thread.stop_world(|world| self.sweep(world));
        }
    }
}
