//! Stopping threads.
//!
//! A thread is *safe* while it is blocked or in native code: it touches no object, so it counts as stopped, and
//! it waits on its way back if a stop is on. A running thread sees the request in its stack limit.

use std::hint::spin_loop;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Mutex, MutexGuard};

use jvm_abi::stack_pointer;

use super::event::{futex_wait, futex_wake};
use super::thread::{Peer, Thread};
use crate::object::{Obj, Result};
use crate::statistics::THREAD_COUNTS;
use crate::vm::vm;

/// The thread touches no object.
pub(super) const SAFE: u32 = 1;
/// It must become safe, and stay so.
const STOP: u32 = 2;
/// Someone sleeps until the word changes.
const AWAITED: u32 = 4;
/// Most threads stop within microseconds, sooner than a sleeper would wake.
const SPINS: u32 = 2000;

/// The attached threads. Whoever holds the lock may stop them.
static THREADS: Mutex<Vec<Peer>> = Mutex::new(Vec::new());

impl Thread {
    /// Becomes safe. Until [`Thread::leave_safe`], the caller must touch no object and no handle.
    #[inline]
    pub fn enter_safe(&mut self) {
        if self.state.fetch_add(SAFE, SeqCst) & AWAITED != 0 {
            futex_wake(&self.state);
        }
    }

    /// Stops being safe, once no stop is on.
    #[inline]
    pub fn leave_safe(&mut self) {
        while self.state.compare_exchange(SAFE, 0, SeqCst, SeqCst).is_err() {
            self.peer().await_state(0, |state| state & STOP == 0);
        }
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
        if self.state.load(Relaxed) & STOP != 0 {
            self.blocking(|| ());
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

    fn has_request(&self) -> bool {
        self.sent_exception.load(Relaxed) != 0 || self.is_suspended.load(Relaxed)
    }

    /// Does what [`Thread::set_suspended`] and [`Thread::send_exception`] have asked for.
    fn serve_requests(&mut self) -> Result<()> {
        while self.is_suspended.load(Relaxed) {
            self.await_wakeup(None);
        }
        self.context.stack_limit.store(self.true_stack_limit.get(), SeqCst);
        // A stop that was asked for meanwhile has just lost its limit.
        if self.state.load(SeqCst) & STOP != 0 {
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

    /// Runs `work` on `peer` while that alone is stopped. `None` if it has ended.
    pub fn stop_one<R>(&mut self, peer: Peer, work: impl FnOnce(&Thread) -> R) -> Option<R> {
        self.stop(|thread| thread == peer, |world| world.threads().find(|thread| thread.peer() == peer).map(work))
    }

    fn stop<R>(&mut self, is_wanted: impl Fn(Peer) -> bool, work: impl FnOnce(&World<'_>) -> R) -> R {
        let threads = self.lock_blocking(&THREADS);
        let others: Vec<Peer> =
            threads.iter().copied().filter(|&peer| peer != self.peer() && is_wanted(peer)).collect();
        others.iter().for_each(|peer| peer.request_stop());
        others.iter().for_each(|peer| peer.await_state(SPINS, |state| state & SAFE != 0));
        let result = work(&World { current: self, others: &others });
        others.iter().for_each(|peer| peer.resume());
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

    /// Joins the threads that a stop waits for.
    pub(super) fn register(&mut self) {
        self.state.store(0, SeqCst);
        self.is_suspended.store(false, Relaxed);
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
        self.thread().state.fetch_or(STOP, SeqCst);
        self.thread().context.stack_limit.store(usize::MAX, SeqCst);
    }

    fn resume(self) {
        let thread = self.thread();
        if !thread.has_request() {
            thread.context.stack_limit.store(thread.true_stack_limit.get(), Relaxed);
        }
        if thread.state.fetch_and(!(STOP | AWAITED), SeqCst) & AWAITED != 0 {
            futex_wake(&thread.state);
        }
    }

    /// Waits for a state that comes before the stop ends, or with its end.
    #[cold]
    fn await_state(self, mut spins: u32, is_reached: impl Fn(u32) -> bool) {
        let word = &self.thread().state;
        loop {
            let state = word.load(SeqCst);
            if is_reached(state) {
                return;
            } else if spins > 0 {
                spins -= 1;
                spin_loop();
            } else if word.compare_exchange(state, state | AWAITED, SeqCst, SeqCst).is_ok() {
                futex_wait(word, state | AWAITED, None);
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

    /// The stopped threads, and the current one.
    pub fn threads(&self) -> impl Iterator<Item = &Thread> {
        self.others.iter().map(|peer| -> &Thread { peer.thread() }).chain([self.current])
    }
}
