//! All the continuations' stacks, and which of them keep their pages.
//!
//! The resident ones form a queue, in which a stack that has run again gets a second chance. The queue grows when a
//! stack is needed again soon after it was packed, and slowly shrinks otherwise.

use std::collections::VecDeque;
use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};

use super::stack::{Contents, STACK_ALIGNMENT, Stack, State};
use crate::vm::vm;

const STACKS_PER_SLAB: usize = 64;
/// The bounds of how many stacks keep their pages.
const LEAST_RESIDENT: usize = 2048;
const MOST_RESIDENT: usize = 16384;
/// Each batch of evictions takes this much off the limit.
const SHRINKAGE: usize = 8;
/// Pages are given up for this many stacks at once, since each call interrupts the other processors.
const EVICTION_BATCH: usize = 64;

struct Pool {
    /// The last to have been freed, whose pages are likeliest to be there, is taken first.
    free: Vec<&'static Stack>,
    /// The oldest first.
    resident: VecDeque<&'static Stack>,
    resident_limit: usize,
    /// How many stacks have been taken from that queue, which serves as a clock.
    evictions: u32,
}

/// Whoever holds the lock takes no other.
static POOL: Mutex<Pool> =
    Mutex::new(Pool { free: Vec::new(), resident: VecDeque::new(), resident_limit: LEAST_RESIDENT, evictions: 0 });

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
        let stacks = (1..=STACKS_PER_SLAB).map(|count| Stack::new(start + count * Stack::spacing()));
        self.free.extend(&*Vec::leak(stacks.collect()));
        Ok(())
    }
}

/// A stack with a new thread. It fails if there is no address space.
#[inline(never)]
pub(super) fn take() -> io::Result<&'static Stack> {
    let mut pool = POOL.lock().unwrap();
    if pool.free.is_empty() {
        pool.add_slab()?;
    }
    let stack = pool.free.pop().expect("a slab has stacks");
    drop(pool);
    let mut state = stack.lock();
    stack.populate(&mut state);
    note_use(stack, state);
    Ok(stack)
}

/// Frees a stack, and drops its thread.
pub(super) fn give_back(stack: &'static Stack) {
    stack.clear();
    POOL.lock().unwrap().free.push(stack);
}

/// Takes the thread of a parked stack, and brings it back if it is packed. Nobody else wants to run it.
#[inline]
pub(super) fn claim(stack: &'static Stack) -> &'static Stack {
    if stack.claim() {
        stack.was_reused.store(true, Relaxed);
    } else {
        let mut state = stack.lock();
        stack.unpack(&mut state);
        note_use(stack, state);
    }
    stack
}

/// Notes that a stack's pages are in use, and unlocks it. Others may lose theirs.
fn note_use(stack: &'static Stack, mut state: MutexGuard<'_, State>) {
    if !std::mem::replace(&mut state.is_resident, true) {
        let packed_at = state.packed_at.take();
        drop(state);
        admit(stack, packed_at);
    }
}

#[cold]
fn admit(stack: &'static Stack, packed_at: Option<u32>) {
    let mut pool = POOL.lock().unwrap();
    pool.resident.push_back(stack);
    // A longer queue would have kept this stack.
    if packed_at.is_some_and(|then| pool.evictions.wrapping_sub(then) as usize <= MOST_RESIDENT - LEAST_RESIDENT) {
        pool.resident_limit = MOST_RESIDENT.min(pool.resident_limit + 1);
    }
    if pool.resident.len() > pool.resident_limit || vm().config.stress_gc != 0 {
        pool.resident_limit = LEAST_RESIDENT.max(pool.resident_limit - SHRINKAGE);
        evict(pool, EVICTION_BATCH);
    }
}

/// Takes the pages of all stacks that have not run since the last time.
pub(super) fn evict_unused() {
    evict(POOL.lock().unwrap(), usize::MAX);
}

/// Looks at the oldest `count` resident stacks. Those in use go to the queue's end, and the others lose their pages.
fn evict(mut pool: MutexGuard<'_, Pool>, count: usize) {
    let (count, now) = (count.min(pool.resident.len()), pool.evictions);
    let mut oldest: Vec<&Stack> = pool.resident.drain(..count).collect();
    pool.evictions = now.wrapping_add(count as u32);
    drop(pool);
    oldest.sort_unstable_by_key(|stack| stack.top);
    let (mut kept, mut evicted) = (Vec::new(), Vec::new());
    for stack in oldest {
        let mut state = stack.lock();
        if stack.was_reused.swap(false, Relaxed) || !stack.vacate(&mut state) {
            kept.push(stack);
        } else {
            state.packed_at = matches!(state.contents, Contents::Packed(_)).then_some(now);
            state.is_resident = false;
            evicted.push((stack.memory(), state));
        }
    }
    for neighbours in evicted.chunk_by(|(lower, _), (upper, _)| lower.end == upper.start) {
        // SAFETY: these stacks need nothing in their memory, and are locked.
        unsafe { libc::madvise(neighbours[0].0.start as _, neighbours.len() * Stack::spacing(), libc::MADV_DONTNEED) };
    }
    drop(evicted);
    POOL.lock().unwrap().resident.extend(kept);
}
