//! The passes over loops.

mod counted;
mod hoist;
mod predicate;
mod skip;
mod unroll;
mod vectorize;

pub use counted::Region;
pub use hoist::hoist;

use crate::build::Builder;
use crate::ir::{Isa, Loop, Order};

/// Lets an innermost loop make fewer turns.
pub fn shorten(build: &mut Builder<'_, '_>, order: &Order, cycle: &Loop, vectors: Option<Isa>) {
    if skip::skip_turns(build, order, cycle) {
        return;
    }
    let is_vectorized = vectors.is_some_and(|isa| vectorize::vectorize(build, order, cycle, isa));
    hoist::hoist_addresses(build, order, cycle);
    if !is_vectorized {
        unroll::unroll(build, order, cycle);
    }
}
