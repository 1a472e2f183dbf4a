//! The monitors that a thread holds, one entry per acquisition. `Stub::TryLock` and `TryUnlock` use it too.

use std::sync::atomic::Ordering::Relaxed;

use jvm_abi::LockEntry;
use jvm_heap::Ref;

use crate::threads::Thread;

const FIRST_ROOM: usize = 16;

impl Thread {
    /// Its acquisitions, the oldest first. They include a monitor that it has released to wait on.
    pub fn lock_entries(&self) -> &[LockEntry] {
        let Some(oldest) = self.lock_room.borrow().get(1..).map(<[_]>::as_ptr) else { return &[] };
        // SAFETY: the top lies in the room, which moves only under `&mut self`.
        unsafe { std::slice::from_raw_parts(oldest, self.context.lock_top.get().offset_from_unsigned(oldest)) }
    }

    /// Frees the room, unless it is in use.
    pub(in crate::threads) fn release_empty_lock_stack(&self) {
        if self.lock_entries().is_empty() {
            self.lock_room.take();
            self.context.lock_top.set(LockEntry::no_room());
            self.context.lock_end.set(LockEntry::no_room());
        }
    }

    fn grow_lock_stack(&mut self) {
        let mut room = self.lock_room.borrow_mut();
        let used = room.len().max(1);
        room.resize_with((2 * used).max(FIRST_ROOM), LockEntry::default);
        self.context.lock_top.set(&room[used]);
        self.context.lock_end.set(room.as_ptr_range().end);
    }

    pub(super) fn newest_lock_entry(&self, object: Ref) -> Option<usize> {
        self.lock_entries().iter().rposition(|entry| entry.object.load(Relaxed) == object.0)
    }

    pub(in crate::threads) fn push_lock_entry(&mut self, object: Ref, frame: usize, is_recursive: bool) {
        if self.context.lock_top.get() == self.context.lock_end.get() {
            self.grow_lock_stack();
        }
        self.context.lock_top.set(self.context.lock_top.get().wrapping_add(1));
        let entry = self.lock_entries().last().expect("pushed just now");
        entry.object.store(object.0, Relaxed);
        entry.frame.set(frame as u32 | if is_recursive { LockEntry::RECURSIVE } else { 0 });
    }

    /// Forgets its acquisitions, and leaves the monitors locked.
    pub(in crate::threads) fn forget_lock_entries(&self) {
        self.context.lock_top.set(self.context.lock_top.get().wrapping_sub(self.lock_entries().len()));
    }

    /// Returns whether the entry was a recursive one.
    pub(super) fn remove_lock_entry(&self, position: usize) -> bool {
        let entries = &self.lock_entries()[position..];
        let is_recursive = entries[0].is_recursive();
        for [below, above] in entries.array_windows() {
            below.object.store(above.object.load(Relaxed), Relaxed);
            below.frame.set(above.frame.get());
        }
        self.context.lock_top.set(self.context.lock_top.get().wrapping_sub(1));
        is_recursive
    }
}
