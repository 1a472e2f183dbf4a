//! Running a continuation, and leaving it.
//!
//! Either side of a switch is safe while the other runs, so a switch needs no more care than a blocking call.

use std::sync::atomic::Ordering::Relaxed;

use jvm_abi::{prepare_stack, switch_stacks};

use super::pool;
use super::roots::note_parked;
use super::stack::{Contents, Stack};
use crate::classes::KnownMethod;
use crate::classes::known::{CONTINUATION, CONTINUATION_OWNER, CONTINUATION_STACK};
use crate::exceptions::{ILLEGAL_STATE, OUT_OF_MEMORY};
use crate::meta::Method;
use crate::object::{Local, Obj, Result, Thrown};
use crate::threads::lifecycle::{set_current, stack_bytes};
use crate::threads::safepoint::stop_count;
use crate::threads::{Peer, Thread};
use crate::vm::vm;

static ENTER: KnownMethod = KnownMethod::new(&CONTINUATION, "enter", "(Ljdk/internal/vm/Continuation;Z)V");

/// Why a continuation cannot yield, with the numbers that the library knows.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Pinned {
    /// `Continuation.pin` is in force.
    CriticalSection = 2,
    /// Native code, or the VM, has called the Java code that runs.
    Native = 3,
    /// It holds a monitor.
    Monitor = 4,
}

/// What a new continuation needs from its parent.
struct Start {
    peer: Peer,
    enter: &'static Method,
    continuation: Local,
}

unsafe extern "C" fn run_new(start: *mut ()) -> ! {
    // SAFETY: the parent stands still with the `Start` and its root in its frame, and the thread is this stack's.
    unsafe {
        let Start { mut peer, enter, continuation } = start.cast::<Start>().read();
        let thread = peer.0.as_mut();
        thread.leave_safe();
        thread.context.arguments[0].set(Obj::bits(continuation.obj(thread)));
        thread.context.arguments[1].set(false.into());
        let _parent_takes_any_exception = thread.invoke(enter);
        thread.release_monitors_down_to(0);
        thread.part_from_companion();
        thread.set_creation_hook(None);
        thread.nesting.is_done.set(true);
        thread.unmount();
    }
    unreachable!("a continuation that is done is not mounted again")
}

