//! What the VM keeps of each continuation that has yielded and is not done.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use jvm_abi::FrameCopy;
use jvm_heap::{CACHE_LINE, OwnerId, prefetch};
use spin::Yield;
use spin::mutex::{SpinMutex, SpinMutexGuard};

use super::stack::Stack;
use crate::classes::known::{CONTINUATION_FRAMES, CONTINUATION_OWNER, CONTINUATION_RECORD};
use crate::meta::MAX_OWNERS;
use crate::object::Obj;

const RECORDS_PER_BLOCK: usize = 256;
/// About what the frames of a thread that has called nothing take.
const PREFETCHED_BYTES: usize = 6 * CACHE_LINE;
/// The collector takes a record for an owner, whose id comes after those of classes.
const FIRST_ID: OwnerId = MAX_OWNERS as OwnerId;

/// Where a continuation's frames are: in one of two places, or in neither while it is mounted.
#[derive(Default)]
pub(super) struct Parked {
    pub stack: Option<&'static Stack>,
    pub copy: FrameCopy,
    /// How often threads had been stopped when the copy was made.
    pub stops_seen: u64,
}

pub(super) type Locked<'a> = SpinMutexGuard<'a, Parked, Yield>;

/// Records are reused and never freed. Each has a cache line, since neighbours run on different carriers.
#[repr(align(64))]
pub(super) struct Record {
    /// What its `Continuation` holds for the collector.
    pub id: OwnerId,
    /// Whether it is among those that may refer to young objects.
    pub is_young: AtomicBool,
    /// Whoever holds the lock reaches no safepoint. Unlike a `Mutex`, its release does not wait for a copy's stores.
    parked: SpinMutex<Parked, Yield>,
}

struct Records {
    blocks: Vec<&'static [Record]>,
    free: Vec<&'static Record>,
}

/// Whoever holds the lock takes no other.
static RECORDS: Mutex<Records> = Mutex::new(Records { blocks: Vec::new(), free: Vec::new() });

impl Record {
    /// The record of a `Continuation`.
    #[inline]
    pub fn of(continuation: Obj<'_>) -> Option<&'static Record> {
        // SAFETY: only `Record::assign` writes the field.
        unsafe { (continuation.get::<i64>(&CONTINUATION_RECORD) as *const Record).as_ref() }
    }

    /// Gives a `Continuation` a record, or takes that away.
    pub fn assign(continuation: Obj<'_>, record: Option<&'static Record>) {
        continuation.set(&CONTINUATION_RECORD, record.map_or(0, |record| std::ptr::from_ref(record) as i64));
        continuation.set(&CONTINUATION_OWNER, record.map_or(0, |record| record.id));
    }

    /// Notes in a `Continuation` where its frames have been copied to, or 0 if it has kept its stack.
    #[inline]
    pub fn note_copy(continuation: Obj<'_>, address: usize) {
        continuation.set(&CONTINUATION_FRAMES, address as i64);
    }

    /// Takes the stack that a `Continuation` with this record has kept.
    ///
    /// With many threads, neither the record nor a copy is in the processor's caches, so this asks for both at once.
    #[inline]
    pub fn take_stack(&self, continuation: Obj<'_>) -> Option<&'static Stack> {
        let copy = continuation.get::<i64>(&CONTINUATION_FRAMES) as usize;
        if copy == 0 {
            return self.lock().stack.take();
        }
        prefetch(std::ptr::from_ref(self).addr());
        (copy..copy + PREFETCHED_BYTES).step_by(CACHE_LINE).for_each(prefetch);
        None
    }

    /// One that holds nothing.
    pub fn take() -> &'static Record {
        let mut records = RECORDS.lock().unwrap();
        if records.free.is_empty() {
            let first_id = FIRST_ID + (records.blocks.len() * RECORDS_PER_BLOCK) as OwnerId;
            let new = |id| Record { id, is_young: AtomicBool::new(false), parked: SpinMutex::default() };
            let block: &[Record] = Vec::leak((first_id..first_id + RECORDS_PER_BLOCK as OwnerId).map(new).collect());
            records.blocks.push(block);
            records.free.extend(block.iter().rev());
        }
        records.free.pop().expect("a block has records")
    }

    /// Forgets a continuation that is done or unreachable, and gives the stack that it has kept.
    pub fn give_back(&'static self) -> Option<&'static Stack> {
        let parked = std::mem::take(&mut *self.lock());
        RECORDS.lock().unwrap().free.push(self);
        parked.stack
    }

    /// The one with this id, unless that is the id of an owner of classes.
    pub fn find(id: OwnerId) -> Option<&'static Record> {
        let index = id.checked_sub(FIRST_ID)? as usize;
        Some(&RECORDS.lock().unwrap().blocks[index / RECORDS_PER_BLOCK][index % RECORDS_PER_BLOCK])
    }

    pub fn all() -> impl Iterator<Item = &'static Record> {
        RECORDS.lock().unwrap().blocks.clone().into_iter().flatten()
    }

    #[inline]
    pub fn lock(&self) -> Locked<'_> {
        self.parked.lock()
    }

    /// Whether it holds a continuation's frames.
    pub fn is_parked(&self) -> bool {
        let parked = self.lock();
        parked.stack.is_some() || !parked.copy.is_empty()
    }
}
