//! The code cache.

use std::any::Any;
use std::collections::HashSet;
use std::fmt::{self, Formatter};
use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Mutex, MutexGuard, OnceLock};

use jvm_abi::Stub;
use jvm_runtime::{Class, CompiledCode, Method, World};

use crate::data::{self, Data};
use crate::inline_cache::InlineCache;
use crate::memory::{CODE, GRANULE, MOST_BYTES, Memory};
use crate::ranges::Ranges;
use crate::reports;
use crate::services::{CallOutFunction, Service, THUNK_BYTES};

/// The least limit that leaves room for a few methods besides the compilers' own stubs.
const LEAST_BYTES: usize = 64 << 10;

static LIMIT: AtomicUsize = AtomicUsize::new(MOST_BYTES);

/// What a compiler knows of one piece of its code.
pub trait Code: CompiledCode + Any + Send + Sync {
    /// The method that it was made for. It is freed when that is unloaded.
    fn method(&self) -> &'static Method;

    /// Names the compiler, for profilers.
    fn tier(&self) -> &'static str;

    /// Visits the inlined methods that the instruction at `address` is in, the innermost first. It knows them only
    /// if it was made while [`reports::has_profiler`]. A signal handler may ask.
    fn inlined_at(&self, _address: usize, _visit: &mut dyn FnMut(&'static Method)) {}

    /// Whether it has pushed `rbp` by the instruction at `offset`, on the same terms.
    fn has_frame_at(&self, offset: usize) -> bool {
        offset > 0
    }

    /// Ends the line that the log has for its compilation.
    fn write_details(&self, _: &mut Formatter<'_>) -> fmt::Result {
        Ok(())
    }

    /// As [`Compiler::null_trap`](jvm_runtime::Compiler::null_trap).
    fn null_trap(&self, address: usize) -> Option<CallOutFunction>;

    /// Whether it took so long to make that it is evicted only if other code does not free enough.
    fn is_costly(&self) -> bool {
        false
    }

    /// Sees to it that nothing enters or finds it any more. No frame runs it, and it is about to be freed.
    fn evict(&self, stopped: &World<'_>);

    /// Visits its inline caches.
    fn inline_caches(&self, visit: &mut dyn FnMut(&InlineCache));
}

/// Room in the cache, which is given back when this is dropped.
pub struct Space {
    cache: &'static CodeCache,
    range: Range<usize>,
}

impl Space {
    fn rounded(bytes: usize) -> usize {
        bytes.next_multiple_of(GRANULE)
    }

    /// Where code in it runs.
    #[inline]
    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    /// Writes code that no thread can reach yet.
    pub fn write(&self, offset: usize, bytes: &[u8]) {
        assert!(offset + bytes.len() <= self.range.len());
        self.cache.memory.write(self.range.start + offset, bytes);
    }

    /// Changes one byte of code that threads may be running. A thread that sees it sees all earlier writes.
    pub fn patch(&self, offset: usize, byte: u8) {
        assert!(offset < self.range.len());
        self.cache.memory.publish(self.range.start + offset, byte);
    }

    /// A copy of what it holds.
    pub fn read(&self) -> Vec<u8> {
        self.cache.memory.read(self.range())
    }

    /// Makes the code known to stack walks. `None` if there is no room for that.
    ///
    /// The blob lasts until its method is unloaded, or until it is retired and swept.
    pub fn publish(self, code: Box<dyn Code>) -> Option<&'static Blob> {
        let (cache, range) = (self.cache, self.range());
        announce("compiled", &*code, self.range());
        let blob = cache.datum(Blob { space: self, code, is_retired: AtomicBool::new(false) })?;
        cache.memory.owners(range.clone()).iter().for_each(|owner| owner.store(blob.address(0), Release));
        cache.blobs.lock().unwrap().push(blob);
        cache.blob_at(range.start)
    }
}

impl Drop for Space {
    fn drop(&mut self) {
        self.cache.memory.owners(self.range()).iter().for_each(|owner| owner.store(0, Relaxed));
        self.cache.room.lock().unwrap().give_back(self.range.start..self.range.start + Self::rounded(self.range.len()));
    }
}

/// Published code.
pub struct Blob {
    /// Where it is.
    pub space: Space,
    /// What its compiler knows of it.
    pub code: Box<dyn Code>,
    is_retired: AtomicBool,
}

impl Blob {
    /// Its description, if that is a `T`.
    #[inline]
    pub fn code_as<T: Code>(&self) -> Option<&T> {
        (&*self.code as &dyn Any).downcast_ref()
    }

    /// Makes stack walks take `space` for part of this code, until that is dropped.
    pub fn adopt(&self, space: &Space) {
        announce("diverted", &*self.code, space.range());
        let owners = space.cache.memory.owners(space.range());
        owners.iter().for_each(|owner| owner.store(std::ptr::from_ref(self) as u32, Release));
    }

    /// Says that nothing enters it any more, so that [`CodeCache::sweep`] frees it once no frame runs it.
    pub fn retire(&self) {
        if !self.is_retired.swap(true, Relaxed) {
            self.log("invalidated");
        }
    }

    fn log(&self, event: &str) {
        log_event(event, &*self.code, self.space.range(), "");
    }
}

/// Says what has happened to the part of `code` at `range`.
fn log_event(event: &str, code: &dyn Code, range: Range<usize>, details: impl fmt::Display) {
    let (method, bytes, address) = (code.method(), range.len(), range.start);
    reports::log(code.tier(), format_args!("{event} {method}: {bytes} bytes at {address:#x}{details}"));
}

/// Says that the part of `code` at `range` is new, to `perf` too.
fn announce(event: &str, code: &dyn Code, range: Range<usize>) {
    reports::name_for_perf(code.tier(), code.method(), range.clone(), |address| {
        let mut innermost = None;
        code.inlined_at(address, &mut |method| _ = innermost.get_or_insert(method));
        innermost
    });
    log_event(event, code, range, fmt::from_fn(|out| code.write_details(out)));
}

/// All generated code. Any thread may use it.
pub struct CodeCache {
    memory: Memory,
    room: Mutex<Ranges>,
    /// It is full when code and data take this much, or when an allocation has failed.
    limit: usize,
    has_failed: AtomicBool,
    /// Keeps eviction off.
    holder: Mutex<()>,
    /// The highest end of any space so far.
    high_water: AtomicUsize,
    blobs: Mutex<Vec<Data<Blob>>>,
}

impl CodeCache {
    /// The process's cache, made on first use. It fails where memory cannot be executable.
    pub fn get() -> Result<&'static CodeCache, &'static io::Error> {
        static CACHE: OnceLock<io::Result<CodeCache>> = OnceLock::new();
        CACHE.get_or_init(Self::create).as_ref()
    }

    /// Sets how much code and data the cache holds, before its first use.
    pub fn set_limit(bytes: usize) {
        LIMIT.store(bytes.clamp(LEAST_BYTES, MOST_BYTES), Relaxed);
    }

    fn create() -> io::Result<Self> {
        let limit = LIMIT.load(Relaxed);
        let memory = Memory::map(limit)?;
        data::open(&memory);
        for &service in Service::ALL {
            memory.write(service.address(), &thunk_code(service.address(), service.function()));
        }
        let room =
            Mutex::new(Ranges::new(CODE.start + Space::rounded(Service::ALL.len() * THUNK_BYTES)..memory.code.end));
        Ok(Self {
            memory,
            room,
            limit,
            has_failed: AtomicBool::new(false),
            holder: Mutex::default(),
            high_water: AtomicUsize::new(CODE.start),
            blobs: Mutex::default(),
        })
    }

    /// Room for `bytes` of code, aligned to a cache line; `None` when there is none, well after [`CodeCache::is_full`].
    pub fn allocate(&'static self, bytes: usize) -> Option<Space> {
        let start = self.noting_failure(self.room.lock().unwrap().take(Space::rounded(bytes)))?;
        self.memory.grow(self.high_water.fetch_max(start + bytes, Relaxed), start + bytes);
        Some(Space { cache: self, range: start..start + bytes })
    }

    /// Keeps `count` values where code can reach them; `None` when there is no room.
    pub fn data<T>(&self, count: usize, make: impl FnMut(usize) -> T) -> Option<Data<T>> {
        self.noting_failure(Data::new(count, make))
    }

    fn noting_failure<T>(&self, room: Option<T>) -> Option<T> {
        if room.is_none() {
            self.has_failed.store(true, Relaxed);
        }
        room
    }

    /// Whether [`CodeCache::evict`] is due. Until then there is slack, for code that cannot wait.
    pub fn is_full(&self) -> bool {
        self.has_failed.load(Relaxed) || self.used() + data::used() >= self.limit
    }

    /// [`CodeCache::data`] of one value.
    pub fn datum<T>(&self, value: T) -> Option<Data<T>> {
        let mut value = Some(value);
        self.data(1, |_| value.take().expect("one value is made"))
    }

    /// Code to `call` for a call-out of a compiler's own, as for a [`Service`].
    pub fn thunk(&'static self, function: CallOutFunction) -> Option<Space> {
        self.allocate(THUNK_BYTES).inspect(|space| space.write(0, &thunk_code(space.range.start, function)))
    }

    /// The blob that holds `address`. It takes no lock, so a signal handler may ask.
    #[inline]
    pub fn blob_at(&self, address: usize) -> Option<&Blob> {
        let owner = self.memory.owners(address..address.wrapping_add(1)).first()?.load(Acquire);
        // SAFETY: the word is 0 or a blob's address. Blobs are freed only while all threads stand still.
        unsafe { (owner as usize as *const Blob).as_ref() }
    }

    /// As [`Compiler::code_at`](jvm_runtime::Compiler::code_at), for every tier.
    #[inline]
    pub fn code_at(&self, return_address: usize) -> Option<&dyn CompiledCode> {
        Some(&*self.blob_at(return_address - 1)?.code)
    }

    /// As [`Compiler::null_trap`](jvm_runtime::Compiler::null_trap), for every tier.
    pub fn null_trap(&self, address: usize) -> Option<usize> {
        self.blob_at(address)?.code.null_trap(address).map(|function| function as usize)
    }

    /// For `Compiler::origin_of`.
    pub fn origin_of(&self, address: usize) -> Option<(&'static str, &'static Method)> {
        self.blob_at(address).map(|blob| (blob.code.tier(), blob.code.method()))
    }

    /// All published code.
    pub fn blobs<'a>(&'a self, _stopped: &'a World<'_>) -> Vec<&'a Blob> {
        self.blobs.lock().unwrap().iter().filter_map(|blob| self.blob_at(blob[0].space.range.start)).collect()
    }

