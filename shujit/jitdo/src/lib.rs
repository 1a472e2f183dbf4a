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
#[forbid(unsafe_code)]
mod calls;
mod java;
mod natives;
pub mod net;
mod node;
#[forbid(unsafe_code)]
pub mod requests;
#[forbid(unsafe_code)]
mod tables;
#[forbid(unsafe_code)]
mod values;
#[forbid(unsafe_code)]
pub mod wire;

pub use natives::BUILTINS;
