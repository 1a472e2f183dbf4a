//! The hook layer: another meaning for the bytecodes that touch chosen objects.
//!
//! A hooked object's header names a *twin* of its class, and its [`Hooks`] say what using it means. Until a
//! class has a twin, nothing tests for one. `docs/hooks.md` shows how each use finds the hook.

mod arrays;
mod bytecodes;
mod calls;
mod creation;
mod creation_hook;
mod meaning;
mod objects;
mod plain;
mod state;
mod twins;
mod unhooked;

pub(crate) use creation_hook::CreationHooks;
pub use creation_hook::{Creation, CreationHook};
pub use meaning::{ArrayCopy, Hooks, Place, Plain};
pub use objects::Hooking;
pub use state::HookState;
pub use twins::{has_hooked_arrays, has_hooked_objects};
pub use unhooked::Unhooked;
