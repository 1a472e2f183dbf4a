//! The intermediate form: a control-flow graph in SSA, kept in flat arrays.
//!
//! A check that is expected to pass is a [`Op::Guard`] inside its block, so most loop bodies are one block. Each
//! successor of a block with several has no other predecessor. A loop's header has two predecessors: the
//! preheader, then the latch. Constants and frame states *float*: they are in no block.

mod condition;
mod graph;
mod kernel;
mod op;
mod order;
mod print;
mod types;
mod verify;

pub use condition::Cond;
pub use graph::{Block, Blocks, Graph, Node, Scope, Site, Value};
pub use kernel::{Action, Combine, Isa, Kernel, Line, Stream, XMM_BYTES};
pub use op::{Access, Atomic, BoxCache, Function, Math, Op, Place, Reason, Root, Target, VirtualObject};
pub use order::{Loop, Order, Writes};
pub use types::Type;
pub use verify::verify;
