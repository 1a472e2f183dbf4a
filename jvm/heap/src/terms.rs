//! What the virtual machine asks of a collection, and what it is told.

use std::time::Duration;

/// What a collection is for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request {
    /// Collect everything, even if a minor collection would do.
    pub full: bool,
    /// Clear all soft references to objects that are only softly reachable. Implies `full`.
    pub clear_soft: bool,
    /// Nothing has asked for it but the clock; see [`crate::Heap::time_until_tidying`]. Implies `full`.
    pub is_tidying: bool,
    /// The size of the allocation that failed. Zero if none did, as for `System.gc`.
    pub needed_bytes: usize,
    /// How many parked stacks that had only old references have run since the last collection, and need scanning again.
    pub woken_stacks: usize,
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
