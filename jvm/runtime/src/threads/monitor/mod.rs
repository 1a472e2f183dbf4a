//! Monitors.
//!
//! A monitor is two bits in its object's header and entries on its holder's lock stack. Threads that wait on
//! or for one queue in a side table, found by the object's hash, so there is nothing to inflate or reclaim.
//!
//! Releasing clears `PARKED` and wakes one thread. That thread sets the bit again, when it gets the monitor
//! or queues anew, so a busy holder pays for one wake-up at a time.

mod contend;
mod lock;
mod lock_stack;
mod queues;
mod wait;

pub(super) use lock_stack::LockRoom;
