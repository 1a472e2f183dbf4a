//! Finished code: what stack walks, exceptions, patches and the interpreter's loops need to know of it.

use std::slice;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use jvm_abi::CompiledFrame;
use jvm_classfile::Kind;
use jvm_heap::{Ref, Slot};
use jvm_runtime::{Body, CompiledCode, Method, Thread, Thrown, World};
use shujit_x64::{CallOutFunction, Code, Data, InlineCache, Service, Space};

use crate::frame::Frame;
use crate::profile::{Profile, Seen};
use crate::table::State;

/// What logs and profiles call this compiler.
pub const TIER: &str = "stitch";

/// Stands for the code before bci 0, which no handler covers and which holds no lock. No instruction has it.
pub const PROLOGUE: u16 = u16::MAX;

/// An offset in the code, and the bci that it belongs to.
#[derive(Clone, Copy)]
#[repr(C, packed(2))]
pub struct Position {
    pub offset: u32,
    pub bci: u16,
}

/// An instruction that had to wait for its first run: a guard, and then room for its code.
pub struct Site {
    /// Where the room starts in the hot part, right after the guard, and in the cold part.
    pub offsets: [u32; 2],
    pub room: [u16; 2],
    /// The loads that are fused into the instruction start here.
    pub first_bci: u16,
    pub bci: u16,
    pub entry: State,
    pub exit: State,
    pub is_written: AtomicBool,
}

/// The code of an instruction, and of the loads fused into it, that takes its object for plain.
#[derive(Clone, Copy)]
pub struct PlainAccess {
    pub offset: u32,
    pub length: u16,
    pub first_bci: u16,
    pub bci: u16,
    pub entry: State,
    pub exit: State,
}

/// What is added to code after it is installed.
#[derive(Default)]
pub(crate) struct Additions {
    pub inline_caches: Vec<Data<InlineCache>>,
    /// By bci, the code that takes a loop over from the interpreter.
    pub loop_entries: Vec<(u16, Space)>,
    pub plain_accesses: Vec<PlainAccess>,
    /// By bci, the code that has replaced a plain access.
    pub detours: Vec<(u16, Space)>,
}

/// A stitched method.
pub struct Stitched {
    pub(crate) method: &'static Method,
    pub(crate) start: u32,
    pub(crate) length: u32,
    /// Whether local 0 is `this` throughout.
    pub(crate) keeps_receiver: bool,
    /// Where the code of each instruction that can call out starts, in the order of the code.
    pub(crate) positions: Box<[Position]>,
    /// Where handlers and loops are entered, in the order of the code.
    pub(crate) handlers: Box<[Position]>,
    pub(crate) loops: Box<[Position]>,
    pub(crate) sites: Box<[Site]>,
    /// Only the code reads them.
    pub(crate) _jump_tables: Box<[Data<AtomicU32>]>,
    pub(crate) profile: Option<Profile>,
    pub(crate) additions: Mutex<Additions>,
}

impl Stitched {
    /// Where calls enter it.
    pub fn entry(&self) -> usize {
        self.start as usize
    }

    /// What it has counted, if the stitcher has a watcher.
    pub fn profile(&self) -> Option<&Profile> {
        self.profile.as_ref()
    }

    /// The classes that the call, cast or array store at `bci` has met. No class may be unloaded meanwhile.
    pub fn classes_at(&self, bci: usize) -> Seen {
        let Some(profile) = &self.profile else { return Seen::default() };
        let additions = self.additions.lock().unwrap();
        let Some(cache) = additions.inline_caches.iter().find(|cache| usize::from(cache[0].bci) == bci) else {
            return profile.classes(bci);
        };
        let missed = (cache[0].misses() as f32 / profile.calls(bci).max(1) as f32).min(1.0);
        let (mut classes, others) = (cache[0].receivers().map(|(class, _)| class), cache[0].is_megamorphic());
        let first = classes.next().map(|class| (class, 1.0 - missed));
        // The cache does not count the further classes apart.
        let further: Vec<_> = classes.filter(|_| !others).collect();
        let shares = further.iter().map(|&class| (class, missed / further.len() as f32));
        Seen {
            classes: first.into_iter().chain(shares).collect(),
            others: if others { missed.max(f32::EPSILON) } else { 0.0 },
        }
    }

