//! What the VM counts for those who monitor it.

mod collections;
mod threads;

pub use collections::{Collection, Footprint, History, MemoryUse, await_collection, collection_history};
pub(crate) use collections::{await_more_collections, record_collection};
pub use threads::{Contention, THREAD_COUNTS, ThreadCounts, Waits};
