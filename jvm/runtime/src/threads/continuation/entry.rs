//! The continuation's side of a switch: the oldest frame on its stack, and leaving for its parent.

use jvm_abi::{Exit, FrameCopy, prepare_stack, switch_stacks};

use super::record::{Locked, Record};
use crate::meta::Method;
use crate::object::{Local, Obj};
use crate::threads::nesting::Departure;
use crate::threads::safepoint::stop_count;
use crate::threads::{Peer, Thread};
use crate::vm::vm;

/// What an idle stack is to run.
#[derive(Clone, Copy)]
pub(super) enum Task {
    /// A call of `enter`, with a `Continuation` that the parent roots.
    Begin(&'static Method, Local),
    /// The frames that were copied to this record.
    Resume(&'static Record),
}

/// A task for a thread. It lies in the parent's frame until the thread has started.
pub(super) struct Start(pub Peer, pub Task);

impl Start {
    /// Makes the next switch to the thread start on the task.
    ///
    /// # Safety
    /// The thread is on top of a stack that nothing else uses, and `self` lasts until that switch returns.
    #[inline]
    pub unsafe fn prepare(&mut self) {
        // SAFETY: the caller's promise.
        let stack_pointer = unsafe { prepare_stack(self.0.address(), run_task, std::ptr::from_mut(self).cast()) };
        self.0.thread().nesting.stack_pointer.set(stack_pointer);
    }
}

unsafe extern "C" fn run_task(start: *mut ()) -> ! {
    // SAFETY: the parent stands still with the `Start` in its frame, and the thread is this stack's.
    unsafe {
        let Start(mut peer, task) = start.cast::<Start>().read();
        let thread = peer.0.as_mut();
        thread.leave_safe();
        // The parent takes any exception.
        match task {
            Task::Begin(enter, continuation) => {
                thread.context.arguments[0].set(Obj::bits(continuation.obj(thread)));
                thread.context.arguments[1].set(false.into());
                _ = thread.invoke(enter);
            }
            Task::Resume(record) => thread.resume_copy(record),
        }
        thread.release_monitors_down_to(0);
        thread.part_from_companion();
        thread.set_creation_hook(None);
        thread.unmount(Departure::Done);
    }
    unreachable!("a continuation that is done is not mounted again")
}

struct LockedCopy(Locked<'static>);

impl AsMut<FrameCopy> for LockedCopy {
    fn as_mut(&mut self) -> &mut FrameCopy {
        &mut self.0.copy
    }
}

impl Thread {
    /// Runs the frames in `record` to their end. They have stayed there, as roots, until the thread was running.
    #[inline]
    fn resume_copy(&mut self, record: &'static Record) {
        let mut peer = self.peer();
        // SAFETY: the thread is this one, which does nothing else until the frames have ended.
        let take_over = |LockedCopy(parked), exit: &Exit| unsafe { peer.0.as_mut() }.take_over(record, parked, exit);
        // SAFETY: a thread starts with its context, the frames came from as large a stack, and the record is a root.
        unsafe { FrameCopy::resume(&raw mut self.context, LockedCopy(record.lock()), take_over) };
    }

    /// Readies the frames that have come back from `record`, and gives what their exit is to return.
    #[inline]
    fn take_over(&mut self, record: &Record, mut parked: Locked<'static>, exit: &Exit) -> u64 {
        self.context.anchor.set(std::ptr::from_ref(exit).cast());
        self.catch_up_since(parked.stops_seen);
        let wait = parked.monitors.as_mut().and_then(|monitors| monitors.give_to(self, exit));
        record.set_running(true);
        self.nesting.record_lock.set(Some(parked));
        let result = wait.map_or(0, |(wait, native)| {
            let frame = exit.caller().map_or(0, |frame| frame.frame_pointer());
            let outcome = self.as_if_in(native, |thread| thread.resume_wait(wait, frame));
            outcome.map_or_else(|thrown| self.unwind(thrown, exit), |()| 0)
        });
        self.context.anchor.set(std::ptr::null());
        result
    }

    /// Switches to the parent. It returns if the continuation is run again on this stack, perhaps by another carrier.
    #[inline]
    pub(in crate::threads) fn unmount(&mut self, departure: Departure) {
        let parent = self.parent().expect("a running continuation has a parent");
        let (own, other) = (self.nesting.stack_pointer.as_ptr(), parent.nesting.stack_pointer.get());
        let stops_seen = stop_count();
        self.nesting.departure.set(departure);
        // SAFETY: the parent waits in `carry`. Only engines and monitors are on this stack, and use no thread-local.
        self.blocking(|| unsafe { switch_stacks(own, other) });
        self.catch_up_since(stops_seen);
    }

    /// Gives up the frames whose code was invalidated while they were parked, which takes a stop.
    #[inline]
    fn catch_up_since(&self, stops_seen: u64) {
        if stop_count() != stops_seen {
            vm().compiler.inspect(|compiler| compiler.continued(self));
        }
    }
}
