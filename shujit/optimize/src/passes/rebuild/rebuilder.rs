//! The state of one attempt to copy the graph.

use super::heap::{Heap, Item, Tracked};
use super::uses::Uses;
use crate::build::{Builder, Path};
use crate::ir::{Block, Graph, Order, Site, Value};

/// A loop whose back edge is yet to come.
pub struct OpenLoop {
    pub old_header: Block,
    pub latch: Block,
    pub header: Block,
    /// What stands for each old phi.
    pub phis: Vec<Item>,
    /// The objects that are virtual at the header. Those from `first_own` on stand for phis.
    pub objects: Vec<Carried>,
    pub first_own: usize,
}

pub struct Carried {
    pub id: usize,
    pub locks: u16,
    /// The fields that change, by position, with their phis.
    pub phis: Vec<(usize, Value)>,
}

/// A path that waits for its block to be copied.
pub struct Edge {
    pub path: Path,
    pub heap: Heap,
    /// What it brings for each of the block's phis.
    pub inputs: Vec<Item>,
    pub site: Site,
}

pub struct Rebuilder<'g, 'a, 't> {
    pub old: &'g Graph,
    pub order: &'g Order,
    pub uses: &'g Uses,
    pub build: Builder<'a, 't>,
    /// By old node, what stands for it.
    pub items: Vec<Item>,
    /// By old node, whether an allocation or a phi must give a real object.
    pub is_pinned: &'g mut [bool],
    pub has_failed: bool,
    pub tracked: Vec<Tracked>,
    pub heap: Heap,
    /// An old state and its copy, while the heap is as it was then.
    pub recent_state: Option<(Value, Value)>,
    pub open_loops: Vec<OpenLoop>,
    /// By old block.
    pub waiting: Vec<Vec<Edge>>,
    /// Room for a node's new inputs.
    pub inputs: Vec<Value>,
}
