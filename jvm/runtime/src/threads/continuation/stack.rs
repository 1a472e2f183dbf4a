//! Where a continuation runs: a stack without a guard page, with a thread on top.

use std::ops::Range;
use std::ptr::NonNull;
use std::slice;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Mutex, MutexGuard};

use jvm_abi::memory_map::PAGE;
use jvm_heap::{CACHE_LINE, Slot};

use super::packed::Packed;
use crate::threads::lifecycle::stack_bytes;
use crate::threads::{Peer, Thread};

/// What one page table covers. A stack shares none, so that the system can free it with the stack's pages.
pub(super) const STACK_ALIGNMENT: usize = 2 << 20;
/// The tops are spread over this many pages, or all would compete for a few entries of the TLB.
const STAGGER_PAGES: usize = 128;

/// What a stack holds.
#[derive(Default)]
pub(super) enum Contents {
    #[default]
    Nothing,
    /// A thread that is idle, mounted, or parked with its pages.
    Thread,
    Packed(Box<Packed>),
}

#[derive(Default)]
pub(super) struct State {
    pub contents: Contents,
    /// Whether it may have pages, and so is in the pool's queue.
    pub is_resident: bool,
    /// When it was packed, by the pool's clock.
    pub packed_at: Option<u32>,
}

/// Stacks are reused and never freed. Each has a cache line, since neighbours run on different carriers.
#[repr(align(64))]
pub(in crate::threads) struct Stack {
    pub top: usize,
    /// Whether its thread is parked with its pages. Whoever clears this has the thread, so a switch takes no lock.
    is_parked: AtomicBool,
    /// Whether it has run again since the pool last looked.
    pub was_reused: AtomicBool,
    /// Whoever holds the lock reaches no safepoint.
    state: Mutex<State>,
}

impl Stack {
    /// The stack whose memory ends at `end`.
    pub fn new(end: usize) -> Self {
        let (is_parked, was_reused, state) = Default::default();
        Self { top: end - end / Self::spacing() % STAGGER_PAGES * PAGE, is_parked, was_reused, state }
    }

    /// The address space that each takes.
    pub fn spacing() -> usize {
        (stack_bytes(0) + STAGGER_PAGES * PAGE).next_multiple_of(STACK_ALIGNMENT)
    }

    pub fn memory(&self) -> Range<usize> {
        let end = self.top.next_multiple_of(STACK_ALIGNMENT);
        end - Self::spacing()..end
    }

    #[inline]
    pub(super) fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Where its thread lies. The frames are below.
    #[inline]
    pub fn peer(&self) -> Peer {
        let address = self.top - size_of::<Thread>().next_multiple_of(CACHE_LINE);
        Peer(NonNull::new(address as *mut Thread).expect("the stack is mapped"))
    }

    /// Puts a new thread on a stack that holds nothing.
    pub(super) fn populate(&self, state: &mut State) {
        debug_assert!(matches!(state.contents, Contents::Nothing));
        state.contents = Contents::Thread;
        self.write_thread();
    }

    /// Replaces its thread, which is the caller's and has ended, with a new one.
    pub fn renew_thread(&self) {
        // SAFETY: the thread is here, and is written anew at once.
        unsafe { self.peer().0.drop_in_place() };
        self.write_thread();
    }

    fn write_thread(&self) {
        // SAFETY: the place is mapped, and holds no thread.
        unsafe { self.peer().0.write(Thread::blank()) };
        self.peer().thread().start_safe();
        self.peer().thread().limit_stack(self.top - stack_bytes(0), self.top);
    }

    /// Takes its thread, if that is parked with its pages.
    #[inline]
    pub fn claim(&self) -> bool {
        self.is_parked.swap(false, Acquire)
    }

    /// Leaves its thread, which has its pages, to whoever claims it.
    #[inline]
    pub fn park(&self) {
        self.is_parked.store(true, Release);
    }

    /// Its thread, if that is parked with its pages. The world is stopped.
    fn parked_thread(&self) -> Option<&Thread> {
        self.is_parked.load(Relaxed).then(|| self.peer().thread())
    }

    /// Leaves nothing in its memory that is needed. Returns false if its thread is in use.
    pub(super) fn vacate(&self, state: &mut State) -> bool {
        if self.claim() {
            // SAFETY: the thread is parked here and ours, and the state says from now on that it is gone.
            state.contents = Contents::Packed(Box::new(unsafe { Packed::new(self.peer().thread(), self.top) }));
        }
        !matches!(state.contents, Contents::Thread)
    }

    /// Brings its thread, which is packed, back for the caller.
    pub(super) fn unpack(&self, state: &mut State) {
        let Contents::Packed(packed) = std::mem::replace(&mut state.contents, Contents::Thread) else {
            unreachable!("only packing takes a parked thread from whoever is to run it")
        };
        // SAFETY: it was packed from here.
        unsafe { packed.unpack(self.top) };
    }

    /// Drops its thread, which will never run again.
    pub fn clear(&self) {
        let mut state = self.lock();
        self.is_parked.store(false, Relaxed);
        state.packed_at = None;
        match std::mem::take(&mut state.contents) {
            Contents::Nothing => {}
            // SAFETY: the thread is here, and the state no longer says so.
            Contents::Thread => unsafe { self.peer().0.drop_in_place() },
            Contents::Packed(packed) => drop(packed.into_thread(self.peer().address(), self.top)),
        }
    }

    /// Visits the roots of a parked stack. The world is stopped.
    pub fn visit_roots(&self, visit: &mut dyn FnMut(&[Slot])) {
        if let Some(thread) = self.parked_thread() {
            thread.visit_roots(visit);
        } else if let Contents::Packed(packed) = &self.lock().contents {
            packed.visit_roots(visit);
        }
    }

    /// The same, for the mirrors of the unloadable classes that it is running.
    pub fn visit_mirrors(&self, visit: &mut dyn FnMut(&[Slot])) {
        let mut visit = |mirror: &Slot| visit(slice::from_ref(mirror));
        if let Some(thread) = self.parked_thread() {
            thread.visit_running_classes(&mut |class| visit(class.mirror_slot()));
        } else if let Contents::Packed(packed) = &self.lock().contents {
            packed.mirrors().for_each(visit);
        }
    }

    /// The same, for where its compiled frames go on.
    pub fn visit_return_addresses(&self, visit: &mut dyn FnMut(usize)) {
        if let Some(thread) = self.parked_thread() {
            thread.compiled_frames().for_each(|frame| visit(frame.return_address()));
        } else if let Contents::Packed(packed) = &self.lock().contents {
            packed.return_addresses().iter().copied().for_each(visit);
        }
    }
}
