//! The heap as the virtual machine sees it: allocation, collection and figures.

use std::io;
use std::ops::Range;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::addresses::{Addresses, MAX_HEAP_BYTES, max_eden_bytes};
use crate::collect::crew::Crew;
use crate::collect::minor::{self, Findings, Orders, SlotStack};
use crate::collect::references::{Discovered, ReferenceFields, SoftPolicy};
use crate::collect::{buffers, compact, mark, verify};
use crate::config::Config;
use crate::layout::{KB, LARGE_OBJECT_BYTES, MB, OBJECT_ALIGNMENT, YOUNG_START};
use crate::memory::PAGE;
use crate::object::{Object, Ref};
use crate::policy::Policy;
use crate::roots::Roots;
use crate::space::{Block, Spaces};
use crate::table::marks::Marks;
use crate::tlab::{MAX_BUFFERED_OBJECT, Tlab};

/// A verified heap allocates this much before it reuses an address, so that stale references stay recognisable.
const QUARANTINE_BYTES: usize = 2 * MB;

/// Survivors of less than this part of eden say little about the cost of a collection.
const FEW_SURVIVORS_DIVISOR: usize = 64;

/// A dirty card costs a minor collection about what this much of the heap costs a full one.
const WORK_OF_CARD_BYTES: usize = 8 * KB;
/// More threads than this only wait for memory.
const MAX_THREADS: usize = 16;

static PROCESSORS: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// What a collection is for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request {
    /// Collect everything, even if a minor collection would do.
    pub full: bool,
    /// Clear all soft references to objects that are only softly reachable. Implies `full`.
    pub clear_soft: bool,
    /// Nothing has asked for it but the clock; see [`Heap::time_until_tidying`]. Implies `full`.
    pub is_tidying: bool,
    /// The size of the allocation that failed. Zero if none did, as for `System.gc`.
    pub needed_bytes: usize,
}

/// What a collection did.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    /// Whether the whole heap was collected.
    pub was_full: bool,
    /// How long it took.
    pub pause: Duration,
    /// Bytes in use before.
    pub used_before: usize,
    /// Bytes in use after.
    pub used_after: usize,
    /// How many references joined the pending list.
    pub pending_references: usize,
}

/// The heap's size in bytes. Always `used <= committed <= max`, and likewise for each generation.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// Taken by objects and thread buffers.
    pub used: usize,
    /// That, and what is held ready for more.
    pub committed: usize,
    /// The limit.
    pub max: usize,
    /// The young generation's part of `used`.
    pub young_used: usize,
    /// The young generation's part of `committed`.
    pub young_committed: usize,
    /// The old generation's part of `used`.
    pub old_used: usize,
    /// The old generation's part of `committed`.
    pub old_committed: usize,
}

/// The collections so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    /// The number of minor collections.
    pub minor: u64,
    /// Their total time.
    pub minor_time: Duration,
    /// The number of full collections.
    pub full: u64,
    /// Their total time.
    pub full_time: Duration,
}

/// The process's one heap.
pub struct Heap(Mutex<State>);

