//! How threads nest. A continuation is a [`Thread`] of its own, mounted on a *parent* that stands still meanwhile.
//! The outermost parent, which owns the system thread, is the *carrier*.

use std::cell::Cell;
use std::mem::offset_of;
use std::sync::atomic::Ordering::Relaxed;

use jvm_heap::Slot;

use super::continuation::{Locked, Record, Stack};
use super::monitor::Wait;
use super::thread::{Peer, Thread};
use crate::object::Obj;
use crate::vm::vm;

/// Why a continuation has switched to its parent.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(super) enum Departure {
    /// It is in `doYield`, whose Rust frames own nothing, and so can be abandoned.
    #[default]
    Yield,
    /// It waits on or for a monitor, and its Rust frames have left all that they own in [`Nesting::wait`].
    Monitor,
    Done,
}

/// A thread's place among those that share its system thread.
#[derive(Default)]
pub(crate) struct Nesting {
    pub(super) parent: Cell<Option<Peer>>,
    pub(super) child: Cell<Option<Peer>>,
    /// `None` in the carrier itself.
    pub(super) carrier: Cell<Option<Peer>>,
    /// The carrier's `Thread`, once the library has made another the current one.
    pub(super) platform_thread: Slot,
    /// Where its stack stands while another's runs.
    pub(super) stack_pointer: Cell<usize>,
    /// In a carrier, the last stack to have become idle there, which is still in its processor's caches.
    pub(super) warm_stack: Cell<Option<&'static Stack>>,
    /// In a parent, the record of the last continuation to have yielded to it.
    pub(super) last_yielded: Cell<Option<&'static Record>>,
    /// In a continuation that runs from a copy, the lock on its record.
    pub(super) record_lock: Cell<Option<Locked<'static>>>,
    pub(super) is_virtual_thread: Cell<bool>,
    pub(super) departure: Cell<Departure>,
    pub(super) wait: Cell<Option<Wait>>,
    /// How many native methods, and calls from the VM into Java, are on its stack.
    pub(super) foreign_calls: Cell<u32>,
    /// How often `Continuation.pin` is in force.
    pub(super) critical_sections: Cell<u32>,
}

impl Thread {
    /// The offset of the root that [`Thread::set_current_thread`] puts the carrier's `Thread` in.
    pub const PLATFORM_THREAD: i32 = offset_of!(Self, nesting.platform_thread) as i32;
    /// The offset of [`Thread::scoped_value_cache`].
    pub const SCOPED_VALUE_CACHE: i32 = offset_of!(Self, scoped_value_cache) as i32;

    /// The roots that go with the system thread.
    #[inline]
    pub(super) fn carrier_roots(&self) -> [&Slot; 3] {
        [&self.context.java_thread, &self.nesting.platform_thread, &self.scoped_value_cache]
    }

    /// The thread that owns its system thread: itself, unless it is a continuation.
    #[inline]
    pub fn carrier(&self) -> Peer {
        self.nesting.carrier.get().unwrap_or(self.peer())
    }

    /// The thread that this continuation is mounted on.
    #[inline]
    pub fn parent(&self) -> Option<&Thread> {
        self.nesting.parent.get().map(Peer::thread)
    }

    /// This thread, which is stopped or current, and the continuations that are mounted on it, the outermost first.
    pub fn nest(&self) -> impl Iterator<Item = &Thread> {
        std::iter::successors(Some(self), |thread| thread.nesting.child.get().map(Peer::thread))
    }

    /// The last of its [`Thread::nest`], which is the one that runs.
    #[inline]
    pub fn innermost(&self) -> &Thread {
        self.nest().last().unwrap_or(self)
    }

    /// Whether it is the continuation of a virtual thread.
    pub fn is_virtual_thread(&self) -> bool {
        self.nesting.is_virtual_thread.get()
    }

    /// Whether it is a virtual thread that takes its monitors along when it leaves its carrier.
    pub(super) fn owns_its_monitors(&self) -> bool {
        self.is_virtual_thread() && vm().library.monitor_scheduler().is_some()
    }

    /// `Thread.currentCarrierThread`.
    #[inline]
    pub fn platform_thread(&self) -> Option<Obj<'_>> {
        self.load(&self.nesting.platform_thread).or_else(|| self.load(&self.context.java_thread))
    }

    /// `Thread.setCurrentThread`.
    #[inline]
    pub fn set_current_thread(&self, platform_thread: Obj<'_>, current: Obj<'_>) {
        self.nesting.platform_thread.store(platform_thread.raw().0, Relaxed);
        self.context.java_thread.store(current.raw().0, Relaxed);
    }

    /// Runs code that is not Java's. A continuation cannot leave its carrier from Java code that this calls.
    #[inline(always)]
    pub(crate) fn foreign<R>(&mut self, body: impl FnOnce(&mut Thread) -> R) -> R {
        self.nesting.foreign_calls.update(|count| count + 1);
        let result = body(self);
        self.nesting.foreign_calls.update(|count| count - 1);
        result
    }
}
