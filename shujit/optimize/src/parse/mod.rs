//! From bytecode and its profile to a graph, inlining on the way.
//!
//! The parser interprets the bytecode abstractly: a local or an operand holds the [`Value`](crate::ir::Value) that
//! computes it. What the profile has never seen is left out, behind a guard.

mod arrays;
mod calls;
mod casts;
mod exceptions;
mod fields;
mod flow;
mod frame;
mod hooked;
mod inline;
mod instructions;
mod intrinsics;
mod loops;
mod outline;
mod parser;
mod sources;
mod switches;
mod trust;
mod verdict;

pub use parser::{Parsed, parse};
pub use sources::Sources;
pub use verdict::{Decision, Verdict};
