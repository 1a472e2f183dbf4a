//! Roots for Rust and native code: a stack of local handles per thread, and global ones.

use std::cell::{Cell, RefCell};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use jvm_heap::{Ref, Slot};

const BLOCK: usize = 64;
/// How far down the stack a freed handle is looked for.
const RECENT_BLOCKS: usize = 16;

fn new_block() -> &'static [Slot; BLOCK] {
    Box::leak(Box::new([const { Slot::new(0) }; BLOCK]))
}

/// A height of the stack of local handles.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct HandleMark(usize);

/// A stack of slots that never move. Its blocks stay until it is dropped or released.
#[derive(Default)]
pub(crate) struct Handles {
    blocks: RefCell<Vec<&'static [Slot; BLOCK]>>,
    count: Cell<usize>,
    /// Handles below this belong to an enclosing scope.
    floor: Cell<usize>,
    /// Where handles were freed under live ones. A position may have been taken again since.
    holes: RefCell<Vec<usize>>,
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

    /// Frees `slot`, which need not be one of these.
    pub fn free(&self, slot: &Slot) {
        slot.store(0, Relaxed);
        let (blocks, floor) = (self.blocks.borrow(), self.floor.get());
        let is_used = |position: &usize| blocks[position / BLOCK][position % BLOCK].load(Relaxed) != 0;
        let count = (floor..self.count.get()).rfind(is_used).map_or(floor, |top| top + 1);
        self.count.set(count);
        // Only a loop can make holes without end, and it frees recent handles.
        let mut recent = (floor / BLOCK..count.div_ceil(BLOCK)).rev().take(RECENT_BLOCKS);
        let position = recent.find_map(|block| Some(block * BLOCK + blocks[block].element_offset(slot)?));
        self.holes.borrow_mut().extend(position.filter(|position| (floor..count).contains(position)));
    }

    /// As [`Handles::push`], but into a hole of the open scope if there is one.
    #[inline]
    pub fn refill(&self, object: Ref) -> &'static Slot {
        let mut holes = self.holes.borrow_mut();
        while let Some(position) = holes.pop() {
            let slot = &self.blocks.borrow()[position / BLOCK][position % BLOCK];
            if (self.floor.get()..self.count.get()).contains(&position) && slot.load(Relaxed) == 0 {
                slot.store(object.0, Relaxed);
                return slot;
            } else if position < self.floor.get() && slot.load(Relaxed) == 0 {
                holes.push(position);
                break;
            }
        }
        self.push(object)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.count.get() == 0
    }

    /// Frees the blocks, unless a handle is in use.
    pub fn release_if_empty(&self) {
        if self.is_empty() {
            self.holes.take();
            for block in self.blocks.take() {
                // SAFETY: `new_block` made it, and a handle is not used after its scope.
                drop(unsafe { Box::from_raw(std::ptr::from_ref(block).cast_mut()) });
            }
        }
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

impl Drop for Handles {
    fn drop(&mut self) {
        self.clear();
        self.release_if_empty();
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_of_handles_takes_no_more_room_than_its_live_links() {
        let handles = Handles::default();
        let mut link = handles.refill(Ref(1));
        for object in 2..1000 {
            let next = handles.refill(Ref(object));
            handles.free(std::mem::replace(&mut link, next));
            assert_eq!(link.load(Relaxed), object);
            assert!(handles.count.get() <= 2 && handles.holes.borrow().len() <= 1);
        }
    }

    #[test]
    fn a_hole_is_left_to_its_own_scope() {
        let handles = Handles::default();
        let (first, _second) = (handles.push(Ref(1)), handles.push(Ref(2)));
        handles.free(first);
        let outer = handles.open();
        assert!(!std::ptr::eq(handles.refill(Ref(3)), first));
        handles.close(outer);
        assert!(std::ptr::eq(handles.refill(Ref(4)), first));
    }
}