    /// The address that `entries` have for `bci`.
    pub(crate) fn address_in(&self, entries: &[Position], bci: usize) -> Option<usize> {
        let found = entries.binary_search_by_key(&bci, |entry| entry.bci.into()).ok()?;
        Some(self.entry() + entries[found].offset as usize)
    }

    /// The site whose guard returns to `address`.
    pub(crate) fn site_at(&self, address: usize) -> &Site {
        let found = self.sites.binary_search_by_key(&(address - self.entry()), |site| site.offsets[0] as usize);
        &self.sites[found.expect("a guard has a site")]
    }

    /// The instruction that `frame` is in; `None` in the prologue.
    pub(crate) fn bci(&self, frame: CompiledFrame) -> Option<usize> {
        let offset = frame.return_address().wrapping_sub(self.entry()) as u32;
        if !(1..=self.length).contains(&offset) {
            let detours = &self.additions.lock().unwrap().detours;
            let detour = detours.iter().find(|(_, space)| space.range().contains(&(frame.return_address() - 1)));
            return Some(detour.expect("the frame is in this code").0.into());
        }
        let bci = self.positions[self.positions.partition_point(|position| position.offset < offset) - 1].bci;
        (bci != PROLOGUE).then_some(bci.into())
    }
}

/// The low half of a slot, unless the frame has not pushed that.
fn slot_in(frame: &CompiledFrame, slot: usize) -> Option<&Slot> {
    let address = frame.frame_pointer().wrapping_add_signed(Frame::offset(slot));
    // SAFETY: it is between the frame's two pointers, on the stack of a thread that stands still.
    (address >= frame.stack_pointer()).then(|| unsafe { &*(address as *const Slot) })
}

impl CompiledCode for Stitched {
    fn activations(&self, frame: CompiledFrame, visit: &mut dyn FnMut(&'static Method, usize)) {
        visit(self.method, self.bci(frame).unwrap_or(0));
    }

    fn references(&self, frame: CompiledFrame, visit: &mut dyn FnMut(&[Slot])) {
        let (layout, bci) = (Frame::of(self.method), self.bci(frame));
        self.method.with_reference_map(bci.unwrap_or(0), |locals, operands| {
            let operands = (layout.first_operand()..).zip(operands).filter(|&(_, &kind)| kind == Kind::Ref);
            let slots = locals.iter().map(|&local| local.into()).chain(operands.map(|(slot, _)| slot));
            let slots = slots.chain(layout.lock.filter(|_| bci.is_some()));
            slots.filter_map(|slot| slot_in(&frame, slot)).for_each(|slot| visit(slice::from_ref(slot)));
        });
    }

    fn inspect(&self, frame: CompiledFrame, visit: &mut dyn FnMut(u16, &Slot)) -> Option<&'static Method> {
        let method = Some(self.method).filter(|method| method.body == Body::Inspected)?;
        method.with_reference_map(self.bci(frame).unwrap_or(0), |locals, _| {
            let slots = locals.iter().filter_map(|&local| Some((local, slot_in(&frame, local.into())?)));
            slots.for_each(|(local, slot)| visit(local, slot));
        });
        Some(method)
    }

    fn catch(&self, thread: &mut Thread, frame: CompiledFrame) -> Option<usize> {
        let bci = self.bci(frame)?;
        self.profile().inspect(|profile| profile.note_thrown(bci));
        if let Some(handler) = thread.find_handler(self.method, bci) {
            // A handler can catch its own throw, and so loop without a jump.
            thread.yield_to_stop();
            return self.address_in(&self.handlers, handler);
        }
        let lock = slot_in(&frame, Frame::of(self.method).lock?)?;
        // SAFETY: the collector has kept the slot current.
        let _still_throwing = unsafe { thread.leave_synchronized(Ref(lock.load(Relaxed)), self.method, Err(Thrown)) };
        None
    }
}

impl Code for Stitched {
    fn method(&self) -> &'static Method {
        self.method
    }

    fn tier(&self) -> &'static str {
        TIER
    }

    fn null_trap(&self, _: usize) -> Option<CallOutFunction> {
        Some(Service::NullPointer.function())
    }

    fn evict(&self, _: &World<'_>) {
        self.method.attachment.store(0, Relaxed);
        if self.method.entry() == self.entry() {
            self.method.discard_code();
        }
    }

    fn inline_caches(&self, visit: &mut dyn FnMut(&InlineCache)) {
        self.additions.lock().unwrap().inline_caches.iter().for_each(|cache| visit(&cache[0]));
    }
}
