//! The plug-in: installs stitched methods, and patches their sites.

use std::io;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use jvm_abi::{CallOut, stack_pointer};
use jvm_classfile::Instruction;
use jvm_runtime::{Body, Class, CompiledCode, Compiler, Method, Result, Thread, World};
use shujit_x64::{Blob, CodeCache, install_intrinsics};

use crate::assembly::{Label, Part};
use crate::detours::divert;
use crate::eviction::evict_if_full;
use crate::frame::Frame;
use crate::guards::Guards;
use crate::journal::LISTENER;
use crate::link::Link;
use crate::stitched::{Additions, PlainAccess, Position, Site, Stitched};
use crate::translate::{Draft, Tools, Translator, loop_entry};
use crate::watch::{Watch, Watcher};

/// What the command line can change.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// See [`Compiler::threshold`]. With 0, each method is compiled before its first call.
    pub threshold: u32,
    /// Whether calls to the class library may be replaced.
    pub uses_intrinsics: bool,
    /// With one, the code keeps a profile.
    pub watcher: Option<&'static dyn Watcher>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { threshold: 200, uses_intrinsics: true, watcher: None }
    }
}

/// What the stitcher has done so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    /// Methods compiled.
    pub methods: usize,
    /// The size of their bytecode.
    pub bytecode_bytes: usize,
    /// The size of their code.
    pub code_bytes: usize,
    /// The time that compiling them took.
    pub time: Duration,
    /// Instructions that were left to their first run.
    pub sites: usize,
    /// Those that have had it.
    pub sites_patched: usize,
}

#[derive(Default)]
struct Workbench {
    draft: Draft,
    statistics: Statistics,
}

/// The first tier. A process has one.
pub struct Stitcher {
    tools: Tools,
    threshold: u32,
    /// One thread at a time compiles or patches, which takes microseconds and never collects.
    workbench: Mutex<Workbench>,
}

static STITCHER: OnceLock<Stitcher> = OnceLock::new();

impl Stitcher {
    /// Makes the stitcher. It fails where memory cannot be executable.
    pub fn create(settings: Settings) -> std::result::Result<&'static Stitcher, &'static io::Error> {
        let cache = CodeCache::get()?;
        Ok(STITCHER.get_or_init(|| {
            let guards = Guards::new(cache, run_guard).expect("a new cache has room");
            let watch = settings.watcher.map(|watcher| Watch::create(cache, watcher).expect("a new cache has room"));
            let tools = Tools { cache, guards, watch, uses_intrinsics: settings.uses_intrinsics };
            Stitcher { tools, threshold: settings.threshold, workbench: Mutex::default() }
        }))
    }

