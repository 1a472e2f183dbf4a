//! From a graph to x86-64 code: choosing instructions, allocating registers, finding references, encoding.

mod assembler;
mod emit;
mod frame;
mod layout;
mod lir;
mod liveness;
mod lower;
mod opcodes;
mod packed;
mod points;
mod trail;

use regalloc2::{Ctx, MachineEnv, RegallocOptions};

pub use emit::Output;
pub use lower::Options;
pub use opcodes::{ARGUMENT_REGISTERS, R10, R12, R13, R14, RAX, RBX};
pub use points::{Location, Piece, Point, Points, Role, SAVED_RETURN_ADDRESS, Source, Tail};
pub use trail::Purpose;

use crate::call_outs::Thunks;
use crate::ir::{Graph, Order};

/// Keeps the allocator's memory from one compilation to the next.
pub struct Backend {
    context: Ctx,
    machine: MachineEnv,
    thunks: &'static Thunks,
}

impl Backend {
    /// Whether the processor has the instructions that it uses: those of x86-64-v3.
    pub fn is_supported() -> bool {
        use std::arch::is_x86_feature_detected as has;
        has!("avx2") && has!("bmi1") && has!("bmi2") && has!("fma") && has!("lzcnt") && has!("popcnt")
    }

    /// Code calls out through `thunks`.
    pub fn new(thunks: &'static Thunks) -> Self {
        Self { context: Ctx::default(), machine: lir::machine(), thunks }
    }

    /// Generates code.
    pub fn generate(&mut self, graph: &Graph, order: &Order, options: Options) -> Option<Output> {
        let lir = lower::lower(graph, order, self.thunks, options)?;
        let settings = RegallocOptions { validate_ssa: cfg!(debug_assertions), ..RegallocOptions::default() };
        let allocated = match regalloc2::run_with_ctx(&lir, &self.machine, &settings, &mut self.context) {
            Ok(allocated) => allocated,
            Err(regalloc2::RegAllocError::TooManyOperands) => return None,
            Err(error) => panic!("{error} in {}\n{graph}", graph.scopes[0].method),
        };
        emit::emit(lir, allocated, self.thunks, options.keeps_marks)
    }
}
