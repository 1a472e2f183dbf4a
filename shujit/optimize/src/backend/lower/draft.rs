//! An instruction in the making.

use regalloc2::{Operand, PRegSet};

use crate::backend::lir::Step;
use crate::ir::Value;

#[derive(Default)]
pub(super) struct Draft {
    pub operands: Vec<Operand>,
    pub steps: Vec<Step>,
    pub clobbers: PRegSet,
    pub state: Value,
    pub is_safepoint: bool,
}
