//! Threads by ID, and what they have consumed.

use std::sync::atomic::Ordering::Relaxed;

use jvm_runtime::statistics::THREAD_COUNTS;
use jvm_runtime::{Local, Obj, Peer, Result, Thread};

use crate::lang::JavaThread;
use crate::lang::inspect::cpu_time;

/// The ID that stands for the current thread.
const CURRENT: i64 = 0;
/// The measure of a thread that is not alive.
const NOT_ALIVE: i64 = -1;

/// A thread that has a `Thread` object.
pub struct Live {
    pub peer: Peer,
    pub object: Local,
    pub id: i64,
}

/// The ID of a `Thread`.
pub fn id_of(java_thread: Obj<'_>) -> i64 {
    JavaThread(java_thread).id()
}

/// The threads that are alive.
pub fn live(thread: &mut Thread) -> Vec<Live> {
    let peers = thread.peers();
    let describe = |peer: Peer| {
        peer.java_thread(thread).map(|object| Live { peer, object: thread.root(object), id: id_of(object) })
    };
    peers.into_iter().filter_map(describe).collect()
}

/// How many of them are daemons.
pub fn daemon_count(thread: &mut Thread) -> i64 {
    live(thread).iter().filter(|live| JavaThread(live.object.obj(thread)).is_daemon()).count() as i64
}

/// Applies `gauge` to the thread with each ID.
fn measure(thread: &mut Thread, ids: &[i64], gauge: impl Fn(&Thread) -> i64) -> Vec<i64> {
    if ids == [CURRENT] {
        return vec![gauge(thread)];
    }
    let peers: rustc_hash::FxHashMap<i64, Peer> = live(thread).into_iter().map(|live| (live.id, live.peer)).collect();
    let mut measure_one = |id: i64| {
        // The thread may have ended, and its peer serve another.
        let if_same = |other: &Thread| {
            other.peer().java_thread(other).filter(|&object| id_of(object) == id).map(|_| gauge(other.innermost()))
        };
        thread.stop_one(*peers.get(&id)?, if_same)?
    };
    ids.iter().map(|&id| measure_one(id).unwrap_or(NOT_ALIVE)).collect()
}

fn measure_into(thread: &mut Thread, ids: Local, results: Local, gauge: impl Fn(&Thread) -> i64) -> Result<()> {
    let ids = thread.plain_array(ids)?.obj(thread).elements::<i64>().to_vec();
    let measures = measure(thread, &ids, gauge);
    results.obj(thread).write_elements(0, &measures);
    Ok(())
}

fn allocated_bytes(thread: &Thread) -> i64 {
    thread.context.tlab.allocated_bytes() as i64
}

fn cpu_nanoseconds(thread: &Thread, counts_system: bool) -> i64 {
    cpu_time(thread, counts_system).as_nanos() as i64
}

c_functions! {
    fn GetThreadCpuTimeWithKind(thread, id: i64, counts_system: bool) -> i64 {
        Ok(measure(thread, &[id], |other| cpu_nanoseconds(other, counts_system))[0])
    }

    fn GetThreadCpuTimesWithKind(thread, ids: Local, times: Local, counts_system: bool) {
        measure_into(thread, ids, times, |other| cpu_nanoseconds(other, counts_system))
    }

    fn GetOneThreadAllocatedMemory(thread, id: i64) -> i64 {
        Ok(measure(thread, &[id], allocated_bytes)[0])
    }

    fn GetThreadAllocatedMemory(thread, ids: Local, sizes: Local) {
        measure_into(thread, ids, sizes, allocated_bytes)
    }

    fn GetTotalThreadAllocatedMemory(thread) -> i64 {
        Ok(thread.stop_world(|world| {
            THREAD_COUNTS.allocated_by_ended.load(Relaxed) as i64 + world.threads().map(allocated_bytes).sum::<i64>()
        }))
    }
}
