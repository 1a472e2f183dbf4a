//! Entering and leaving monitors.

use std::sync::atomic::Ordering::{Acquire, Relaxed};

use jvm_abi::{LOCKED, LockEntry};
use jvm_heap::Ref;

use crate::exceptions::ILLEGAL_MONITOR_STATE;
use crate::meta::Method;
use crate::object::{Local, Obj, Result};
use crate::threads::Thread;

impl Thread {
    /// `monitorenter`. `frame` is the address of the frame that takes the lock, for thread dumps.
    ///
    /// # Safety
    /// `object` is a current, non-null reference.
    #[inline]
    pub unsafe fn enter_monitor(&mut self, mut object: Ref, frame: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        let class = unsafe { self.assume(object) }.dispatch_class();
        if !self.may_lock(class) {
            let prepare = |thread: &mut Thread, object: Local| {
                thread.prepare_to_lock(class);
                object.obj(thread).raw()
            };
            // SAFETY: the caller's promise.
            object = unsafe { self.with_rooted(object, prepare) };
        }
        // SAFETY: the caller's promise.
        let (mark, hooks) = unsafe { (self.assume(object).mark(), self.assume(object).hooks()) };
        if mark.fetch_or(LOCKED, Acquire) & LOCKED == 0 {
            self.push_lock_entry(object, frame, false);
        } else if let Some(hooks) = hooks {
            // SAFETY: the caller's promise.
            return unsafe { self.with_rooted(object, |thread, object| hooks.lock(thread, object)) };
        } else if self.has_locked(object) {
            self.push_lock_entry(object, frame, true);
        } else {
            let object = self.contend(object);
            self.push_lock_entry(object, frame, false);
        }
        Ok(())
    }

    /// `monitorexit`. It may collect, and keeps an exception in flight unless it throws.
    ///
    /// # Safety
    /// `object` is a current, non-null reference.
    #[inline]
    pub unsafe fn leave_monitor(&mut self, object: Ref) -> Result<()> {
        // SAFETY: the caller's promise.
        let was_held =
            unsafe { self.exit_monitor(self.assume(object)) || self.with_rooted(object, Thread::unlock_hooked) };
        if was_held { Ok(()) } else { Err(self.throw_not_owner()) }
    }

    /// Releases the monitor of a synchronized `method` that has ended with `outcome`, and gives that anew.
    ///
    /// # Safety
    /// `object` is a current, non-null reference, and a result is current and of the method's type.
    pub unsafe fn leave_synchronized(&mut self, object: Ref, method: &Method, outcome: Result<u64>) -> Result<u64> {
        // SAFETY: the caller's promise.
        unsafe {
            if self.exit_monitor(self.assume(object)) {
                return outcome;
            }
            self.scope(|thread| {
                let result = outcome.map(|bits| thread.value_of(method.result, bits));
                thread.leave_monitor(object).and(result).map(|result| result.bits(thread))
            })
        }
    }

    /// Runs a method that may end with monitors still entered. Those are released, and it throws (JVMS 2.11.10).
    #[cold]
    pub(crate) fn releasing_leftover_monitors(&mut self, run: impl FnOnce(&mut Thread) -> Result<u64>) -> Result<u64> {
        let held_before = self.lock_entries().len();
        let outcome = run(self);
        if self.lock_entries().len() <= held_before {
            return outcome;
        }
        self.release_monitors_down_to(held_before);
        if outcome.is_err() {
            self.take_exception();
        }
        Err(self.throw_bare(&ILLEGAL_MONITOR_STATE))
    }

    /// Throws unless the frame at this address has entered the monitor of `object` (JVMS 2.11.10).
    ///
    /// # Safety
    /// `object` is a current, non-null reference.
    #[cold]
    pub unsafe fn require_entered_by(&mut self, object: Ref, frame: usize) -> Result<()> {
        let is_own = |entry: &LockEntry| entry.object.load(Relaxed) == object.0 && entry.frame_bits() == frame as u32;
        // SAFETY: the caller's promise.
        let is_paired = unsafe { self.assume(object) }.is_hooked() || self.lock_entries().iter().any(is_own);
        if is_paired { Ok(()) } else { Err(self.throw_bare(&ILLEGAL_MONITOR_STATE)) }
    }

    /// How many entries into monitors it has not left.
    pub fn monitor_depth(&self) -> usize {
        self.lock_entries().len()
    }

    /// Throws if a method that began at this depth still holds a monitor. A return instruction does so before it
    /// leaves, so the method's own handlers apply (JVMS 6.5, `ireturn`).
    #[cold]
    pub fn require_exited(&mut self, depth: usize) -> Result<()> {
        if self.monitor_depth() > depth { Err(self.throw_bare(&ILLEGAL_MONITOR_STATE)) } else { Ok(()) }
    }

    /// `monitorenter`, from Rust.
    pub fn lock(&mut self, object: Local) -> Result<()> {
        // SAFETY: read from a root just now.
        self.foreign(|thread| unsafe { thread.enter_monitor(object.obj(thread).raw(), jvm_abi::stack_pointer()) })
    }

    /// `monitorexit`, from Rust.
    pub fn unlock(&mut self, object: Local) -> Result<()> {
        // SAFETY: read from a root just now.
        unsafe { self.leave_monitor(object.obj(self).raw()) }
    }

    /// `Thread.holdsLock`.
    pub fn holds_lock(&mut self, object: Local) -> Result<bool> {
        match object.obj(self).hooks() {
            Some(hooks) => hooks.holds_lock(self, object),
            None => Ok(self.holds_monitor(object.obj(self))),
        }
    }

    /// Releases a plain object's monitor. Returns false, and throws nothing, if the thread does not hold it.
    #[inline]
    #[must_use]
    pub fn exit_monitor(&self, object: Obj<'_>) -> bool {
        // A hooked object has no entry, and the search for one would pass them all.
        let position = if object.is_hooked() { None } else { self.newest_lock_entry(object.raw()) };
        let Some(position) = position else { return false };
        if !self.remove_lock_entry(position) {
            self.release(object);
        }
        true
    }

    /// Runs `body` while holding the monitor of `object`, which is not hookable.
    pub fn synchronized<R>(&mut self, object: Local, body: impl FnOnce(&mut Thread) -> R) -> R {
        self.lock(object).expect("only a hook can refuse a monitor");
        let result = body(self);
        let _released_by_body = !self.exit_monitor(object.obj(self));
        result
    }

    /// Whether it holds a plain object's monitor. For a stopped thread, a monitor that it waits on is not held.
    pub fn holds_monitor(&self, object: Obj<'_>) -> bool {
        self.blocking_object() != Some(object) && self.has_locked(object.raw())
    }

    /// A continuation shares its parent's monitors, unless it is a virtual thread that owns its own.
    fn has_locked(&self, object: Ref) -> bool {
        self.newest_lock_entry(object).is_some()
            || self.parent().is_some_and(|parent| !self.owns_its_monitors() && parent.has_locked(object))
    }

    /// Undoes all but the oldest `count` acquisitions.
    pub(in crate::threads) fn release_monitors_down_to(&self, count: usize) {
        while let Some(object) = self.lock_entries()[count..].last().and_then(|entry| self.load(&entry.object)) {
            assert!(self.exit_monitor(object));
        }
    }
}
