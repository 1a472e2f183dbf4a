//! The heap as the virtual machine sees it: allocation, collection and figures.

use std::io;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::collect::references::ReferenceFields;
use crate::config::Config;
use crate::layout::{LARGE_OBJECT_BYTES, OBJECT_ALIGNMENT, YOUNG_START};
use crate::object::{Object, Ref};
use crate::roots::Roots;
use crate::state::State;
use crate::terms::{Counts, Outcome, Request, Usage};
use crate::tlab::{MAX_BUFFERED_OBJECT, Tlab};

/// The process's one heap.
pub struct Heap(Mutex<State>);

impl Heap {
    /// Reserves the heap's addresses, touching none. Fails if the process has a heap already.
    pub fn new(config: Config) -> io::Result<Self> {
        State::new(config).map(|state| Self(Mutex::new(state)))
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

    /// Every object below this address is old. One above may be young, for a large object does not show its age.
    pub fn old_limit(&self) -> usize {
        self.state().spaces.large.floor()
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
            spaces.unrecorded = spaces.old.objects();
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
