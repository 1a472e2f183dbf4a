//! Stopping threads.
//!
//! A thread is *safe* while it is blocked or in native code: it touches no object, so it counts as stopped, and
//! it waits on its way back if a stop is on. A running thread sees the request in its stack limit.
//!
//! Each side stores its own word and then loads the other's. Transitions are frequent and stops are rare, so the
//! stopper pays for the fence between the two on both sides, with `membarrier`.

use std::hint::spin_loop;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU64, compiler_fence, fence};
use std::sync::{Mutex, MutexGuard};

use jvm_abi::stack_pointer;

use super::event::{futex_wait, futex_wake};
use super::system::{can_fence_all_threads, fence_all_threads};
use super::thread::{Peer, Thread};
use crate::object::{Obj, Result};
use crate::statistics::THREAD_COUNTS;
use crate::vm::vm;

/// The requests to a thread. It must become safe, and stay so.
const STOP: u32 = 1;
/// The stopper sleeps until the thread is safe.
const AWAITED: u32 = 2;
/// The thread sleeps until the stop ends.
const HELD: u32 = 4;
/// It must fence for itself, because the system has no `membarrier`.
const FENCE: u32 = 8;
/// Most threads stop within microseconds, sooner than a sleeper would wake.
const SPINS: u32 = 2000;

/// The attached threads. Whoever holds the lock may stop them.
static THREADS: Mutex<Vec<Peer>> = Mutex::new(Vec::new());
static STOPS: AtomicU64 = AtomicU64::new(0);

/// How often threads have been stopped.
#[inline]
pub(super) fn stop_count() -> u64 {
    STOPS.load(Relaxed)
}

/// What is asked of a thread outside stops.
fn standing_requests() -> u32 {
    if can_fence_all_threads() { 0 } else { FENCE }
}

impl Thread {
    /// Becomes safe. Until [`Thread::leave_safe`], the caller must touch no object and no handle.
    #[inline]
    pub fn enter_safe(&mut self) {
        self.safe.store(1, Release);
        compiler_fence(SeqCst);
        if self.requests.load(Relaxed) != 0 {
            self.tell_stopper();
        }
    }

    #[cold]
    fn tell_stopper(&self) {
        fence(SeqCst);
        if self.requests.load(SeqCst) & AWAITED != 0 {
            futex_wake(&self.safe);
        }
    }

    /// Stops being safe, once no stop is on.
    #[inline]
    pub fn leave_safe(&mut self) {
        self.safe.store(0, Relaxed);
        compiler_fence(SeqCst);
        if self.requests.load(Acquire) != 0 {
            self.sit_out_stops();
        }
    }

    #[cold]
    fn sit_out_stops(&mut self) {
        fence(SeqCst);
        while self.requests.load(SeqCst) & STOP != 0 {
            self.enter_safe();
            let hold = |requests| (requests & STOP != 0).then_some(requests | HELD);
            while let Ok(requests) = self.requests.fetch_update(SeqCst, SeqCst, hold) {
                futex_wait(&self.requests, requests | HELD, None);
            }
            self.safe.store(0, SeqCst);
        }
    }

    /// Whether it counts as stopped.
    #[inline]
    pub fn is_safe(&self) -> bool {
        self.safe.load(SeqCst) != 0
    }

    /// Goes on to native code, which is safe outside a critical region.
    #[inline]
    pub fn enter_native(&mut self) {
        if self.jni.critical_depth.get() == 0 {
            self.enter_safe();
        }
    }

    /// Comes back from native code.
    #[inline]
    pub fn leave_native(&mut self) {
        if self.jni.critical_depth.get() == 0 {
            self.leave_safe();
        }
    }

    /// Runs `wait` as a safe thread, so that others can collect meanwhile.
    #[inline]
    pub fn blocking<R>(&mut self, wait: impl FnOnce() -> R) -> R {
        self.enter_safe();
        let result = wait();
        self.leave_safe();
        result
    }

