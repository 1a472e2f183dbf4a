//! The collector under a mock virtual machine.

mod owners;
mod random_graph;
mod references;
mod sizing;
mod threads;
mod verification;
mod vm;
