//! The second tier: compiles what stays hot on a background thread, speculating on the stitcher's profile.
//!
//! | module | job |
//! | --- | --- |
//! | `ir` | the graph |
//! | `build` | adds nodes, folding and value-numbering them |
//! | `parse` | from bytecode to a graph, inlining on the way |
//! | `passes` | escape analysis and loops |
//! | `backend` | from a graph to machine code |
//! | `call_outs` | what that code calls in Rust |
//! | `history` | what is remembered of each method, and when it is due |
//! | `journal` | tells a tool what was done, and why |
//! | `running` | the plug-in, the compiler's thread, and deoptimisation |

#[forbid(unsafe_code)]
mod backend;
mod build;
mod call_outs;
mod history;
#[forbid(unsafe_code)]
mod ir;
pub mod journal;
#[forbid(unsafe_code)]
mod parse;
#[forbid(unsafe_code)]
mod passes;
mod running;

pub use running::{Adaptive, Settings, Statistics, TIER};
