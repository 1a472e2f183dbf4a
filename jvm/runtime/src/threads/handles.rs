//! Roots for Rust and native code: a stack of local handles per thread, and global ones.

use std::cell::{Cell, RefCell};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use jvm_heap::{Ref, Slot};

const BLOCK: usize = 64;

fn new_block() -> &'static [Slot; BLOCK] {
    Box::leak(Box::new([const { Slot::new(0) }; BLOCK]))
}

/// A height of the stack of local handles.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct HandleMark(usize);

/// A stack of slots that never move. Its blocks stay with the thread, which is reused.
#[derive(Default)]
pub(crate) struct Handles {
    blocks: RefCell<Vec<&'static [Slot; BLOCK]>>,
    count: Cell<usize>,
    /// Handles below this belong to an enclosing scope.
    floor: Cell<usize>,
}

impl Handles {
    #[inline]
    pub fn push(&self, object: Ref) -> &'static Slot {
        let position = self.count.replace(self.count.get() + 1);
        let mut blocks = self.blocks.borrow_mut();
        if position / BLOCK == blocks.len() {
            blocks.push(new_block());
        }
        let slot = &blocks[position / BLOCK][position % BLOCK];
        slot.store(object.0, Relaxed);
        slot
    }

    /// Opens a scope, and returns what closes it.
    #[inline]
    pub fn open(&self) -> HandleMark {
        HandleMark(self.floor.replace(self.count.get()))
    }

    #[inline]
    pub fn close(&self, outer: HandleMark) {
        self.count.set(self.floor.replace(outer.0));
    }

    /// Takes back the cleared handles on top of the open scope.
    pub fn trim(&self) {
        let blocks = self.blocks.borrow();
        let is_used = |position: &usize| blocks[position / BLOCK][position % BLOCK].load(Relaxed) != 0;
        self.count.set((self.floor.get()..self.count.get()).rfind(is_used).map_or(self.floor.get(), |top| top + 1));
    }

    pub fn clear(&self) {
        self.floor.set(0);
        self.count.set(0);
    }

    pub fn visit(&self, visit: &mut dyn FnMut(&[Slot])) {
        for (block, start) in self.blocks.borrow().iter().zip((0..self.count.get()).step_by(BLOCK)) {
            visit(&block[..BLOCK.min(self.count.get() - start)]);
        }
    }
}

/// Slots that are freed one by one.
pub(crate) struct GlobalSlots {
    blocks: Vec<&'static [Slot; BLOCK]>,
    free: Vec<&'static Slot>,
}

pub(crate) static STRONG_GLOBALS: Mutex<GlobalSlots> = Mutex::new(GlobalSlots { blocks: Vec::new(), free: Vec::new() });
pub(crate) static WEAK_GLOBALS: Mutex<GlobalSlots> = Mutex::new(GlobalSlots { blocks: Vec::new(), free: Vec::new() });

impl GlobalSlots {
    fn take(&mut self) -> &'static Slot {
        self.free.pop().unwrap_or_else(|| {
            let block = new_block();
            self.blocks.push(block);
            self.free.extend(&block[1..]);
            &block[0]
        })
    }

    pub fn visit(&self, visit: &mut dyn FnMut(&[Slot])) {
        self.blocks.iter().for_each(|block| visit(*block));
    }
}

/// A root that any thread can read, until it is dropped.
pub struct Global {
    slot: &'static Slot,
    is_weak: bool,
}

impl Global {
    fn pool(is_weak: bool) -> &'static Mutex<GlobalSlots> {
        if is_weak { &WEAK_GLOBALS } else { &STRONG_GLOBALS }
    }

    /// Roots `object`. A weak root becomes null when the object dies.
    pub fn new(object: impl Into<Ref>, is_weak: bool) -> Self {
        let slot = Self::pool(is_weak).lock().unwrap().take();
        slot.store(object.into().0, Relaxed);
        Self { slot, is_weak }
    }

    /// Its slot, for [`Thread::load`](crate::Thread::load).
    pub fn slot(&self) -> &Slot {
        self.slot
    }

    /// Leaves the root to whoever has the slot.
    pub fn leak(self) -> &'static Slot {
        std::mem::ManuallyDrop::new(self).slot
    }

    /// Takes back a root.
    ///
    /// # Safety
    /// `slot` came from [`Global::leak`] on a root of this strength, and is taken back once.
    pub unsafe fn from_leaked(slot: &'static Slot, is_weak: bool) -> Self {
        Self { slot, is_weak }
    }
}

impl Drop for Global {
    fn drop(&mut self) {
        self.slot.store(0, Relaxed);
        Self::pool(self.is_weak).lock().unwrap().free.push(self.slot);
    }
}
