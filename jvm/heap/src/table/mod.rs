//! Side tables. Each is indexed by address, covers the whole heap, and is touched only where the heap is.

pub mod cards;
pub mod marks;
pub mod starts;
