//! Monitors.
//!
//! A monitor is a bit in its object's header and entries on its holder's lock stack. Threads that wait on
//! or for one queue in a side table, found by the object's hash, so there is nothing to inflate or reclaim.
//!
//! A monitor is *armed* if its next release must wake a thread. That disarms it, until the thread gets the monitor
//! or queues anew, so a busy holder pays for one wake-up at a time.
//!
//! Releasing is a plain store, and then a load of [`jvm_abi::wake_count`]. The load can overtake the store and miss
//! a contender that has just armed the monitor. So that contender looks again once the store must have landed.

mod contend;
mod lock;
mod lock_stack;
mod lockers;
mod queues;
mod spin;
mod wait;

pub(super) use queues::Wait;
pub(super) use spin::SpinRecord;