impl Heap {
    /// Reserves the heap's addresses, touching none. Fails if the process has a heap already.
    pub fn new(config: Config) -> io::Result<Self> {
        let (now, max_bytes) = (Instant::now(), config.max_bytes.min(MAX_HEAP_BYTES) / PAGE * PAGE);
        let addresses = if config.saves_addresses { Addresses::few(max_bytes) } else { Addresses::all() };
        Ok(Self(Mutex::new(State {
            spaces: Spaces::new(&addresses)?,
            marks: Marks::new(&addresses)?,
            stack: SlotStack::new(max_eden_bytes(max_bytes).max(MB) / 4 * 5)?,
            policy: Policy::new(max_bytes, config.initial_bytes, config.young_bytes),
            reference_fields: ReferenceFields::default(),
            config,
            dirty_cards: 0,
            counts: Counts::default(),
            created: now,
            last_collection: now,
            last_full_collection: now,
        })))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Says where the fields of references are. Must be called before the first `Reference` is made.
    pub fn set_reference_fields(&self, fields: ReferenceFields) {
        self.state().reference_fields = fields;
    }

    /// The address of zeroed memory for one object, whose size is `bytes`; refills `tlab` if that helps.
    /// Never collects: `None` means that a collection is due.
    #[inline]
    pub fn allocate(&self, tlab: &Tlab, bytes: usize) -> Option<usize> {
        tlab.try_allocate(bytes).or_else(|| self.refill_and_allocate(tlab, bytes))
    }

    fn refill_and_allocate(&self, tlab: &Tlab, bytes: usize) -> Option<usize> {
        if bytes > MAX_BUFFERED_OBJECT {
            return self.allocate_exact(bytes);
        }
        let block = self.state().allocate_small(bytes..bytes.max(tlab.next_refill_bytes()))?;
        tlab.refill(block.zeroed());
        tlab.try_allocate(bytes)
    }

    /// Like [`Self::allocate`], without a buffer.
    pub fn allocate_exact(&self, bytes: usize) -> Option<usize> {
        debug_assert!(bytes > 0 && bytes.is_multiple_of(OBJECT_ALIGNMENT));
        let block = if bytes < LARGE_OBJECT_BYTES {
            self.state().allocate_small(bytes..bytes)
        } else {
            self.state().allocate_large(bytes)
        };
        Some(block?.zeroed().start)
    }

    /// Whether the object keeps its address for life.
    pub fn never_moves(&self, object: Ref) -> bool {
        (self.state().spaces.large.floor()..YOUNG_START).contains(&object.address())
    }

    /// Collects garbage. Retry the failed allocation before other threads run again: they could
    /// otherwise take the room, and make it seem that there is none.
    ///
    /// # Safety
    /// The world is stopped and every [`Tlab`] is reset. `roots` names every reference from outside
    /// the heap, and does not call the heap. Each reachable object has the header and size of its shape,
    /// and each store of a reference into one has marked its card.
    pub unsafe fn collect(&self, request: Request, roots: &mut impl Roots) -> Outcome {
        self.state().collect(request, roots)
    }

    /// How long until a collection is due that gives back what an idle or shrunken program no longer needs.
    /// Ask again then: other collections put it off.
    pub fn time_until_tidying(&self) -> Duration {
        let committed = self.usage().committed;
        let State { policy, spaces, last_collection, last_full_collection, .. } = &*self.state();
        policy.time_until_tidying(
            spaces.old.used(),
            committed,
            last_collection.elapsed(),
            last_full_collection.elapsed(),
        )
    }

    /// The heap's present size.
    pub fn usage(&self) -> Usage {
        let State { spaces, policy, .. } = &*self.state();
        let (young_used, old_used, max) = (spaces.young_bytes(), spaces.old_bytes(), policy.max_bytes);
        let nursery = policy.eden_bytes.max(spaces.eden.used()) + spaces.survivors.committed();
        let young_committed =
            (nursery + spaces.next_survivors.committed() + spaces.large.young_bytes).min(max - old_used);
        let old_memory = spaces.old.committed() + spaces.large.committed() - spaces.large.young_bytes;
        let old_committed = old_memory.min(max - young_committed);
        let (used, committed) = (young_used + old_used, young_committed + old_committed);
        Usage { used, committed, max, young_used, young_committed, old_used, old_committed }
    }

    /// The collections so far.
    pub fn counts(&self) -> Counts {
        self.state().counts
    }

    /// The memory that holds all objects, just after a full collection; `None` if some are large.
    pub fn compacted_objects(&self) -> Option<Range<usize>> {
        let spaces = &self.state().spaces;
        (spaces.used() == spaces.old.used()).then(|| spaces.old.objects())
    }

    /// Where an empty heap takes `bytes` of [`Self::compacted_objects`] back; `None` if they do not fit.
    pub fn room_for_objects(&self, bytes: usize) -> Option<Range<usize>> {
        let state = self.state();
        (state.spaces.used() == 0 && bytes <= state.free_bytes())
            .then(|| state.spaces.old.base..state.spaces.old.base + bytes)
    }

    /// Takes over what was written to [`Self::room_for_objects`], or wipes it.
    ///
    /// # Safety
    /// If they are kept, the bytes are whole objects whose shapes are readable.
    pub unsafe fn settle_objects(&self, bytes: usize, keeps: bool) {
        let State { spaces, policy, .. } = &mut *self.state();
        spaces.old.set_top(spaces.old.base + bytes);
        if keeps {
            // SAFETY: the caller's promise.
            unsafe { Object::walk(spaces.old.objects()) }
                .for_each(|object| spaces.old_starts.record(object.address(), object.size()));
            policy.set_live(bytes, 0);
        } else {
            spaces.old.set_top(spaces.old.base);
            spaces.old.trim(0);
        }
    }

    /// Visits every object. `visit` must not call the heap.
    ///
    /// # Safety
    /// The world has been stopped since a full collection.
    pub unsafe fn for_each_object(&self, visit: impl FnMut(Ref)) {
        let state = self.state();
        assert_eq!(state.spaces.young_bytes(), 0, "objects can be listed only after a full collection");
        state.spaces.old_objects().map(Object::reference).for_each(visit);
    }
}

struct State {
    spaces: Spaces,
    marks: Marks,
    stack: SlotStack,
    policy: Policy,
    reference_fields: ReferenceFields,
    config: Config,
    /// How many the last minor collection found.
    dirty_cards: usize,
    counts: Counts,
    created: Instant,
    last_collection: Instant,
    last_full_collection: Instant,
}

impl State {
    /// All spaces draw on one budget, so live data of any mix can fill it.
    fn free_bytes(&self) -> usize {
        if self.policy.exhausted { 0 } else { self.policy.max_bytes - self.spaces.used() }
    }

