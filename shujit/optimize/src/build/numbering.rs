//! A table that finds a node by its operation and inputs.

use std::hash::BuildHasher;

use jvm_classfile::Kind;
use rustc_hash::FxBuildHasher;

use crate::ir::{Graph, Op, Value};

const BUCKETS: usize = 1024;
/// Equal nodes on paths that do not meet pile up in a chain, and only the newest are worth a look.
const LONGEST_SEARCH: usize = 16;

/// Chains of nodes by hash, the newest first.
pub struct Numbering {
    newest: Vec<Value>,
    /// By node, the next in its chain.
    older: Vec<Value>,
}

impl Numbering {
    pub fn new() -> Self {
        Self { newest: vec![Value::NONE; BUCKETS], older: Vec::new() }
    }

    pub fn bucket(op: Op, inputs: &[Value]) -> usize {
        FxBuildHasher.hash_one((op, inputs)) as usize % BUCKETS
    }

    /// The equal nodes, wherever they are.
    pub fn find(
        &self,
        graph: &Graph,
        bucket: usize,
        op: Op,
        kind: Kind,
        inputs: &[Value],
    ) -> impl Iterator<Item = Value> {
        let chain = std::iter::successors(Some(self.newest[bucket]), |value| self.older.get(value.index()).copied());
        let is_equal =
            move |&value: &Value| graph[value].op == op && graph[value].kind == kind && graph.inputs(value) == inputs;
        chain.take_while(|value| value.exists()).take(LONGEST_SEARCH).filter(is_equal)
    }

    /// Adds the graph's newest node.
    pub fn add(&mut self, bucket: usize, value: Value) {
        self.older.resize(value.index(), Value::NONE);
        self.older.push(std::mem::replace(&mut self.newest[bucket], value));
    }
}
