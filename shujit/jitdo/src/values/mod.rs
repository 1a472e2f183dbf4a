//! Between Java's values and classes, and the parcels that carry them.

mod bulk_methods;
mod classes;
mod copies;
mod errands;
mod fetch;
mod loans;
mod pack;
mod unpack;

pub use bulk_methods::is_bulk_method;
pub use classes::{Context, loader_of, note_source, program_loader, space_of};
pub use copies::{check_type, is_copied};
pub use errands::{Errands, Fetched};
pub use fetch::{fetch, find_remote_class, preload_classes};
pub use loans::{Proxy, find_lent, route_of};
pub use pack::{Bulk, Cargo, Packer};
pub use unpack::{store_elements, unpack};
