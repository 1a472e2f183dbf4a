//! A comparison of two values.

use crate::ir::{Cond, Value};

/// `left cond right`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Test {
    pub cond: Cond,
    pub left: Value,
    pub right: Value,
}

impl Test {
    /// Puts one together.
    pub fn new(cond: Cond, left: Value, right: Value) -> Self {
        Self { cond, left, right }
    }

    /// The same test, with its operands the other way round.
    pub fn swapped(self) -> Self {
        Self::new(self.cond.swapped(), self.right, self.left)
    }
}
