//! Following the policy: what may be allocated, which collection runs, and what is given back after it.

use std::io;
use std::ops::Range;
use std::sync::LazyLock;
use std::time::Instant;

use crate::addresses::{Addresses, MAX_HEAP_BYTES, max_eden_bytes};
use crate::collect::crew::Crew;
use crate::collect::minor::{self, Findings, Orders};
use crate::collect::references::{Discovered, ReferenceFields, SoftPolicy};
use crate::collect::stack::SlotStack;
use crate::collect::{buffers, compact, mark, verify};
use crate::config::Config;
use crate::layout::{KB, MB};
use crate::memory::PAGE;
use crate::policy::Policy;
use crate::roots::Roots;
use crate::space::Spaces;
use crate::space::block::Block;
use crate::table::marks::Marks;
use crate::terms::{Counts, Outcome, Request};

/// A verified heap allocates this much before it reuses an address, so that stale references stay recognisable.
const QUARANTINE_BYTES: usize = 2 * MB;
/// Survivors of less than this part of eden say little about the cost of a collection.
const FEW_SURVIVORS_DIVISOR: usize = 64;
/// A dirty card costs a minor collection about what this much of the heap costs a full one.
const WORK_OF_CARD_BYTES: usize = 8 * KB;
/// More threads than this only wait for memory.
const MAX_THREADS: usize = 16;

static PROCESSORS: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// All that the heap's lock guards.
pub struct State {
    pub spaces: Spaces,
    marks: Marks,
    stack: SlotStack,
    pub policy: Policy,
    pub reference_fields: ReferenceFields,
    config: Config,
    /// How many the last minor collection found.
    dirty_cards: usize,
    pub counts: Counts,
    created: Instant,
    pub last_collection: Instant,
    pub last_full_collection: Instant,
}

impl State {
    pub fn new(config: Config) -> io::Result<Self> {
        let (now, max_bytes) = (Instant::now(), config.max_bytes.min(MAX_HEAP_BYTES) / PAGE * PAGE);
        let addresses = if config.saves_addresses { Addresses::few(max_bytes) } else { Addresses::all() };
        Ok(Self {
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
        })
    }

    /// All spaces draw on one budget, so live data of any mix can fill it.
    pub fn free_bytes(&self) -> usize {
        if self.policy.exhausted { 0 } else { self.policy.max_bytes - self.spaces.used() }
    }

    pub fn allocate_small(&mut self, bytes: Range<usize>) -> Option<Block> {
        let room = self.policy.eden_bytes.saturating_sub(self.spaces.eden.used()).min(self.free_bytes());
        self.spaces.allocate_small(bytes.start..bytes.end.min(room))
    }

    pub fn allocate_large(&mut self, bytes: usize) -> Option<Block> {
        let (bytes, fresh_bytes) = (bytes.next_multiple_of(PAGE), self.spaces.large.fresh_bytes);
        let is_collection_due = fresh_bytes > 0 && fresh_bytes + bytes > self.policy.eden_bytes;
        if is_collection_due || bytes > self.free_bytes() {
            return None;
        }
        self.spaces.allocate_large(bytes)
    }

    pub fn collect(&mut self, request: Request, roots: &mut dyn Roots) -> Outcome {
        let (started, used_before) = (Instant::now(), self.spaces.used());
        let was_filled = self.spaces.eden.used() + self.spaces.large.fresh_bytes >= self.policy.eden_bytes / 2;
        let is_forced = request.full || request.clear_soft || request.is_tidying;
        self.policy.exhausted = false;
        self.spaces.record_restored_objects();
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
            self.policy.note_stacks(request.woken_stacks);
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
