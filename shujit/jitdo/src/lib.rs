//! JITDO: objects on other VMs that behave like local ones. `docs/jitdo.md` is the manual.
//!
//! From the bottom up:
//!
//! | module | job |
//! | --- | --- |
//! | [`wire`] | messages and frames, as plain data |
//! | [`net`] | the secret, and authenticated, encrypted connections |
//! | [`requests`] | the request manager: links, logical threads, heartbeats |
//! | `tables`, `node`, `actor` | what a node keeps: loans, proxies, class spaces, and each thread's part |
//! | `values` | packing and unpacking values, loans and classes |
//! | `calls` | serving, calling, and the generic proxy |
//! | `natives` | what the Java package `jitdo` calls |
//!
//! The first three know nothing of the VM. Nothing here runs until a program uses that package.

mod actor;
mod calls;
mod java;
mod natives;
pub mod net;
mod node;
pub mod requests;
mod tables;
mod values;
pub mod wire;

pub use natives::BUILTINS;
