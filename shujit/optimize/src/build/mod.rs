//! Building a graph, and improving it on the way.
//!
//! The parser and the passes add nodes only through a [`Builder`], which folds constants, reuses equal values and
//! known loads, and drops tests that earlier ones have answered.

mod accesses;
mod builder;
mod control;
mod divide;
mod facts;
mod fold;
mod memory;
mod numbering;
mod objects;
mod ranges;
mod reasoning;
mod test;

pub use builder::{Builder, Path};
pub use objects::{Objects, RootCache, Unloading};
pub use test::Test;
