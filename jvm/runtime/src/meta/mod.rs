//! Metadata: plain data in arenas at fixed addresses, with no pointer to anything outside them.
//!
//! References to it are `'static`, which holds for as long as its [`Owner`] is alive. A running method, an
//! instance, a mirror or a loader object each keep their owner alive; whoever else remembers metadata must
//! forget it in [`Compiler::unload`](crate::Compiler::unload) or [`Library::unload`](crate::Library::unload).
//!
//! The files here import each other because the data does: a class has members and a loader, and each of those names
//! its classes; an owner holds all of them, and the globals list the owners.

mod address;
mod chunks;
mod class;
mod field;
mod globals;
mod interned;
mod loader;
mod method;
mod owner;
mod rooms;
mod table;

pub use address::{Addr, Link, Utf8, address_of};
pub use class::{Class, ClassKind, ClassState};
pub(crate) use class::{ClassBytes, ClassStatus};
pub use field::Field;
pub use globals::{Globals, globals};
pub(crate) use globals::{map_metadata, reset_metadata};
pub(crate) use interned::InternTable;
pub use loader::{Loader, LoaderRole, Module, Package};
pub(crate) use method::MethodDeclaration;
pub use method::{Body, CallLink, Method};
pub use owner::Owner;
pub(crate) use rooms::{MAX_OWNERS, METADATA_PARTS, PACK_ROOMS};
pub use table::{Table, hash_name};
