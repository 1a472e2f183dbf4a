//! A precise generational garbage collector. It knows shapes, not classes; `docs/heap.md` describes it.
//!
//! From the bottom up: `layout`, `shape` and `object` say what objects look like; `addresses` reserves; `table` holds what is
//! known about addresses; `space` allocates; `collect` reclaims; `policy` sizes; `state`
//! ties them together, and `heap` puts that behind a lock.

mod addresses;
mod collect;
mod config;
mod heap;
pub mod layout;
mod memory;
mod object;
mod policy;
mod roots;
mod shape;
mod space;
mod state;
mod table;
mod terms;
mod tlab;

pub use addresses::MAX_HEAP_BYTES;
pub use collect::references::ReferenceFields;
pub use config::Config;
pub use heap::Heap;
pub use layout::ARRAY_BASE;
pub use memory::{CACHE_LINE, prefetch};
pub use object::{Ref, Slot};
pub use roots::Roots;
pub use shape::{OwnerId, PERMANENT_OWNER, Shape, ShapeKind};
pub use table::cards::{mark_card, mark_cards};
pub use terms::{Counts, Outcome, Request, Usage};
pub use tlab::Tlab;
