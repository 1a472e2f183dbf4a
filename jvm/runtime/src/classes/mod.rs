//! A class's life: loading, defining, linking and initialising.

mod arrays;
mod build;
mod constraints;
mod define;
mod forwarders;
mod hierarchy;
mod initialize;
pub mod known;
mod layout;
mod link;
mod load;
mod mirror;
mod places;
mod source;
mod virtuals;

pub(crate) use constraints::forget_constraints;
pub use define::{Definition, Hidden, MAX_CLASS_BYTES};
pub(crate) use hierarchy::{ClassRoom, list_secondaries};
pub use known::{KnownClass, KnownField, KnownMethod};
pub use source::ClassSource;
