//! From bytecode and its profile to a graph, inlining on the way.
//!
//! The parser interprets the bytecode abstractly: a local or an operand holds the [`Value`](crate::ir::Value) that
//! computes it. What the profile has never seen is left out, behind a guard.

mod arrays;
mod calls;
mod casts;
mod copies;
mod exceptions;
mod fields;
mod flow;
mod frame;
mod handles;
mod hooked;
mod inline;
mod instructions;
mod intrinsics;
mod loops;
mod numeric;
mod outline;
mod parser;
mod switches;
mod unsafe_access;
mod verdict;

pub use parser::{Parsed, Sources, parse};
pub use verdict::{Decision, Verdict};