    /// The stitcher, once it has been made.
    pub fn get() -> Option<&'static Stitcher> {
        STITCHER.get()
    }

    /// What it has done so far.
    pub fn statistics(&self) -> Statistics {
        self.workbench.lock().unwrap().statistics
    }

    /// The stitched code of a method that has bytecode, whether or not its calls go there now.
    pub fn code_of(&self, method: &Method) -> Option<&'static Stitched> {
        self.tools.cache.blob_at(method.attachment.load(Acquire) as usize)?.code_as()
    }

    /// The stitched code of a method that has bytecode, made now if need be; `None` if the cache is full.
    pub fn stitch(&self, method: &'static Method) -> Option<&'static Stitched> {
        self.code_of(method).or_else(|| {
            if evict_if_full(self.tools.cache) {
                return None;
            }
            let Workbench { draft, statistics } = &mut *self.workbench.lock().unwrap();
            self.code_of(method).or_else(|| {
                let started = Instant::now();
                let blob = self.install(draft, method)?;
                divert(&self.tools, draft, blob, 0);
                let stitched = blob.code_as::<Stitched>()?;
                method.attachment.store(stitched.start, Release);
                statistics.methods += 1;
                statistics.bytecode_bytes += method.bytecode().len();
                statistics.code_bytes += blob.space.range().len();
                statistics.sites += stitched.sites.len();
                statistics.time += started.elapsed();
                Some(stitched)
            })
        })
    }

    fn install(&self, draft: &mut Draft, method: &'static Method) -> Option<&'static Blob> {
        let mut translator = Translator::new(&self.tools, draft, method);
        translator.translate_method().ok()?;
        let (keeps_receiver, profile) = (translator.keeps_receiver, translator.profile);
        let space = draft.code.install(self.tools.cache)?;
        let (start, [hot_length, cold_length]) =
            (space.range().start as u32, draft.code.lengths().map(|length| length as u32));
        for entry in draft.jump_tables.iter().flat_map(|table| table.iter()) {
            let offset = draft.code.offset_of(Label(entry.load(Relaxed))).expect("the case was reached");
            entry.store(start + offset as u32, Relaxed);
        }
        // From here on, the cold part counts from the start of the code too.
        draft.sites.iter_mut().for_each(|site| site.offsets[Part::Cold as usize] += hot_length);
        let [hot, cold] = &mut draft.positions;
        cold.pop_if(|last| last.offset == cold_length);
        hot.extend(cold.iter().map(|&Position { offset, bci }| Position { offset: hot_length + offset, bci }));
        space.publish(Box::new(Stitched {
            method,
            start,
            length: hot_length + cold_length,
            keeps_receiver,
            profile,
            positions: hot[..].into(),
            handlers: draft.handlers[..].into(),
            loops: draft.loops[..].into(),
            sites: draft.sites.drain(..).collect(),
            _jump_tables: draft.jump_tables.drain(..).collect(),
            additions: Mutex::new(Additions {
                inline_caches: draft.inline_caches.drain(..).collect(),
                plain_accesses: draft.plain_accesses[..].into(),
                ..Additions::default()
            }),
        }))
    }

    /// Does what a site's guard stands for, and retires the guard once that is done for good.
    fn pass_guard(&self, thread: &mut Thread, blob: &Blob, stitched: &Stitched, site: &Site) -> Result<()> {
        let (method, bci) = (stitched.method, site.bci.into());
        let (instruction, _) = Instruction::decode(method.bytecode(), bci);
        let link = Link::known(method, bci, instruction)
            .map_or_else(|| Link::resolve(thread, method, bci, instruction), Ok)?;
        link.awaited_class(method, instruction).map_or(Ok(()), |class| thread.initialize(class))?;
        if !site.is_written.load(Acquire) && self.write_site(blob, stitched, site, link).is_none() {
            return Err(thread.throw_out_of_memory(Some("Out of space in the code cache")));
        }
        // Inside an initialiser the guard stays: other threads must wait for that, and it may yet fail.
        if link.awaited_class(method, instruction).is_none() {
            blob.space.patch(site.offsets[Part::Hot as usize] as usize - Guards::BYTES, Guards::HARMLESS);
        }
        Ok(())
    }

    /// Fills a site's room. No thread passes the guard before this is done, so none runs half of it.
    fn write_site(&self, blob: &Blob, stitched: &Stitched, site: &Site, link: Link) -> Option<()> {
        let Workbench { draft, statistics } = &mut *self.workbench.lock().unwrap();
        if site.is_written.load(Acquire) {
            return Some(());
        }
        let mut fits = |may_specialize| {
            let mut translator = Translator::new(&self.tools, draft, stitched.method);
            translator.keeps_receiver = stitched.keeps_receiver;
            translator.translate_site(site, link, may_specialize).ok()
        };
        assert!(fits(true)? || fits(false)?, "no room at bci {} of {}", site.bci, stitched.method);
        draft.code.write(&blob.space, site.offsets.map(|offset| offset as usize));
        let mut additions = stitched.additions.lock().unwrap();
        additions.inline_caches.append(&mut draft.inline_caches);
        let (first, start) = (additions.plain_accesses.len(), site.offsets[Part::Hot as usize]);
        let accesses =
            draft.plain_accesses.iter().map(|&access| PlainAccess { offset: start + access.offset, ..access });
        additions.plain_accesses.extend(accesses);
        drop(additions);
        divert(&self.tools, draft, blob, first);
        site.is_written.store(true, Release);
        statistics.sites_patched += 1;
        Some(())
    }
}

/// The call-out of every guard.
unsafe extern "C" fn run_guard(thread: &mut Thread, call: &CallOut) {
    let (stitcher, frame) = STITCHER.get().zip(call.exit.caller()).expect("stitched code has called");
    let blob = stitcher.tools.cache.blob_at(frame.return_address()).expect("the code is published");
    let stitched = blob.code_as::<Stitched>().expect("only stitched code has guards");
    let site = stitched.site_at(frame.return_address());
    let outcome = stitcher.pass_guard(thread, blob, stitched, site);
    if outcome.is_ok() {
        call.registers.r10.set(frame.return_address() as u64);
        // SAFETY: that code undoes what the guard's entry did, and nothing walks the stack before it has.
        unsafe { frame.redirect(stitcher.tools.guards.exit(site.entry)) };
    }
    thread.finish_call_out(call, outcome.map(|()| 0));
}

impl Compiler for Stitcher {
    fn threshold(&self) -> u32 {
        self.threshold
    }

    fn time_spent(&self) -> Duration {
        self.statistics().time
    }

    fn compile(&self, _: &Thread, method: &'static Method) {
        if let Some(stitched) = self.stitch(method).filter(|_| method.runs_in_rust()) {
            // SAFETY: the code is the method's, and published.
            unsafe { method.set_entry(stitched.entry()) };
        }
    }

    fn loop_entry(&self, thread: &Thread, method: &'static Method, bci: usize) -> Option<usize> {
        if method.body != Body::Bytecode
            || thread.must_poll(stack_pointer().saturating_sub(Frame::of(method).max_bytes()))
        {
            return None;
        }
        self.compile(thread, method);
        let stitched = self.code_of(method)?;
        let code = &mut self.workbench.lock().unwrap().draft.code;
        let entries = &mut stitched.additions.lock().unwrap().loop_entries;
        let known = entries.iter().position(|&(start, _)| usize::from(start) == bci);
        if known.is_none() {
            loop_entry(code, method, stitched.address_in(&stitched.loops, bci)?);
            entries.push((bci as u16, code.install(self.tools.cache)?));
        }
        Some(entries[known.unwrap_or(entries.len() - 1)].1.range().start)
    }

    fn code_at(&self, return_address: usize) -> Option<&dyn CompiledCode> {
        self.tools.cache.code_at(return_address)
    }

    fn origin_of(&self, address: usize) -> Option<(&'static str, &'static Method)> {
        self.tools.cache.origin_of(address)
    }

    fn null_trap(&self, address: usize) -> Option<usize> {
        self.tools.cache.null_trap(address)
    }

    fn class_linked(&self, _: &mut Thread, class: &'static Class) {
        LISTENER.get().inspect(|listener| listener.class_linked(class));
        if self.tools.uses_intrinsics {
            install_intrinsics(class);
        }
    }

    fn hooks_changed(&self, world: &World<'_>) {
        let draft = &mut self.workbench.lock().unwrap().draft;
        self.tools.cache.blobs(world).into_iter().for_each(|blob| divert(&self.tools, draft, blob, 0));
    }

    fn unload(&self, world: &World<'_>, is_dead: &dyn Fn(&Class) -> bool) {
        self.tools.cache.unload(world, is_dead);
        let profiles =
            self.tools.cache.blobs(world).into_iter().filter_map(|blob| blob.code_as::<Stitched>()?.profile());
        profiles.for_each(|profile| profile.forget(is_dead));
    }
}
