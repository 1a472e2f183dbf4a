//! Attaching system threads to the VM, and starting new ones.

use std::cell::Cell;
use std::io;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Instant;

use super::system::{SystemThread, stack_end};
use super::thread::{Peer, Thread};
use crate::signals::{FAULTS, unblock_signals};
use crate::vm::vm;

/// Stack that Java frames leave to the VM and to native code.
const STACK_RESERVE: usize = 192 << 10;
const SMALLEST_STACK: usize = 128 << 10;
const LARGEST_STACK: usize = 1 << 40;
/// Spreads the seeds of the threads' identity hashes.
const HASH_SEED_STEP: u32 = 0x9e37_79b9;

static IDLE: Mutex<Vec<Peer>> = Mutex::new(Vec::new());
static HASH_SEED: AtomicU32 = AtomicU32::new(HASH_SEED_STEP);

thread_local! {
    static CURRENT: Cell<Option<Peer>> = const { Cell::new(None) };
}

/// The VM's thread on this system thread, for callers that are handed none: signal handlers and C code.
pub fn current_thread() -> Option<NonNull<Thread>> {
    CURRENT.get().map(|peer| peer.0)
}

/// Never inlined, so that no caller keeps the thread-local's address across a change of carriers.
#[inline(never)]
pub(super) fn set_current(peer: Peer) {
    CURRENT.set(Some(peer));
}

fn idle_thread() -> Peer {
    IDLE.lock().unwrap().pop().unwrap_or_else(|| Box::leak(Box::new(Thread::blank())).peer())
}

/// The whole stack of a thread that wants `asked` for Java frames, as `java` would count it; 0 asks for the default.
pub(super) fn stack_bytes(asked: usize) -> usize {
    let asked = if asked == 0 { vm().config.stack_size } else { asked.clamp(SMALLEST_STACK, LARGEST_STACK) };
    // An interpreted frame includes Rust's, and a program must reach the depth that it does on HotSpot.
    let scale = if vm().compiler.is_some() { 2 } else { 5 };
    asked * scale + STACK_RESERVE
}

impl Thread {
    /// Makes this system thread one of the VM's, running. It must [`Thread::detach`] before it ends.
    pub fn attach() -> &'static mut Thread {
        Self::attach_as(idle_thread())
    }

    fn attach_as(mut peer: Peer) -> &'static mut Thread {
        assert!(CURRENT.replace(Some(peer)).is_none(), "the thread is attached already");
        // SAFETY: the thread was idle, so it is ours alone.
        let thread = unsafe { peer.0.as_mut() };
        unblock_signals(&FAULTS);
        thread.limit_stack(stack_end(), jvm_abi::stack_pointer());
        thread.hash_state.set(HASH_SEED.fetch_add(HASH_SEED_STEP, Relaxed) | 1);
        // SAFETY: always succeeds.
        thread.system_thread.store(unsafe { libc::pthread_self() }, Relaxed);
        thread.origin.set(Some((rustix::thread::gettid().as_raw_pid(), Instant::now())));
        thread.jni.reset(vm().library.jni_functions());
        thread.register();
        thread
    }

    /// Tells it that its stack is free from `top` down to `end`.
    pub(super) fn limit_stack(&self, end: usize, top: usize) {
        let reserve = STACK_RESERVE.min((top - end) / 4 * 3);
        self.true_stack_limit.set(end + reserve);
        self.spare_stack.set(reserve / 4);
        self.context.stack_limit.store(end + reserve, Relaxed);
    }

    /// The stack of a mounted continuation, which ends at the thread itself.
    pub fn continuation_stack(&self) -> Option<Range<usize>> {
        self.parent().map(|_| self.true_stack_limit.get() - STACK_RESERVE..self.peer().address())
    }

    /// The system's id for this thread, which is stopped or current, and when it attached. A continuation has none.
    pub fn origin(&self) -> Option<(libc::pid_t, Instant)> {
        self.origin.get()
    }

    /// Starts its identity hashes afresh, so that they do not depend on whether the VM booted or was restored.
    pub fn restart_hashes(&self) {
        self.hash_state.set(!HASH_SEED_STEP);
    }

    /// Releases what the thread still holds, and leaves the VM.
    pub fn detach(&'static mut self) {
        self.release_monitors_down_to(0);
        self.part_from_companion();
        self.set_creation_hook(None);
        self.handles.clear();
        self.visit_own_roots(&mut |slots| slots.iter().for_each(|slot| slot.store(0, Relaxed)));
        self.unregister();
        self.context.tlab.reset();
        self.permit.take();
        CURRENT.set(None);
        IDLE.lock().unwrap().push(self.peer());
    }
}

/// A thread that has its place in the VM, and lacks only a system thread.
pub struct Unstarted {
    peer: Peer,
    stack_bytes: usize,
    body: Box<dyn FnOnce(&mut Thread) + Send>,
}

impl Unstarted {
    /// One with `stack_size` for Java frames, as `java` would count it; 0 asks for the default.
    ///
    /// `announce` gets the new thread, and gives its body.
    pub fn new<F>(stack_size: usize, announce: impl FnOnce(Peer) -> F) -> Self
    where
        F: FnOnce(&mut Thread) + Send + 'static,
    {
        let peer = idle_thread();
        Self { peer, stack_bytes: stack_bytes(stack_size), body: Box::new(announce(peer)) }
    }

    /// Lets it run.
    pub fn start(self) -> io::Result<SystemThread> {
        let Self { peer, stack_bytes, body } = self;
        let started = SystemThread::start(stack_bytes, move || {
            let thread = Thread::attach_as(peer);
            body(thread);
            thread.detach();
        });
        started.inspect_err(|_| IDLE.lock().unwrap().push(peer))
    }
}

/// Starts a thread at once; see [`Unstarted::new`].
pub fn spawn<F>(stack_size: usize, announce: impl FnOnce(Peer) -> F) -> io::Result<SystemThread>
where
    F: FnOnce(&mut Thread) + Send + 'static,
{
    Unstarted::new(stack_size, announce).start()
}
