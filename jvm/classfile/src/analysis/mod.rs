//! Analyses that follow a method's control flow and need no class but its own.

pub mod dataflow;
pub mod discipline;
pub mod null_message;
pub mod return_addresses;
pub mod slot_kinds;
pub mod subroutines;
