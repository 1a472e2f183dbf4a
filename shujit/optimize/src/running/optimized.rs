//! Finished code: what stack walks, exceptions and invalidation need to know of it.

use std::fmt::{self, Formatter};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::Duration;

use jvm_abi::CompiledFrame;
use jvm_heap::Slot;
use jvm_runtime::hooks::Unhooked;
use jvm_runtime::{Class, CompiledCode, Method, Thread, World};
use shujit_x64::{CallOutFunction, Code, Data, InlineCache};

use crate::backend::{Location, Point, Points, SAVED_RETURN_ADDRESS, Source, Tail};
use crate::ir::{Scope, Site};

/// Its name in logs and profiles.
pub const TIER: &str = "optimize";

/// What a compilation took.
#[derive(Clone, Copy)]
pub struct Effort {
    /// With what was inlined.
    pub bytecode_bytes: usize,
    pub node_count: usize,
    pub time: Duration,
}

/// Where a run of instructions came from.
pub struct Origin {
    pub offset: u32,
    pub site: Site,
    pub has_frame: bool,
}

/// An optimised method, or an entry into one of its loops.
pub struct Optimized {
    pub start: usize,
    /// The loop that it starts at, if not at the method's entry.
    pub loop_bci: Option<u16>,
    pub effort: Effort,
    /// By offset. Empty unless a profiler is watching.
    pub origins: Box<[Origin]>,
    pub tail: Tail,
    pub points: Points,
    pub scopes: Box<[Scope]>,
    /// The methods that it takes to have no overrider.
    pub leaf_methods: Box<[&'static Method]>,
    /// What it takes to have no hook.
    pub unhooked: Box<[Unhooked]>,
    /// A class of each owner that can be unloaded and that it names.
    pub classes: Box<[&'static Class]>,
    /// Takes over from a faulting null check.
    pub on_fault: CallOutFunction,
    /// Takes it out of use.
    pub on_eviction: fn(&Optimized),
    /// Whether nothing enters it any more, and whether no frame goes on in it either.
    pub is_retired: AtomicBool,
    pub is_invalid: AtomicBool,
    /// How often a frame has left it for the interpreter.
    pub exits: AtomicU32,
    /// See `Options::stress_countdown`; empty without stress.
    pub stress_countdown: Data<AtomicU32>,
}

/// The word of a frame that is `offset` from its `rbp`.
fn word(frame: CompiledFrame, offset: isize) -> *mut u64 {
    frame.frame_pointer().wrapping_add_signed(offset) as *mut u64
}

/// The word of a frame at a location that is no register.
pub fn word_at(frame: CompiledFrame, location: Location) -> Option<*mut u64> {
    location.frame_offset().map(|offset| word(frame, offset))
}

impl Optimized {
    /// Whether it could meet a hook that it does not look for.
    pub fn misses_hooks(&self) -> bool {
        !self.unhooked.iter().all(|unhooked| unhooked.holds())
    }

    fn offset(&self, frame: CompiledFrame) -> u32 {
        (frame.return_address() - self.start) as u32
    }

    fn origin_at(&self, offset: usize) -> Option<&Origin> {
        self.origins[..self.origins.partition_point(|origin| origin.offset as usize <= offset)].last()
    }

    /// Where a frame is, unless the interpreter has taken over from it.
    pub fn point_of(&self, frame: CompiledFrame) -> Option<&Point> {
        match self.offset(frame) {
            offset if offset < self.tail.throwing => Some(self.points.at(offset as usize).expect("a call has a point")),
            offset => (offset == self.tail.invalidated).then(|| self.saved_point(frame)),
        }
    }

    /// Where a frame was before it was sent to the tail.
    pub fn saved_point(&self, frame: CompiledFrame) -> &Point {
        // SAFETY: every frame has that word.
        let address = unsafe { *word(frame, SAVED_RETURN_ADDRESS) } as usize;
        self.points.at(address - self.start).expect("the frame has saved its point")
    }

    fn save_point(&self, frame: CompiledFrame, point: &Point) {
        // SAFETY: every frame has that word, and its thread stands still.
        unsafe { *word(frame, SAVED_RETURN_ADDRESS) = (self.start + point.offset as usize) as u64 };
    }

    /// Whether a frame is in an allocation that has no state to deoptimise to.
    pub fn is_stuck(&self, frame: CompiledFrame) -> bool {
        self.point_of(frame).is_some_and(|point| matches!(point.state, Source::Dead))
    }

    /// Makes a frame of a stopped thread go to the interpreter when its callee returns.
    pub fn invalidate(&self, frame: CompiledFrame) {
        if let Some(point) = self.point_of(frame).filter(|point| !matches!(point.state, Source::Dead)) {
            self.save_point(frame, point);
            // SAFETY: the tail expects any frame that has saved its point.
            unsafe { frame.redirect(self.start + self.tail.invalidated as usize) };
        }
    }

    /// Says that the interpreter has taken over from the current thread's frame.
    pub fn finish(&self, frame: CompiledFrame) {
        // SAFETY: that code only returns.
        unsafe { frame.redirect(self.start + self.tail.finished as usize) };
    }

    /// A site's method and bci, and those of the calls that it is inlined in.
    pub fn chain(&self, site: Site) -> impl Iterator<Item = (&'static Method, u16)> {
        site.chain(&self.scopes)
    }
}

/// Whether the exception in flight might stop in `method`, or release its lock.
fn concerns(thread: &Thread, method: &Method, bci: u16) -> bool {
    let may_catch = |index: u16| {
        let class = Some(index).filter(|&index| index != 0).and_then(|index| method.class().resolved_class(index));
        class.zip(thread.pending_exception()).is_none_or(|(class, exception)| exception.is_instance_of(class))
    };
    method.is_synchronized()
        || method.code().handlers().any(|handler| handler.covers(bci.into()) && may_catch(handler.catch_type))
}

impl CompiledCode for Optimized {
    fn activations(&self, frame: CompiledFrame, visit: &mut dyn FnMut(&'static Method, usize)) {
        let sites = self.point_of(frame).into_iter().flat_map(|point| self.chain(point.site));
        sites.for_each(|(method, bci)| visit(method, bci.into()));
    }

    fn references(&self, frame: CompiledFrame, visit: &mut dyn FnMut(&[Slot])) {
        let locations = self.point_of(frame).map_or(&[][..], |point| self.points.locations_at(point).0);
        for word in locations.iter().map(|&location| word_at(frame, location).expect("a call keeps no register")) {
            // SAFETY: the word is in the frame of a thread that stands still.
            visit(std::slice::from_ref(unsafe { &*word.cast() }));
        }
    }

    fn classes(&self) -> &[&'static Class] {
        &self.classes
    }

    fn catch(&self, thread: &mut Thread, frame: CompiledFrame) -> Option<usize> {
        let point = self.point_of(frame)?;
        if point.handler != 0 && !self.is_invalid.load(Relaxed) {
            return Some(self.start + point.handler as usize);
        }
        let has_state = !matches!(point.state, Source::Dead);
        (has_state && self.chain(point.site).any(|(method, bci)| concerns(thread, method, bci))).then(|| {
            self.save_point(frame, point);
            self.start + self.tail.throwing as usize
        })
    }
}

impl Code for Optimized {
    fn method(&self) -> &'static Method {
        self.scopes[0].method
    }

    fn tier(&self) -> &'static str {
        TIER
    }

    fn inlined_at(&self, address: usize, visit: &mut dyn FnMut(&'static Method)) {
        let Some(&Origin { site, .. }) = self.origin_at(address - self.start) else { return };
        self.chain(site).take(self.chain(site).count() - 1).for_each(|(method, _)| visit(method));
    }

    fn has_frame_at(&self, offset: usize) -> bool {
        self.origin_at(offset).is_some_and(|origin| origin.has_frame)
    }

    fn write_details(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let Effort { bytecode_bytes, node_count, time } = self.effort;
        self.loop_bci.map_or(Ok(()), |bci| write!(out, ", for the loop at {bci}"))?;
        write!(out, ", from {bytecode_bytes} bytes of bytecode and {node_count} nodes in {} us", time.as_micros())
    }

    fn null_trap(&self, address: usize) -> Option<CallOutFunction> {
        self.points.at(address + 1 - self.start).map(|_| self.on_fault)
    }

    fn is_costly(&self) -> bool {
        true
    }

    fn evict(&self, _: &World<'_>) {
        (self.on_eviction)(self);
    }

    fn inline_caches(&self, _: &mut dyn FnMut(&InlineCache)) {}
}
