//! The optimiser as part of a running VM.

mod adaptive;
mod deoptimize;
mod frames;
mod optimized;
mod registry;
mod settings;
mod worker;

pub use adaptive::Adaptive;
pub use optimized::TIER;
pub use registry::Statistics;
pub use settings::Settings;
