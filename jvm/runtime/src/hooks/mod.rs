//! The hook layer: another meaning for the bytecodes that touch chosen objects.
//!
//! A hooked object's header names a *twin* of its class, and its [`Hooks`] say what using it means. Until a
//! class has a twin, nothing tests for one:
//!
//! | use | how it finds the hook |
//! | --- | --- |
//! | a call | the first twin puts `Stub::GuardReceiver` in front of its class's methods |
//! | a field | the access tests the class id, once [`Class::has_twins`](crate::Class::has_twins) |
//! | an element | the header's length is 0, so the bounds check fails |
//! | `arraylength` | it tests the class id, once [`has_hooked_arrays`] |
//! | a monitor | the header says that it is locked, so the fast path fails |
//! | a cast | the twin lists its class's supertypes, and the interfaces that the hook adds |
//! | `new` | the buffer of a thread with a [`CreationHook`] stays empty, so the fast path fails |

mod arrays;
mod bytecodes;
mod calls;
mod creation;
mod meaning;
mod objects;
mod plain;
mod state;
mod twins;

pub(crate) use creation::CreationHooks;
pub use creation::{Creation, CreationHook, has_creation_hooks};
pub use meaning::{Hooks, Place, Plain};
pub use objects::Hooking;
pub use state::HookState;
pub use twins::has_hooked_arrays;
