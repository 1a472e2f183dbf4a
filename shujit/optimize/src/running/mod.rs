//! The optimiser as part of a running VM.

mod adaptive;
mod deoptimize;
mod frames;
mod optimized;
mod registry;
mod worker;

pub use adaptive::{Adaptive, Settings};
pub use optimized::TIER;
pub use registry::Statistics;
