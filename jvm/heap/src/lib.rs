//! A precise generational garbage collector. It knows shapes, not classes; `docs/heap.md` describes it.
//!
//! From the bottom up: `layout`, `shape` and `object` say what objects look like; `addresses` reserves; `table` holds what is
//! known about addresses; `space` allocates; `collect` reclaims; `policy` sizes; `heap` ties them together.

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
mod table;
mod tlab;

pub use collect::references::ReferenceFields;
pub use config::Config;
pub use heap::{Counts, Heap, Outcome, Request, Usage};
pub use layout::array_base;
pub use object::{Ref, Slot};
pub use roots::Roots;
pub use shape::{OwnerId, PERMANENT_OWNER, Shape, ShapeKind};
pub use table::cards::{mark_card, mark_cards};
pub use tlab::Tlab;