    /// The bytes of code that it holds.
    pub fn used(&self) -> usize {
        self.room.lock().unwrap().used()
    }

    /// Frees the code of dead classes, and takes them out of all inline caches.
    pub fn unload(&self, world: &World<'_>, is_dead: &dyn Fn(&Class) -> bool) {
        let mut blobs = self.blobs.lock().unwrap();
        blobs.extract_if(.., |blob| is_dead(blob[0].code.method().class())).for_each(|blob| blob[0].log("unloaded"));
        blobs.iter().for_each(|blob| blob[0].code.inline_caches(&mut |cache| cache.forget(world, is_dead)));
    }

    /// The starts of the blobs that have frames.
    fn running(&self, world: &World<'_>) -> HashSet<usize> {
        let mut running = HashSet::new();
        world.visit_return_addresses(&mut |address| {
            running.extend(self.blob_at(address - 1).map(|blob| blob.space.range.start))
        });
        running
    }

    /// Keeps all code from being evicted, for a thread that reads it while the world may stop. It may wait.
    pub fn hold(&self) -> MutexGuard<'_, ()> {
        self.holder.lock().unwrap()
    }

    /// Frees the code that no frame runs; the costly part only if the cache is still half full. What is still in
    /// use is soon compiled again, which is cheaper than keeping track of use.
    pub fn evict(&self, world: &World<'_>, _held: MutexGuard<'_, ()>) {
        let (running, has_failed) = (self.running(world), self.has_failed.swap(false, Relaxed));
        let evict = |is_costly: bool| {
            let is_idle =
                |blob: &Blob| blob.code.is_costly() == is_costly && !running.contains(&blob.space.range.start);
            let idle: Vec<_> = self.blobs.lock().unwrap().extract_if(.., |blob| is_idle(&blob[0])).collect();
            for blob in idle {
                blob[0].code.evict(world);
                blob[0].log("evicted");
            }
        };
        evict(false);
        self.sweep(world);
        if has_failed || self.used() + data::used() > self.limit / 2 {
            evict(true);
        }
    }

    /// Frees the retired code that no frame runs.
    pub fn sweep(&self, world: &World<'_>) {
        let running = self.running(world);
        let is_needed = |blob: &Blob| !blob.is_retired.load(Relaxed) || running.contains(&blob.space.range.start);
        self.blobs.lock().unwrap().retain(|blob| is_needed(&blob[0]));
    }
}

/// `mov r11, function; jmp CallRuntime`, to run at `address`.
fn thunk_code(address: usize, function: CallOutFunction) -> Vec<u8> {
    const MOVE_TO_R11: [u8; 2] = [0x49, 0xbb];
    const JUMP: u8 = 0xe9;
    let mut code = [&MOVE_TO_R11[..], &(function as usize).to_le_bytes(), &[JUMP]].concat();
    let end = address + code.len() + size_of::<u32>();
    code.extend((Stub::CallRuntime.address().wrapping_sub(end) as u32).to_le_bytes());
    code
}