    fn allocate_small(&mut self, bytes: Range<usize>) -> Option<Block> {
        let room = self.policy.eden_bytes.saturating_sub(self.spaces.eden.used()).min(self.free_bytes());
        self.spaces.allocate_small(bytes.start..bytes.end.min(room))
    }

    fn allocate_large(&mut self, bytes: usize) -> Option<Block> {
        let (bytes, fresh_bytes) = (bytes.next_multiple_of(PAGE), self.spaces.large.fresh_bytes);
        let is_collection_due = fresh_bytes > 0 && fresh_bytes + bytes > self.policy.eden_bytes;
        if is_collection_due || bytes > self.free_bytes() {
            return None;
        }
        self.spaces.allocate_large(bytes)
    }

    fn collect(&mut self, request: Request, roots: &mut dyn Roots) -> Outcome {
        let (started, used_before) = (Instant::now(), self.spaces.used());
        let was_filled = self.spaces.eden.used() + self.spaces.large.fresh_bytes >= self.policy.eden_bytes / 2;
        let is_forced = request.full || request.clear_soft || request.is_tidying;
        self.policy.exhausted = false;
        // Freed pages that a whole cycle has not reused are unlikely to be wanted.
        self.spaces.large.trim(self.policy.eden_bytes);

        let (mut pending_references, mut lasting_share) = (0, 1.0);
        let mut was_full = is_forced || self.spaces.old_bytes() > self.policy.old_limit;
        if !was_full {
            // With next to no survivors, the pause goes on roots and cards, whatever their fate.
            let survivor_bytes = self.spaces.survivors.used().max(self.policy.eden_bytes / FEW_SURVIVORS_DIVISOR);
            let findings = self.collect_minor(roots);
            pending_references += findings.pending_references;
            lasting_share = findings.lasting_bytes as f64 / survivor_bytes as f64;
            let is_short = request.needed_bytes > self.free_bytes() || self.policy.is_cramped(self.spaces.used());
            was_full = request.needed_bytes > 0 && is_short;
        }
        if was_full {
            pending_references += self.collect_full(request, roots);
        }

        let pause = started.elapsed();
        if was_filled && !is_forced {
            self.policy.note_cost(pause, started - self.last_collection, lasting_share, self.spaces.old_bytes());
        }
        self.trim_nursery(if request.is_tidying { 0 } else { self.free_bytes() });
        self.last_collection = started + pause;
        Outcome { was_full, pause, used_before, used_after: self.spaces.used(), pending_references }
    }

    /// The threads for a job that is like marking `bytes`.
    fn crew(&self, bytes: usize) -> Crew {
        let wanted = (bytes / self.config.bytes_per_thread).max(1);
        let most = || if self.config.max_threads == 0 { PROCESSORS.min(MAX_THREADS) } else { self.config.max_threads };
        Crew { size: if wanted > 1 { wanted.min(most()) } else { 1 } }
    }

