//! Side tables. Each is indexed by address, covers the whole heap, and is touched only where the heap is.

pub mod cards;
pub mod marks;
pub mod starts;

use crate::layout::{HEAP_END, MB};

/// Where the tables begin that only the collector reads.
const MARK_BITS: usize = HEAP_END;
const DESTINATIONS: usize = HEAP_END + 1024 * MB;
const OBJECT_STARTS: usize = HEAP_END + 2048 * MB;
