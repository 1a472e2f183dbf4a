//! The layout of a stitched frame. Every slot has 8 bytes, and an operand takes one whatever its kind.
//!
//! ```text
//!          return address
//! rbp ->   the caller's rbp
//!          local 0
//!          ...
//!          the locked object, if the method is synchronized
//!          the deepest operand
//! rsp ->   ...
//! ```

use jvm_runtime::Method;

const SLOT_BYTES: usize = 8;

/// The slots of one method's frames, numbered from local 0.
#[derive(Clone, Copy)]
pub struct Frame {
    pub local_count: usize,
    /// The slot of the locked object.
    pub lock: Option<usize>,
    max_operands: usize,
}

impl Frame {
    pub fn of(method: &Method) -> Self {
        let (max_operands, local_count) = method.frame_limits();
        Self { local_count, lock: method.is_synchronized().then_some(local_count), max_operands }
    }

    /// The slot of the deepest operand.
    pub fn first_operand(self) -> usize {
        self.local_count + usize::from(self.lock.is_some())
    }

    /// The bytes below `rbp` that it can fill.
    pub fn max_bytes(self) -> usize {
        Self::bytes(self.first_operand() + self.max_operands)
    }

    /// The size of `count` slots.
    pub fn bytes(count: usize) -> usize {
        SLOT_BYTES * count
    }

    /// Where a slot is, from `rbp`.
    pub fn offset(slot: usize) -> isize {
        -(Self::bytes(slot + 1) as isize)
    }
}
