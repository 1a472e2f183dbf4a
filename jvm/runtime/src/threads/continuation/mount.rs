//! The parent's side of a switch: finding a continuation a stack, running it, and putting away what it leaves.
//!
//! Either side of a switch is safe while the other runs, so a switch needs no more care than a blocking call.

use std::sync::atomic::Ordering::Relaxed;

use jvm_abi::switch_stacks;
use jvm_heap::Ref;

use super::entry::{Start, Task};
use super::record::{Locked, Parked, Record};
use super::stack::Stack;
use super::{pool, records};
use crate::classes::KnownMethod;
use crate::classes::known::CONTINUATION;
use crate::exceptions::OUT_OF_MEMORY;
use crate::object::{Local, Obj, Result, Thrown};
use crate::threads::Thread;
use crate::threads::lifecycle::set_current;
use crate::threads::nesting::Departure;
use crate::threads::safepoint::stop_count;

static ENTER: KnownMethod = KnownMethod::new(&CONTINUATION, "enter", "(Ljdk/internal/vm/Continuation;Z)V");

impl Thread {
    /// Starts or continues a `Continuation`, which the caller has to itself. Returns whether it is done.
    #[inline(always)]
    pub fn run_continuation(&mut self, continuation: Local, is_virtual_thread: bool) -> Result<bool> {
        let record = Record::of(continuation.obj(self));
        let mut start = None;
        let stack = match record.and_then(|record| record.take_stack(continuation.obj(self))) {
            Some(kept) => pool::claim(kept),
            None => {
                let task = match record {
                    Some(record) => Task::Resume(record),
                    None => Task::Begin(ENTER.get(self)?, continuation),
                };
                let idle = self.take_idle_stack()?;
                // SAFETY: the stack is ours, and `start` outlasts `carry`.
                unsafe { start.insert(Start(idle.peer(), task)).prepare() };
                idle
            }
        };
        let child = stack.peer().thread();
        child.nesting.is_virtual_thread.set(is_virtual_thread);
        self.carry(child);
        record.inspect(|record| records::note_run(self, record, false));
        if child.nesting.departure.get() == Departure::Done {
            return self.finish(continuation.obj(self), stack).map(|()| true);
        }
        let record = record.unwrap_or_else(|| {
            let record = records::take(self);
            Record::assign(continuation.obj(self), Some(record));
            records::note_run(self, record, true);
            record
        });
        let copy = self.put_away(stack, record);
        Record::note_copy(continuation.obj(self), copy);
        if let Some(previous) = self.nesting.last_yielded.replace(Some(record)).filter(|_| copy != 0) {
            previous.set_follower(record, copy, Ref(self.context.java_thread.load(Relaxed)).address());
        }
        Ok(false)
    }

