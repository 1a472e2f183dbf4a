//! The frames of Java methods, and the one walker over them.

mod backtrace;
mod maps;
mod rust_frames;
mod state;
mod unwind;
mod walk;

pub use backtrace::Backtrace;
pub(crate) use maps::forget_reference_maps;
pub use rust_frames::InterpretedFrame;
pub use state::{FrameState, Resume};
pub use walk::{Activation, Crossing};
pub(crate) use walk::{code_of, visit_classes_of};
