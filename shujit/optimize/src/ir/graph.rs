//! Nodes and blocks.

use std::ops::{Index, IndexMut, Range};

use jvm_classfile::Kind;
use jvm_runtime::Method;
use smallvec::SmallVec;

use super::kernel::Kernel;
use super::op::Op;
use super::types::Type;

/// Names a node, and its result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Default)]
pub struct Value(pub u32);

impl Value {
    /// The graph's first node, an [`Op::Nothing`].
    pub const NONE: Value = Value(0);

    /// Its position among the nodes.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Whether it is not [`Value::NONE`].
    pub fn exists(self) -> bool {
        self != Self::NONE
    }
}

/// Names a block.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Block(pub u32);

impl Block {
    /// Where the code starts.
    pub const ENTRY: Block = Block(0);

    /// Its position among the blocks.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A block's neighbours.
pub type Blocks = SmallVec<[Block; 4]>;

/// The method that is compiled, or one that is inlined.
#[derive(Clone, Copy)]
pub struct Scope {
    pub method: &'static Method,
    /// The call that it replaces.
    pub caller: Option<Site>,
}

/// An instruction in a scope.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Site {
    pub scope: u16,
    pub bci: u16,
    /// Whether an error that is thrown here would meet a handler or a lock in this compiled frame.
    pub is_protected: bool,
}

impl Site {
    /// Its method and bci, and those of the calls that it is inlined in.
    pub fn chain(self, scopes: &[Scope]) -> impl Iterator<Item = (&'static Method, u16)> {
        let scope = |site: &Site| &scopes[usize::from(site.scope)];
        std::iter::successors(Some(self), move |site| scope(site).caller)
            .map(move |site| (scope(&site).method, site.bci))
    }
}

/// An operation with its inputs.
#[derive(Clone, Copy)]
pub struct Node {
    pub op: Op,
    /// The kind of its result, if it has one.
    pub kind: Kind,
    pub site: Site,
    /// The frames to make if it deoptimises.
    pub state: Value,
    /// Its block; the entry if it floats.
    pub block: Block,
    first_input: u32,
    input_count: u32,
}

impl Node {
    /// Whether it only computes an integer, and so may run where its result is not wanted.
    pub fn is_cheap(&self) -> bool {
        self.op.is_pure() && !self.op.can_fault() && matches!(self.kind, Kind::Int | Kind::Long)
    }
}

/// Nodes that run in sequence.
#[derive(Default)]
pub struct BlockData {
    pub phis: Vec<Value>,
    pub nodes: Vec<Value>,
    /// The node that ends it.
    pub end: Value,
    pub predecessors: Blocks,
    pub successors: Blocks,
    /// How often it is expected to run for each entry.
    pub frequency: f32,
    pub is_loop_header: bool,
    /// A block that dominates it, usually the nearest.
    pub dominator: Block,
    /// A dominator further up. These links form a skew-binary list, so that climbing takes logarithmic time.
    shortcut: Block,
    depth: u32,
}

/// One method with all that is inlined in it.
pub struct Graph {
    nodes: Vec<Node>,
    inputs: Vec<Value>,
    types: Vec<Type>,
    blocks: Vec<BlockData>,
    pub scopes: Vec<Scope>,
    /// For each [`Op::Switch`], the position of a successor by index.
    pub tables: Vec<Vec<u16>>,
    /// What each [`Op::Vector`] runs.
    pub kernels: Vec<Kernel>,
}

impl Graph {
    /// A graph with an empty entry block, and room for `capacity` nodes.
    pub fn new(capacity: usize) -> Self {
        let mut graph = Self {
            nodes: Vec::with_capacity(capacity),
            inputs: Vec::with_capacity(4 * capacity),
            types: Vec::with_capacity(capacity),
            blocks: Vec::with_capacity(capacity / 8),
            scopes: Vec::new(),
            tables: Vec::new(),
            kernels: Vec::new(),
        };
        graph.blocks.push(BlockData { frequency: 1.0, ..BlockData::default() });
        graph.add(Op::Nothing, Kind::Int, &[], Site::default());
        graph
    }

    /// How many nodes have been made.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// How many blocks have been made.
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// Makes a node that is in no block yet.
    pub fn add(&mut self, op: Op, kind: Kind, inputs: &[Value], site: Site) -> Value {
        self.add_from(op, kind, inputs.iter().copied(), site)
    }

    /// [`Graph::add`], with inputs that are not in a slice.
    pub fn add_from(&mut self, op: Op, kind: Kind, inputs: impl Iterator<Item = Value>, site: Site) -> Value {
        let first_input = self.inputs.len() as u32;
        self.inputs.extend(inputs);
        let input_count = self.inputs.len() as u32 - first_input;
        self.nodes.push(Node { op, kind, site, state: Value::NONE, block: Block::ENTRY, first_input, input_count });
        self.types.push(Type::any(kind));
        Value(self.nodes.len() as u32 - 1)
    }

    fn input_range(&self, value: Value) -> Range<usize> {
        let node = &self[value];
        node.first_input as usize..(node.first_input + node.input_count) as usize
    }

    /// A node's inputs.
    pub fn inputs(&self, value: Value) -> &[Value] {
        &self.inputs[self.input_range(value)]
    }

    /// A node's inputs, to change.
    pub fn inputs_mut(&mut self, value: Value) -> &mut [Value] {
        let range = self.input_range(value);
        &mut self.inputs[range]
    }

    /// A node's first `N` inputs.
    pub fn operands<const N: usize>(&self, value: Value) -> [Value; N] {
        *self.inputs(value).first_chunk().expect("the operation has that many inputs")
    }

