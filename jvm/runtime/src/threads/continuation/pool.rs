//! All the continuations' stacks, and which of them keep their pages.

use std::collections::VecDeque;
use std::io;
use std::sync::{Mutex, MutexGuard};

use jvm_heap::OwnerId;

use super::stack::{Contents, STACK_ALIGNMENT, Stack, State};
use crate::meta::MAX_OWNERS;
use crate::vm::vm;

const STACKS_PER_SLAB: usize = 256;
/// The collector takes a stack for an owner, whose id comes after those of classes.
const FIRST_ID: OwnerId = MAX_OWNERS as OwnerId;
/// How many stacks keep their pages: of any kind, and of those that have proved busy.
const RESIDENT_LIMITS: [usize; 2] = [2048, 16384];
/// A continuation is busy once it has been unpacked this often.
const BUSY_UNPACKINGS: u8 = 2;
/// Pages are given up for this many stacks at once, since each call interrupts the other processors.
const EVICTION_BATCH: usize = 64;

struct Pool {
    slabs: Vec<&'static [Stack]>,
    /// The last to have been freed, whose pages are likeliest to be there, is taken first.
    free: Vec<&'static Stack>,
    /// As for [`RESIDENT_LIMITS`], the oldest first.
    resident: [VecDeque<&'static Stack>; 2],
}

/// Whoever holds the lock takes no other.
static POOL: Mutex<Pool> =
    Mutex::new(Pool { slabs: Vec::new(), free: Vec::new(), resident: [const { VecDeque::new() }; _] });

impl Pool {
    #[cold]
    fn add_slab(&mut self) -> io::Result<()> {
        let bytes = STACKS_PER_SLAB * Stack::spacing() + STACK_ALIGNMENT;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: the mapping is new, and the rest is only advice.
        let start = unsafe {
            let start = libc::mmap(std::ptr::null_mut(), bytes, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
            if start == libc::MAP_FAILED {
                return Err(io::Error::last_os_error());
            }
            libc::madvise(start, bytes, libc::MADV_NOHUGEPAGE);
            (start as usize).next_multiple_of(STACK_ALIGNMENT)
        };
        let first_id = FIRST_ID + (self.slabs.len() * STACKS_PER_SLAB) as OwnerId;
        let stack = |index: usize| Stack::new(first_id + index as OwnerId, start + (index + 1) * Stack::spacing());
        let slab: &[Stack] = Vec::leak((0..STACKS_PER_SLAB).map(stack).collect());
        self.slabs.push(slab);
        self.free.extend(slab);
        Ok(())
    }
}

/// A stack that holds nothing. It fails if there is no address space.
pub(super) fn take() -> io::Result<&'static Stack> {
    let mut pool = POOL.lock().unwrap();
    if pool.free.is_empty() {
        pool.add_slab()?;
    }
    Ok(pool.free.pop().expect("a slab has stacks"))
}

/// Ends a stack's continuation.
pub(super) fn give_back(stack: &'static Stack) {
    stack.clear(&mut stack.lock());
    POOL.lock().unwrap().free.push(stack);
}

/// The stack with this id, unless that is the id of an owner of classes.
pub(super) fn find(id: OwnerId) -> Option<&'static Stack> {
    let index = id.checked_sub(FIRST_ID)? as usize;
    Some(&POOL.lock().unwrap().slabs[index / STACKS_PER_SLAB][index % STACKS_PER_SLAB])
}

pub(super) fn all() -> impl Iterator<Item = &'static Stack> {
    POOL.lock().unwrap().slabs.clone().into_iter().flatten()
}

/// Notes that a stack's pages are in use, and unlocks it. Others may lose theirs.
#[inline]
pub(super) fn note_use(stack: &'static Stack, mut state: MutexGuard<'_, State>) {
    state.was_reused = std::mem::replace(&mut state.is_resident, true);
    if !state.was_reused {
        let queue = usize::from(state.unpackings >= BUSY_UNPACKINGS);
        drop(state);
        admit(stack, queue);
    }
}

#[cold]
fn admit(stack: &'static Stack, queue: usize) {
    let limit = if vm().config.stress_gc == 0 { RESIDENT_LIMITS[queue] } else { 0 };
    let mut pool = POOL.lock().unwrap();
    pool.resident[queue].push_back(stack);
    let is_full = pool.resident[queue].len() > limit;
    drop(pool);
    if is_full {
        evict(queue, EVICTION_BATCH);
    }
}

/// Takes the pages of all stacks that have not run since the last time.
pub(super) fn evict_unused() {
    (0..RESIDENT_LIMITS.len()).for_each(|queue| evict(queue, usize::MAX));
}

/// Looks at the oldest `count` stacks of a queue. Those in use go to its end, and the others lose their pages.
fn evict(queue: usize, count: usize) {
    let mut oldest: Vec<&Stack> = {
        let resident = &mut POOL.lock().unwrap().resident[queue];
        resident.drain(..count.min(resident.len())).collect()
    };
    oldest.sort_unstable_by_key(|stack| stack.top);
    let (mut kept, mut evicted) = (Vec::new(), Vec::new());
    for stack in oldest {
        let mut state = stack.lock();
        if std::mem::take(&mut state.was_reused) || matches!(state.contents, Contents::Mounted) {
            kept.push(stack);
        } else {
            stack.pack(&mut state);
            state.is_resident = false;
            evicted.push((stack.memory(), state));
        }
    }
    for neighbours in evicted.chunk_by(|(lower, _), (upper, _)| lower.end == upper.start) {
        // SAFETY: these stacks need nothing in their memory, and are locked.
        unsafe { libc::madvise(neighbours[0].0.start as _, neighbours.len() * Stack::spacing(), libc::MADV_DONTNEED) };
    }
    drop(evicted);
    POOL.lock().unwrap().resident[queue].extend(kept);
}