    /// Takes a lock whose holder may collect or wait.
    pub fn lock_blocking<'a, T>(&mut self, mutex: &'a Mutex<T>) -> MutexGuard<'a, T> {
        mutex.try_lock().unwrap_or_else(|_| self.blocking(|| mutex.lock().unwrap()))
    }

    /// Whether a frame that reaches down to `address` must call [`Thread::poll`].
    #[inline(always)]
    pub fn must_poll(&self, address: usize) -> bool {
        address < self.context.stack_limit.load(Relaxed)
    }

    /// Stops here if a stop is on. It never throws.
    #[inline]
    pub fn yield_to_stop(&mut self) {
        if self.requests.load(Relaxed) & STOP != 0 {
            self.sit_out_stops();
        }
    }

    /// The slow path of a prologue or loop whose frame reaches down to `address`: stops, or throws.
    #[cold]
    pub fn poll(&mut self, address: usize) -> Result<()> {
        self.yield_to_stop();
        if self.has_request() {
            self.serve_requests()?;
        }
        self.check_stack_at(address)
    }

    #[inline]
    pub(super) fn has_request(&self) -> bool {
        self.sent_exception.load(Relaxed) != 0 || self.is_suspended.load(Relaxed)
    }

    /// Does what [`Thread::set_suspended`] and [`Thread::send_exception`] have asked for.
    fn serve_requests(&mut self) -> Result<()> {
        while self.is_suspended.load(Relaxed) {
            self.await_wakeup(None);
        }
        self.context.stack_limit.store(self.true_stack_limit.get(), SeqCst);
        // A stop that was asked for meanwhile has just lost its limit.
        if self.requests.load(SeqCst) & STOP != 0 {
            self.context.stack_limit.store(usize::MAX, SeqCst);
        }
        let Some(sent) = self.load(&self.sent_exception) else { return Ok(()) };
        self.sent_exception.store(0, Relaxed);
        Err(self.throw_object(sent))
    }

    /// Throws `StackOverflowError` if a frame down to `address` does not fit.
    #[inline]
    pub fn check_stack_at(&mut self, address: usize) -> Result<()> {
        if address < self.true_stack_limit.get() { Err(self.throw_stack_overflow()) } else { Ok(()) }
    }

    /// Guards a recursion in Rust.
    #[inline]
    pub fn check_stack(&mut self) -> Result<()> {
        self.check_stack_at(stack_pointer())
    }

    /// Lends `body` some of the stack's reserve: for cleaning up, which may follow an overflow.
    pub(crate) fn with_spare_stack<R>(&mut self, body: impl FnOnce(&mut Thread) -> R) -> R {
        let (limit, spare) = (self.true_stack_limit.get(), self.spare_stack.take());
        self.move_stack_limit(limit - spare);
        let result = body(self);
        self.move_stack_limit(limit);
        self.spare_stack.set(spare);
        result
    }

    fn move_stack_limit(&self, limit: usize) {
        let old = self.true_stack_limit.replace(limit);
        let _stop_is_asked_for = self.context.stack_limit.compare_exchange(old, limit, SeqCst, SeqCst);
    }

    /// Runs `work` while all other threads are stopped.
    pub fn stop_world<R>(&mut self, work: impl FnOnce(&World<'_>) -> R) -> R {
        self.stop(|_| true, work)
    }

    /// [`Thread::stop_world`], at a moment when the compiler can give up any running frame.
    pub fn stop_world_to_invalidate<R>(&mut self, mut work: impl FnMut(&World<'_>) -> R) -> R {
        let is_ready = |world: &World<'_>| vm().compiler.is_none_or(|compiler| compiler.can_invalidate(world));
        loop {
            match self.stop_world(|world| is_ready(world).then(|| work(world))) {
                Some(result) => return result,
                None => self.blocking(std::thread::yield_now),
            }
        }
    }

    /// Runs `work` on `peer` while that alone is stopped, with its continuations. `None` if it has ended.
    pub fn stop_one<R>(&mut self, peer: Peer, work: impl FnOnce(&Thread) -> R) -> Option<R> {
        self.stop(|thread| thread == peer, |world| world.threads().find(|thread| thread.peer() == peer).map(work))
    }

    fn stop<R>(&mut self, is_wanted: impl Fn(Peer) -> bool, work: impl FnOnce(&World<'_>) -> R) -> R {
        let threads = self.lock_blocking(&THREADS);
        let (mut others, mut level) =
            (Vec::new(), threads.iter().copied().filter(|&peer| is_wanted(peer)).collect::<Vec<_>>());
        // A stopped thread keeps the continuation that it has mounted, so that is stopped next.
        while !level.is_empty() {
            let first = others.len();
            others.extend(level.iter().filter(|&&peer| peer != self.peer()));
            others[first..].iter().copied().for_each(Peer::request_stop);
            fence_all_threads();
            others[first..].iter().copied().for_each(Peer::await_safe);
            level = level.iter().filter_map(|peer| peer.thread().nesting.child.get()).collect();
        }
        let result = work(&World { current: self, others: &others });
        STOPS.fetch_add(1, Relaxed);
        // A parent that goes on may free its continuation.
        others.iter().rev().for_each(|peer| peer.resume());
        result
    }

    /// All attached threads.
    pub fn peers(&mut self) -> Vec<Peer> {
        self.lock_blocking(&THREADS).clone()
    }

    /// Makes this thread, which is stopped or current, throw `exception` at its next poll.
    pub fn send_exception(&self, exception: Obj<'_>) {
        self.sent_exception.store(exception.raw().0, Relaxed);
        self.context.stack_limit.store(usize::MAX, SeqCst);
    }

    /// Makes this thread, which is stopped or current, wait at its next poll, or go on from there.
    pub fn set_suspended(&self, is_suspended: bool) {
        self.is_suspended.store(is_suspended, Relaxed);
        if is_suspended { self.context.stack_limit.store(usize::MAX, SeqCst) } else { self.wakeup.set() }
    }

    /// Readies a new continuation, which is stopped through its parent.
    pub(super) fn start_safe(&self) {
        self.safe.store(1, Relaxed);
        self.requests.store(standing_requests(), Relaxed);
    }

    /// Joins the threads that a stop waits for.
    pub(super) fn register(&mut self) {
        self.safe.store(0, SeqCst);
        self.requests.store(standing_requests(), SeqCst);
        self.is_suspended.store(false, Relaxed);
        self.number_as_locker();
        let mut threads = THREADS.lock().unwrap();
        threads.push(self.peer());
        THREAD_COUNTS.started.fetch_add(1, Relaxed);
        THREAD_COUNTS.peak.fetch_max(threads.len(), Relaxed);
    }

    pub(super) fn unregister(&mut self) {
        let mut threads = self.lock_blocking(&THREADS);
        let position = threads.iter().rposition(|&peer| peer == self.peer()).expect("the thread is attached");
        threads.remove(position);
        THREAD_COUNTS.allocated_by_ended.fetch_add(self.context.tlab.allocated_bytes(), Relaxed);
        self.context.tlab.set_allocated_bytes(0);
        self.contention.clear();
    }
}

impl Peer {
    fn request_stop(self) {
        self.thread().requests.fetch_or(STOP, SeqCst);
        self.thread().context.stack_limit.store(usize::MAX, SeqCst);
    }

    fn resume(self) {
        let thread = self.thread();
        if !thread.has_request() {
            thread.context.stack_limit.store(thread.true_stack_limit.get(), Relaxed);
        }
        if thread.requests.fetch_and(!(STOP | AWAITED | HELD), SeqCst) & HELD != 0 {
            futex_wake(&thread.requests);
        }
    }

    fn await_safe(self) {
        let (thread, mut spins) = (self.thread(), SPINS);
        while !thread.is_safe() {
            if spins > 0 {
                spins -= 1;
                spin_loop();
            } else {
                thread.requests.fetch_or(AWAITED, SeqCst);
                futex_wait(&thread.safe, 0, None);
            }
        }
    }
}

/// Threads that stand still.
pub struct World<'a> {
    current: &'a Thread,
    others: &'a [Peer],
}

impl World<'_> {
    /// The thread that stopped the others.
    pub fn current(&self) -> &Thread {
        self.current
    }

    /// The stopped threads, mounted continuations among them, and the current one.
    pub fn threads(&self) -> impl Iterator<Item = &Thread> {
        self.others.iter().map(|peer| -> &Thread { peer.thread() }).chain([self.current])
    }
}