    /// A stack whose thread has no frames, and nothing else of a continuation.
    #[inline]
    fn take_idle_stack(&mut self) -> Result<&'static Stack> {
        let warm = self.carrier().thread().nesting.warm_stack.take();
        warm.map_or_else(pool::take, Ok)
            .map_err(|error| self.throw(&OUT_OF_MEMORY, format_args!("unable to map a continuation's stack: {error}")))
    }

    #[inline]
    fn keep_warm(&self, idle: &'static Stack) {
        self.carrier().thread().nesting.warm_stack.replace(Some(idle)).into_iter().for_each(pool::give_back);
    }

    /// Takes the outcome of a continuation that has ended on `stack`.
    fn finish(&self, continuation: Obj<'_>, stack: &'static Stack) -> Result<()> {
        let child = stack.peer().thread();
        let exception = child.exception.load(Relaxed);
        child.exception.store(0, Relaxed);
        self.exception.store(exception, Relaxed);
        if let Some(record) = Record::of(continuation) {
            drop(child.hand_back_lock(record));
            Record::assign(continuation, None);
            records::give_back(self, record);
        }
        if child.has_own_state() {
            stack.renew_thread();
        }
        self.keep_warm(stack);
        if exception == 0 { Ok(()) } else { Err(Thrown) }
    }

    /// Leaves in `record` the continuation that has just left `stack`. Returns the address of its copy, or 0.
    #[inline]
    fn put_away(&self, stack: &'static Stack, record: &'static Record) -> usize {
        let child = stack.peer().thread();
        let mut parked = child.hand_back_lock(record).unwrap_or_else(|| record.lock());
        if let Some((exit, native)) = child.sole_exit().filter(|_| !child.has_own_state()) {
            if child.nesting.departure.get() == Departure::Monitor || !child.lock_entries().is_empty() {
                parked.monitors.get_or_insert_default().take_from(child, exit, native);
            }
            // SAFETY: the thread has no other frames, and a continuation leaves a stack only by way of its copy.
            unsafe { parked.copy.fill(&child.context, exit) };
            parked.stops_seen = stop_count();
            let address = parked.copy.address();
            drop(parked);
            child.abandon_frames();
            self.keep_warm(stack);
            address
        } else {
            child.context.complete_stack();
            parked.copy.forget(true);
            stack.park();
            parked.stack = Some(stack);
            0
        }
    }

    /// The lock on its record that this continuation, which has left its stack, holds if it came from a copy.
    #[inline]
    fn hand_back_lock(&self, record: &Record) -> Option<Locked<'static>> {
        record.set_running(false);
        self.nesting.record_lock.take()
    }

    /// Whether there is more to this continuation than frames and monitors, so that its thread cannot serve another.
    #[inline]
    fn has_own_state(&self) -> bool {
        !self.handles.is_empty()
            || self.nesting.critical_sections.get() > 0
            || self.has_companion.get()
            || self.context.has_creation_hook.get()
            || self.has_request()
    }

    /// Makes a thread idle whose frames have been copied.
    #[inline]
    fn abandon_frames(&self) {
        self.context.anchor.set(std::ptr::null());
        self.nesting.foreign_calls.set(0);
        self.handles.clear();
    }

    /// Runs `child` until it switches back, which is always on this system thread.
    #[inline]
    fn carry(&mut self, child: &Thread) {
        child.nesting.parent.set(Some(self.peer()));
        child.nesting.carrier.set(Some(self.carrier()));
        self.hand_over(child);
        self.nesting.child.set(Some(child.peer()));
        child.show_companion_to_carrier(true);
        set_current(child.peer());
        let (own, other) = (self.nesting.stack_pointer.as_ptr(), child.nesting.stack_pointer.get());
        // SAFETY: the child is new or parked, and ours.
        self.blocking(|| unsafe { switch_stacks(own, other) });
        set_current(self.peer());
        child.show_companion_to_carrier(false);
        self.nesting.child.set(None);
        child.hand_over(self);
        if child.context.tlab.end.get() != 0 {
            child.context.tlab.reset();
        }
        child.nesting.parent.set(None);
        child.carrier_roots().iter().for_each(|slot| slot.store(0, Relaxed));
    }

    /// Passes on what goes with the system thread.
    #[inline]
    fn hand_over(&self, next: &Thread) {
        self.carrier_roots()
            .iter()
            .zip(next.carrier_roots())
            .for_each(|(own, its)| its.store(own.load(Relaxed), Relaxed));
        next.hash_state.set(self.hash_state.get());
        if !self.context.has_creation_hook.get() && !next.context.has_creation_hook.get() {
            self.context.tlab.swap(&next.context.tlab);
        }
    }

    /// Lets `read` look at the frames and monitors of a `Continuation`, if that is parked. It must not reach a safepoint.
    pub fn with_parked<R>(&self, continuation: Obj<'_>, read: impl FnOnce(&Thread) -> R) -> Option<R> {
        let record = Record::of(continuation)?;
        let mut parked = record.lock_unless_running()?;
        // It may have finished meanwhile, and left the record to another.
        Record::of(continuation).filter(|now| now.id == record.id)?;
        if let Some(kept) = parked.stack {
            let result = read(pool::claim(kept).peer().thread());
            kept.park();
            return Some(result);
        }
        let (mut stand_in, Parked { copy, monitors, .. }) = (Thread::blank(), &mut *parked);
        let exit = copy.exit()?;
        stand_in.context.anchor.set(std::ptr::from_ref(exit).cast());
        monitors.iter().for_each(|monitors| monitors.show_in(&mut stand_in, exit));
        Some(stand_in.as_if_in(monitors.as_ref().and_then(|monitors| monitors.native), |thread| read(thread)))
    }
}
