//! All the records, with the lists of those that are free and of those that may refer to young objects.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, RwLock};

use jvm_heap::OwnerId;

use super::record::Record;
use super::stack::Stack;
use crate::meta::MAX_OWNERS;
use crate::threads::Thread;

const RECORDS_PER_BLOCK: usize = 256;
/// The collector takes a record for an owner, whose id comes after those of classes.
const FIRST_ID: OwnerId = MAX_OWNERS as OwnerId;
/// Each carrier uses one pair of lists, so that carriers seldom meet at a lock.
const SHARD_COUNT: usize = 16;

#[repr(align(64))]
struct Shard {
    free: Vec<&'static Record>,
    young: Vec<&'static Record>,
    /// How many continuations have run again since a collection found nothing young in them.
    woken: usize,
}

static BLOCKS: RwLock<Vec<&'static [Record]>> = RwLock::new(Vec::new());
/// Whoever holds one of these locks takes no other of them.
static SHARDS: [Mutex<Shard>; SHARD_COUNT] =
    [const { Mutex::new(Shard { free: Vec::new(), young: Vec::new(), woken: 0 }) }; _];

fn shard_of(thread: &Thread) -> MutexGuard<'static, Shard> {
    SHARDS[thread.carrier().thread().context.locker.get() as usize % SHARD_COUNT].lock().unwrap()
}

fn shards() -> impl Iterator<Item = MutexGuard<'static, Shard>> {
    SHARDS.iter().map(|shard| shard.lock().unwrap())
}

/// One that holds nothing.
pub(super) fn take(thread: &Thread) -> &'static Record {
    let mut shard = shard_of(thread);
    if let Some(record) = shard.free.pop() {
        // After a crowd has ended, none of these is in the processor's caches.
        if let [.., later, next] = shard.free[..] {
            later.prefetch();
            next.prefetch_copy();
        }
        return record;
    }
    drop(shard);
    let mut batch = take_from_others().unwrap_or_else(add_block);
    let record = batch.pop().expect("a batch has records");
    shard_of(thread).free.append(&mut batch);
    record
}

#[cold]
fn take_from_others() -> Option<Vec<&'static Record>> {
    shards().find_map(|mut shard| {
        let kept = shard.free.len().checked_sub(RECORDS_PER_BLOCK)?;
        Some(shard.free.split_off(kept))
    })
}

#[cold]
fn add_block() -> Vec<&'static Record> {
    let mut blocks = BLOCKS.write().unwrap();
    let first_id = FIRST_ID + (blocks.len() * RECORDS_PER_BLOCK) as OwnerId;
    let block: &[Record] = Vec::leak((first_id..).take(RECORDS_PER_BLOCK).map(Record::new).collect());
    blocks.push(block);
    block.iter().rev().collect()
}

/// Forgets a continuation that is done or unreachable, and gives the stack that it has kept.
pub(super) fn give_back(thread: &Thread, record: &'static Record) -> Option<&'static Stack> {
    let mut parked = record.lock();
    parked.copy.forget(true);
    parked.monitors = None;
    let stack = parked.stack.take();
    drop(parked);
    shard_of(thread).free.push(record);
    stack
}

/// Frees what the free records have kept for their next copies.
pub(super) fn trim() {
    shards().for_each(|shard| shard.free.iter().for_each(|record| record.lock().copy.forget(false)));
}

/// The one with this id, unless that is the id of an owner of classes.
pub(super) fn find(id: OwnerId) -> Option<&'static Record> {
    let index = id.checked_sub(FIRST_ID)? as usize;
    Some(&BLOCKS.read().unwrap()[index / RECORDS_PER_BLOCK][index % RECORDS_PER_BLOCK])
}

pub(super) fn all() -> impl Iterator<Item = &'static Record> {
    (0..).map_while(|index| BLOCKS.read().unwrap().get(index).copied()).flatten()
}

/// Notes that a record's continuation has run, perhaps for the first time.
#[inline]
pub(super) fn note_run(thread: &Thread, record: &'static Record, is_first: bool) {
    if !record.is_young.load(Relaxed) {
        record.is_young.store(true, Relaxed);
        let mut shard = shard_of(thread);
        shard.young.push(record);
        shard.woken += usize::from(!is_first);
    }
}

/// How many continuations that a collection had done with have run again since the last call.
pub(super) fn take_woken_count() -> usize {
    shards().map(|mut shard| std::mem::take(&mut shard.woken)).sum()
}

/// Asks of each young record whether it stays so. `stays` also gets those that are to follow it.
pub(super) fn retain_young(mut stays: impl FnMut(&Record, &[&Record]) -> bool) {
    for mut shard in shards() {
        let (young, mut kept) = (&mut shard.young, 0);
        for position in 0..young.len() {
            let is_young = stays(young[position], &young[position + 1..]);
            young[position].is_young.store(is_young, Relaxed);
            young[kept] = young[position];
            kept += usize::from(is_young);
        }
        young.truncate(kept);
    }
}
