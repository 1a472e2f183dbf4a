//! What both compilers share.
//!
//! A compiler takes a [`Space`] from the [`CodeCache`], writes code to it, and publishes it as a [`Blob`] with a
//! [`Code`] that describes its frames. What the code reads and writes lives in [`Data`]. It dispatches through
//! [`InlineCache`]s, and leaves its slow paths to [`Service`]s.

mod cache;
mod data;
mod inline_cache;
mod intrinsics;
mod memory;
mod padding;
mod ranges;
pub mod reports;
mod services;

pub use cache::{Blob, Code, CodeCache, Space};
pub use data::Data;
pub use inline_cache::InlineCache;
pub use intrinsics::{DECLINED, has_intrinsic_entry, install_intrinsics, intrinsic_entry, pure_function_of};
pub use padding::pad_with_nops;
pub use services::{CallOutFunction, Service, float_remainder};