    /// Gives a node another operation and other inputs.
    pub fn rewrite(&mut self, value: Value, op: Op, inputs: &[Value]) {
        let (first_input, input_count) = (self.inputs.len() as u32, inputs.len() as u32);
        self.inputs.extend_from_slice(inputs);
        self[value] = Node { op, first_input, input_count, ..self[value] };
    }

    /// Lets `new` stand for `old`. Inputs name `old` until [`Graph::resolve_aliases`].
    pub fn replace(&mut self, old: Value, new: Value) {
        self.rewrite(old, Op::Alias, &[new]);
    }

    /// Notes that a state is right only if its guard fails.
    pub fn mark_one_way(&mut self, state: Value) {
        if let Op::State { is_one_way, .. } = &mut self[state].op {
            *is_one_way = true;
        }
    }

    /// What stands for `value` now.
    pub fn resolved(&self, mut value: Value) -> Value {
        while matches!(self[value].op, Op::Alias) {
            value = self.inputs(value)[0];
        }
        value
    }

    /// Makes all inputs name what stands for them.
    pub fn resolve_aliases(&mut self) {
        for position in 0..self.inputs.len() {
            self.inputs[position] = self.resolved(self.inputs[position]);
        }
    }

    /// What is known of a value wherever it is used.
    pub fn type_of(&self, value: Value) -> Type {
        self.types[value.index()]
    }

    /// Adds to what is known of a value.
    pub fn declare(&mut self, value: Value, known: Type) {
        self.types[value.index()] = self.type_of(value).and(known);
    }

    /// The bits of a primitive constant or of null.
    pub fn bits(&self, value: Value) -> Option<u64> {
        if let Op::Constant(bits) = self[value].op { Some(bits) } else { None }
    }

    /// The value of a constant int or long.
    pub fn integer(&self, value: Value) -> Option<i64> {
        match (self[value].op, self[value].kind) {
            (Op::Constant(bits), Kind::Int) => Some((bits as i32).into()),
            (Op::Constant(bits), Kind::Long) => Some(bits as i64),
            _ => None,
        }
    }

    /// The operand and the constant, if `value` is `op` of the two.
    pub fn with_constant(&self, value: Value, op: jvm_classfile::BinaryOp) -> Option<(Value, i64)> {
        let [left, right] = (self[value].op == Op::Binary(op)).then(|| self.operands(value))?;
        Some((self.resolved(left), self.integer(self.resolved(right))?))
    }

    /// Makes a block that follows `predecessors`.
    pub fn add_block(&mut self, predecessors: Blocks, frequency: f32) -> Block {
        let block = Block(self.blocks.len() as u32);
        let common = predecessors.iter().copied().reduce(|left, right| self.common_dominator(left, right));
        let dominator = common.expect("only the entry has no predecessor");
        let (near, far) = (self[dominator].shortcut, self[self[dominator].shortcut].shortcut);
        let is_even = self[dominator].depth - self[near].depth == self[near].depth - self[far].depth;
        let (shortcut, depth) = (if is_even { far } else { dominator }, self[dominator].depth + 1);
        predecessors.iter().for_each(|&predecessor| self[predecessor].successors.push(block));
        self.blocks.push(BlockData { predecessors, frequency, dominator, shortcut, depth, ..BlockData::default() });
        block
    }

    fn dominator_at(&self, mut block: Block, depth: u32) -> Block {
        while self[block].depth > depth {
            let BlockData { shortcut, dominator, .. } = self[block];
            block = if self[shortcut].depth >= depth { shortcut } else { dominator };
        }
        block
    }

    /// Whether every path to `block` passes `earlier`. It may miss a block that a pass has put between others.
    pub fn dominates(&self, earlier: Block, block: Block) -> bool {
        earlier == Block::ENTRY || self.dominator_at(block, self[earlier].depth) == earlier
    }

    /// A block that dominates both, usually the nearest.
    pub fn common_dominator(&self, left: Block, right: Block) -> Block {
        let depth = self[left].depth.min(self[right].depth);
        let (mut left, mut right) = (self.dominator_at(left, depth), self.dominator_at(right, depth));
        while left != right {
            (left, right) = (self[left].dominator, self[right].dominator);
        }
        left
    }

    /// The method that a site is in.
    pub fn method_at(&self, site: Site) -> &'static Method {
        self.scopes[usize::from(site.scope)].method
    }

    /// A block's phis, its other nodes and its end.
    pub fn all_nodes(&self, block: Block) -> impl Iterator<Item = Value> {
        let data = &self[block];
        data.phis.iter().chain(&data.nodes).copied().chain([data.end])
    }

    /// A node's inputs and its state, as far as they exist.
    pub fn uses(&self, value: Value) -> impl Iterator<Item = Value> {
        self.inputs(value).iter().copied().chain([self[value].state]).filter(|used| used.exists())
    }

    /// Where `predecessor` is among those of its one successor.
    pub fn edge_position(&self, predecessor: Block) -> usize {
        let siblings = &self[self[predecessor].successors[0]].predecessors;
        siblings.iter().position(|&sibling| sibling == predecessor).expect("edges are listed at both ends")
    }
}

macro_rules! index_by {
    ($name:ty, $item:ty, $field:ident) => {
        impl Index<$name> for Graph {
            type Output = $item;

            fn index(&self, name: $name) -> &$item {
                &self.$field[name.index()]
            }
        }

        impl IndexMut<$name> for Graph {
            fn index_mut(&mut self, name: $name) -> &mut $item {
                &mut self.$field[name.index()]
            }
        }
    };
}

index_by!(Value, Node, nodes);
index_by!(Block, BlockData, blocks);
