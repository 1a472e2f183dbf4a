//! The loops of a graph, and an order of its blocks.

use std::ops::Range;

use super::graph::{Block, Graph};
use super::op::{Access, Op, Place};

/// The memory that some code may change.
#[derive(Default)]
pub struct Writes(Vec<Place>);

impl Writes {
    /// All memory.
    pub fn everything() -> Self {
        Self(vec![Place::ANY])
    }

    /// Whether a store names this very place.
    pub fn names(&self, place: Place) -> bool {
        self.0.contains(&place)
    }

    /// Whether `access` might read something else afterwards.
    pub fn affect(&self, access: Access) -> bool {
        let is_unknown = access.place == Place::ANY && !self.0.is_empty();
        is_unknown || self.names(access.place) || (!access.is_final && self.names(Place::ANY))
    }
}

/// A natural loop.
#[derive(Clone)]
pub struct Loop {
    pub header: Block,
    pub preheader: Block,
    pub latch: Block,
    /// Its part of [`Order::blocks`], from the header to the latch.
    pub span: Range<usize>,
    /// The loop that it is directly in.
    pub outer: Option<usize>,
    pub is_innermost: bool,
}

impl Loop {
    /// Where its [`Op::LoopEntry`] is among the preheader's nodes, if it has one.
    pub fn entry_position(&self, graph: &Graph) -> Option<usize> {
        graph[self.preheader].nodes.iter().rposition(|&node| matches!(graph[node].op, Op::LoopEntry { .. }))
    }
}

/// The reachable blocks, each after its predecessors but for back edges, and each loop's together.
pub struct Order {
    pub blocks: Vec<Block>,
    /// By block, where it is in `blocks`.
    positions: Vec<u32>,
    /// Each loop before those that are in it.
    pub loops: Vec<Loop>,
    /// By block, the innermost loop that it is in.
    innermost: Vec<Option<u32>>,
}

impl Order {
    /// Works it out. Of a block's successors, the likeliest comes first.
    pub fn of(graph: &Graph) -> Self {
        let (forward, count) = (reverse_postorder(graph), graph.block_count());
        let blocks = Vec::with_capacity(forward.len());
        let mut order =
            Self { blocks, positions: vec![u32::MAX; count], loops: Vec::new(), innermost: vec![None; count] };
        forward.iter().filter(|&&block| graph[block].is_loop_header).for_each(|&header| order.add_loop(graph, header));
        let mut members = vec![Vec::new(); order.loops.len() + 1];
        for &block in &forward {
            let own = order.loop_of(block);
            let around =
                own.and_then(|own| if graph[block].is_loop_header { order.loops[own].outer } else { Some(own) });
            members[around.map_or(0, |index| index + 1)].push(block);
        }
        order.place(graph, &members, 0);
        order
    }

    /// Outer loops come first, so an inner one overwrites their claim.
    fn add_loop(&mut self, graph: &Graph, header: Block) {
        let [preheader, latch] = graph[header].predecessors[..] else { unreachable!("a loop has one back edge") };
        let (outer, own) = (self.loop_of(header), Some(self.loops.len() as u32));
        outer.inspect(|&outer| self.loops[outer].is_innermost = false);
        self.loops.push(Loop { header, preheader, latch, span: 0..0, outer, is_innermost: true });
        self.innermost[header.index()] = own;
        let mut work = vec![latch];
        while let Some(block) = work.pop() {
            if std::mem::replace(&mut self.innermost[block.index()], own) != own {
                work.extend(&graph[block].predecessors);
            }
        }
    }

    fn place(&mut self, graph: &Graph, members: &[Vec<Block>], list: usize) {
        for &block in &members[list] {
            let start = self.blocks.len();
            self.positions[block.index()] = start as u32;
            self.blocks.push(block);
            if let Some(own) = self.loop_of(block).filter(|_| graph[block].is_loop_header) {
                self.place(graph, members, own + 1);
                self.loops[own].span = start..self.blocks.len();
            }
        }
    }

    /// Where a block is in the order; past the end if it is unreachable.
    pub fn position(&self, block: Block) -> usize {
        self.positions[block.index()] as usize
    }

    /// The index of the innermost loop that a block is in.
    pub fn loop_of(&self, block: Block) -> Option<usize> {
        self.innermost[block.index()].map(|index| index as usize)
    }

    /// Whether `block` is in `cycle`. One that is newer than the order is in no loop.
    pub fn contains(&self, cycle: &Loop, block: Block) -> bool {
        self.positions.get(block.index()).is_some_and(|&position| cycle.span.contains(&(position as usize)))
    }

    /// A loop's blocks.
    pub fn body(&self, cycle: &Loop) -> &[Block] {
        &self.blocks[cycle.span.clone()]
    }

    /// The memory that a loop may change.
    pub fn writes(&self, graph: &Graph, cycle: &Loop) -> Writes {
        let mut writes = Writes::default();
        for &node in self.body(cycle).iter().flat_map(|&block| &graph[block].nodes) {
            // An ordered store also names its own place.
            let named = if let super::Op::Store(access) = graph[node].op { Some(access.place) } else { None };
            for place in graph[node].op.writes().into_iter().chain(named) {
                if !writes.names(place) {
                    writes.0.push(place);
                }
            }
        }
        writes
    }
}

fn reverse_postorder(graph: &Graph) -> Vec<Block> {
    let (mut finished, mut is_seen) = (Vec::with_capacity(graph.block_count()), vec![false; graph.block_count()]);
    let mut work = vec![(Block::ENTRY, false)];
    while let Some((block, is_finished)) = work.pop() {
        if is_finished {
            finished.push(block);
        } else if !std::mem::replace(&mut is_seen[block.index()], true) {
            work.push((block, true));
            let first = work.len();
            work.extend(graph[block].successors.iter().map(|&successor| (successor, false)));
            // What is visited last comes first in the end.
            work[first..].sort_by(|left, right| graph[right.0].frequency.total_cmp(&graph[left.0].frequency));
        }
    }
    finished.reverse();
    finished
}
