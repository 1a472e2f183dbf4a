//! What the VM counts for those who monitor it.

mod collections;
mod threads;

pub(crate) use collections::record_collection;
pub use collections::{Collection, Footprint, History, MemoryUse, await_collection, collection_history};
pub use threads::{Contention, THREAD_COUNTS, ThreadCounts, Waits};