    /// Helpers leave gaps between their copies, so they need room to spare.
    fn minor_crew(&self) -> Crew {
        let crew = self.crew((self.dirty_cards * WORK_OF_CARD_BYTES).min(self.spaces.old_bytes()));
        let waste = buffers::most_waste(self.spaces.young_bytes(), crew.size);
        if waste <= self.free_bytes().min(self.spaces.spare_addresses()) { crew } else { Crew { size: 1 } }
    }

    fn collect_minor(&mut self, roots: &mut dyn Roots) -> Findings {
        let started = Instant::now();
        if self.config.verify {
            verify::check_young(&self.spaces, roots);
        }
        let orders = Orders {
            crew: self.minor_crew(),
            fields: self.reference_fields,
            tenuring_age: self.policy.tenuring_age(self.spaces.survivors.used()),
            survivor_bytes: self.policy.survivor_bytes(),
        };
        let Self { spaces, marks, stack, .. } = self;
        let findings = minor::collect(spaces, marks, stack, orders, roots);
        self.dirty_cards = findings.dirty_cards;
        self.empty_nursery();
        self.counts.minor += 1;
        self.counts.minor_time += started.elapsed();
        findings
    }

    fn collect_full(&mut self, request: Request, roots: &mut dyn Roots) -> usize {
        let (started, old_bytes) = (Instant::now(), self.spaces.old_bytes());
        if self.config.verify {
            verify::check_all(&self.spaces, roots);
        }
        let soft_policy = if request.clear_soft {
            SoftPolicy::ClearAll
        } else {
            let now_millis = (started - self.created).as_millis() as i64;
            SoftPolicy::KeepRecent { now_millis, max_idle_millis: self.policy.soft_idle_millis() }
        };
        let crew = self.crew(self.spaces.used() - self.spaces.large.used() / 2);
        let notified = mark::mark_live(&self.marks, crew, Discovered::new(self.reference_fields, soft_policy), roots);
        compact::compact(&mut self.spaces, &mut self.marks, crew, roots);
        self.empty_nursery();
        if self.config.verify {
            verify::check_all(&self.spaces, roots);
        }

        self.policy.note_full(started.elapsed(), old_bytes, self.spaces.old_bytes(), request.is_tidying);
        self.policy.set_live(self.spaces.old.used(), self.spaces.large.old_bytes);
        if request.needed_bytes == 0 {
            self.policy.shrink_idle_eden(request.is_tidying);
            self.spaces.old.trim(0);
            self.spaces.large.trim(0);
        } else {
            self.policy.note_yield(started.elapsed(), started - self.last_full_collection, request.clear_soft);
            // Keep what is about to be filled again.
            let old_room = self.policy.old_limit - self.spaces.large.old_bytes;
            self.spaces.old.trim(old_room.saturating_sub(request.needed_bytes));
            self.spaces.large.trim(self.policy.eden_bytes.max(request.needed_bytes).min(self.free_bytes()));
        }
        self.stack.trim();
        self.last_full_collection = Instant::now();
        self.counts.full += 1;
        self.counts.full_time += self.last_full_collection - started;
        notified
    }

    /// Forgets eden and the former survivors, whose live objects have been copied.
    fn empty_nursery(&mut self) {
        let Spaces { eden, survivors, next_survivors, .. } = &mut self.spaces;
        if self.config.verify {
            verify::poison(eden);
            verify::poison(survivors);
        }
        let is_quarantined = self.config.verify && eden.top - eden.base < QUARANTINE_BYTES;
        eden.restart_at(if is_quarantined { eden.top } else { eden.base });
        survivors.restart_at(survivors.base);
        std::mem::swap(survivors, next_survivors);
        if !is_quarantined {
            self.spaces.drop_first_pages();
        }
    }

    /// Gives back what the nursery cannot use, now that it has shrunk or the heap has filled.
    fn trim_nursery(&mut self, free_bytes: usize) {
        self.spaces.eden.trim(self.policy.eden_bytes.min(free_bytes));
        let survivor_bytes = self.policy.survivor_bytes().min(free_bytes);
        self.spaces.survivors.trim(survivor_bytes);
        self.spaces.next_survivors.trim(survivor_bytes);
    }
}
