//! What a virtual thread whose frames are copied has to do with monitors.

use std::slice;
use std::sync::atomic::Ordering::Relaxed;

use jvm_abi::{Exit, LockEntry};
use jvm_heap::{Ref, Slot};

use crate::meta::Method;
use crate::threads::Thread;
use crate::threads::monitor::Wait;

#[derive(Default)]
pub(in crate::threads) struct Monitors {
    /// Its lock stack, with each frame's address counted from the exit.
    entries: Vec<LockEntry>,
    /// The object whose monitor it waits on or for.
    blocked_on: Slot,
    wait: Option<Wait>,
    /// The native method that it waits in.
    pub native: Option<&'static Method>,
}

fn address_bits(exit: &Exit) -> u32 {
    std::ptr::from_ref(exit).addr() as u32
}

impl Monitors {
    /// Takes them from a thread whose frames are copied from `exit` on. That may have called `native`.
    pub fn take_from(&mut self, thread: &Thread, exit: &Exit, native: Option<&'static Method>) {
        self.entries.extend(thread.lock_entries().iter().map(|entry| LockEntry {
            object: entry.object.load(Relaxed).into(),
            frame: entry.frame.get().wrapping_sub(address_bits(exit)).into(),
        }));
        thread.forget_lock_entries();
        self.blocked_on = thread.blocked_on.swap(0, Relaxed).into();
        self.wait = thread.nesting.wait.take();
        self.native = native.filter(|_| self.wait.is_some());
    }

    /// Shows them in a thread that has the frames from `exit` on.
    pub fn show_in(&self, thread: &mut Thread, exit: &Exit) {
        for entry in &self.entries {
            let frame = entry.frame_bits().wrapping_add(address_bits(exit)) as usize;
            thread.push_lock_entry(Ref(entry.object.load(Relaxed)), frame, entry.is_recursive());
        }
        thread.blocked_on.store(self.blocked_on.load(Relaxed), Relaxed);
    }

    /// Gives them to the thread that goes on from `exit`, and returns the wait that it must finish first.
    pub fn give_to(&mut self, thread: &mut Thread, exit: &Exit) -> Option<(Wait, Option<&'static Method>)> {
        self.show_in(thread, exit);
        self.entries.clear();
        self.blocked_on = Slot::default();
        let native = self.native.take();
        Some((self.wait.take()?, native))
    }

    pub fn visit_roots(&self, visit: &mut dyn FnMut(&[Slot])) {
        let entered = self.entries.iter().map(|entry| &entry.object);
        entered.chain([&self.blocked_on]).for_each(|slot| visit(slice::from_ref(slot)));
    }
}
