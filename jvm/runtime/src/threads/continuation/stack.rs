//! The place of one continuation: a stack without a guard page, with a thread on top.

use std::ops::Range;
use std::ptr::NonNull;
use std::slice;
use std::sync::{Mutex, MutexGuard};

use jvm_abi::memory_map::PAGE;
use jvm_heap::{OwnerId, Slot};

use super::packed::Packed;
use crate::threads::lifecycle::stack_bytes;
use crate::threads::{Peer, Thread};

/// What one page table covers. A stack shares none, so that the system can free it with the stack's pages.
pub(super) const STACK_ALIGNMENT: usize = 2 << 20;
const CACHE_LINE: usize = 64;
/// The tops are spread over this many pages, or all would compete for a few entries of the TLB.
const STAGGER_PAGES: usize = 128;

/// What a stack holds.
#[derive(Default)]
pub(super) enum Contents {
    #[default]
    Nothing,
    /// A thread that the collector finds through its parent.
    Mounted,
    Parked,
    Packed(Box<Packed>),
}

#[derive(Default)]
pub(super) struct State {
    pub contents: Contents,
    /// Whether it may have pages, and so is in the pool's queue.
    pub is_resident: bool,
    /// Whether it has run again since the pool last looked.
    pub was_reused: bool,
    /// Whether it is among those that may refer to young objects.
    pub is_young: bool,
    /// When it was packed, by the pool's clock.
    pub packed_at: Option<u32>,
}

/// Stacks are reused and never freed. Each has a cache line, since neighbours run on different carriers.
#[repr(align(64))]
pub(super) struct Stack {
    /// What its `Continuation` holds for the collector.
    pub id: OwnerId,
    pub top: usize,
    /// Whoever holds the lock reaches no safepoint.
    state: Mutex<State>,
}

impl Stack {
    /// The stack whose memory ends at `end`.
    pub fn new(id: OwnerId, end: usize) -> Self {
        Self { id, top: end - id as usize % STAGGER_PAGES * PAGE, state: Mutex::default() }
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
    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Where its thread lies. The frames are below.
    #[inline]
    pub fn peer(&self) -> Peer {
        let address = self.top - size_of::<Thread>().next_multiple_of(CACHE_LINE);
        Peer(NonNull::new(address as *mut Thread).expect("the stack is mapped"))
    }

    /// Leaves nothing in its memory that is needed. It is not mounted.
    pub fn pack(&self, state: &mut State) {
        if matches!(state.contents, Contents::Parked) {
            // SAFETY: the thread is parked here, and the state says from now on that it is gone.
            state.contents = Contents::Packed(Box::new(unsafe { Packed::new(self.peer().thread(), self.top) }));
        }
    }

    /// Brings a packed thread back.
    #[inline]
    pub fn unpack(&self, state: &mut State) {
        if matches!(state.contents, Contents::Packed(_))
            && let Contents::Packed(packed) = std::mem::replace(&mut state.contents, Contents::Parked)
        {
            // SAFETY: it was packed from here.
            unsafe { packed.unpack(self.top) };
        }
    }

    /// Drops its thread, which will never run again.
    pub fn clear(&self, state: &mut State) {
        state.packed_at = None;
        match std::mem::take(&mut state.contents) {
            Contents::Nothing => {}
            // SAFETY: the thread is here, and the state no longer says so.
            Contents::Mounted | Contents::Parked => unsafe { self.peer().0.drop_in_place() },
            Contents::Packed(packed) => drop(packed.into_thread(self.peer().address(), self.top)),
        }
    }

    /// Visits its roots, unless it is mounted.
    pub fn visit_roots(&self, state: &State, visit: &mut dyn FnMut(&[Slot])) {
        match &state.contents {
            Contents::Nothing | Contents::Mounted => {}
            Contents::Parked => self.peer().thread().visit_roots(visit),
            Contents::Packed(packed) => packed.visit_roots(visit),
        }
    }

    /// Visits the mirrors of the unloadable classes that it is running, unless it is mounted.
    pub fn visit_mirrors(&self, state: &State, visit: &mut dyn FnMut(&[Slot])) {
        let mut visit = |mirror: &Slot| visit(slice::from_ref(mirror));
        match &state.contents {
            Contents::Nothing | Contents::Mounted => {}
            Contents::Parked => self.peer().thread().visit_running_classes(&mut |class| visit(class.mirror_slot())),
            Contents::Packed(packed) => packed.mirrors().for_each(visit),
        }
    }

    /// Visits where its compiled frames go on, unless it is mounted.
    pub fn visit_return_addresses(&self, visit: &mut dyn FnMut(usize)) {
        match &self.lock().contents {
            Contents::Nothing | Contents::Mounted => {}
            Contents::Parked => self.peer().thread().compiled_frames().for_each(|frame| visit(frame.return_address())),
            Contents::Packed(packed) => packed.return_addresses().iter().copied().for_each(visit),
        }
    }
}
