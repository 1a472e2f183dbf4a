//! Resolution (JVMS 5.4.3) and selection.
//!
//! Each kind of site has two functions. `Class::resolved_*` and `Method::resolved_*` only look at what is known
//! already, and give `None` wherever the site would load, link or throw; engines try these first, and compilers
//! use nothing else. `Thread::resolve_*` does the work. None of them initialises a class.

mod access;
mod calls;
mod constants;
mod entries;
mod fields;
mod lookup;
mod polymorphic;
mod select;

pub(crate) use access::class_denial;
pub use calls::Callee;
pub use constants::Loadable;
pub use fields::FieldAccess;