/// The stack of a `Continuation` that has started and is not done.
#[inline]
fn stack_of(continuation: Obj<'_>) -> Option<&'static Stack> {
    // SAFETY: only `set_stack` writes the field.
    unsafe { (continuation.get::<i64>(&CONTINUATION_STACK) as *const Stack).as_ref() }
}

fn set_stack(continuation: Obj<'_>, stack: Option<&'static Stack>) {
    continuation.set(&CONTINUATION_STACK, stack.map_or(0, |stack| std::ptr::from_ref(stack) as i64));
    continuation.set(&CONTINUATION_OWNER, stack.map_or(0, |stack| stack.id));
}

/// Takes a stack that is packed, or being looked at, or holds nothing.
#[inline(never)]
fn occupy(stack: &'static Stack) {
    let mut state = stack.lock();
    if !stack.claim() && !stack.unpack(&mut state) {
        state.contents = Contents::Thread;
    }
    pool::note_use(stack, state);
}

impl Thread {
    /// Starts or continues a `Continuation`, which the caller has to itself. Returns whether it is done.
    pub fn run_continuation(&mut self, continuation: Local, is_virtual_thread: bool) -> Result<bool> {
        let mut start = None;
        let stack = match stack_of(continuation.obj(self)) {
            Some(stack) => {
                if stack.claim() {
                    stack.was_reused.store(true, Relaxed)
                } else {
                    occupy(stack)
                }
                stack
            }
            None => self.begin_continuation(continuation, &mut start)?,
        };
        let child = stack.peer().thread();
        child.nesting.is_virtual_thread.set(is_virtual_thread);
        self.carry(child);
        if !child.nesting.is_done.get() {
            note_parked(stack);
            return Ok(false);
        }
        let exception = child.exception.load(Relaxed);
        self.exception.store(exception, Relaxed);
        set_stack(continuation.obj(self), None);
        stack.clear();
        self.carrier().thread().nesting.warm_stack.replace(Some(stack)).into_iter().for_each(pool::give_back);
        if exception == 0 { Ok(true) } else { Err(Thrown) }
    }

    /// Occupies a stack with a new thread, which will read `start`.
    #[inline(never)]
    fn begin_continuation(&mut self, continuation: Local, start: &mut Option<Start>) -> Result<&'static Stack> {
        let enter = ENTER.get(self)?;
        let spare = self.carrier().thread().nesting.warm_stack.take();
        let stack = spare.map_or_else(pool::take, Ok).map_err(|error| {
            self.throw(&OUT_OF_MEMORY, format_args!("unable to map a continuation's stack: {error}"))
        })?;
        occupy(stack);
        set_stack(continuation.obj(self), Some(stack));
        let peer = stack.peer();
        let start: *mut Start = start.insert(Start { peer, enter, continuation });
        // SAFETY: the stack is ours, and held nothing.
        let stack_pointer = unsafe {
            peer.0.write(Thread::blank());
            prepare_stack(peer.address(), run_new, start.cast())
        };
        let child = peer.thread();
        child.nesting.stack_pointer.set(stack_pointer);
        child.start_safe_under(self);
        child.limit_stack(stack.top - stack_bytes(0), stack.top);
        Ok(stack)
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

    /// Switches to the parent. It returns once the continuation is run again, perhaps by another carrier.
    #[inline]
    pub(in crate::threads) fn unmount(&mut self) {
        let parent = self.parent().expect("a running continuation has a parent");
        let (own, other) = (self.nesting.stack_pointer.as_ptr(), parent.nesting.stack_pointer.get());
        let stops_seen = stop_count();
        // SAFETY: the parent waits in `carry`. Only engines and monitors are on this stack, and use no thread-local.
        self.blocking(|| unsafe { switch_stacks(own, other) });
        if stop_count() != stops_seen {
            vm().compiler.inspect(|compiler| compiler.continued(self));
        }
    }

    /// Why this continuation cannot leave its carrier, with this many native methods that do not count.
    #[inline]
    pub(in crate::threads) fn pinned_below(&self, own_natives: u32) -> Option<Pinned> {
        if self.nesting.critical_sections.get() > 0 {
            Some(Pinned::CriticalSection)
        } else if !self.lock_entries().is_empty() && !self.owns_its_monitors() {
            Some(Pinned::Monitor)
        } else {
            (self.nesting.foreign_calls.get() > own_natives).then_some(Pinned::Native)
        }
    }

    /// Why this continuation cannot yield from the native method that it is in.
    #[inline]
    pub fn pinned(&self) -> Option<Pinned> {
        self.pinned_below(1)
    }

    /// `Continuation.doYield`. Gives the reason if it cannot.
    #[inline]
    pub fn yield_continuation(&mut self) -> Option<Pinned> {
        self.pinned().or_else(|| {
            self.unmount();
            None
        })
    }

    /// `Continuation.pin`, with 1, and `unpin`, with -1. Outside a continuation they do nothing.
    #[inline]
    pub fn count_critical_section(&mut self, change: i32) -> Result<()> {
        if self.parent().is_some() {
            let count = self.nesting.critical_sections.get().checked_add_signed(change);
            let fault = if change < 0 { "not pinned" } else { "pin overflow" };
            let count = count.ok_or_else(|| self.throw(&ILLEGAL_STATE, fault))?;
            self.nesting.critical_sections.set(count);
        }
        Ok(())
    }

    /// Lets `read` look at the thread of a `Continuation`, if that is parked. It must not reach a safepoint.
    pub fn with_parked<R>(&self, continuation: Obj<'_>, read: impl FnOnce(&Thread) -> R) -> Option<R> {
        let stack = stack_of(continuation)?;
        let mut state = stack.lock();
        // It may have finished meanwhile, and left the stack to another.
        stack_of(continuation).filter(|now| now.id == stack.id && (stack.claim() || stack.unpack(&mut state)))?;
        let result = read(stack.peer().thread());
        stack.park();
        pool::note_use(stack, state);
        Some(result)
    }
}
