//! Checks that a graph is well formed. Debug builds run this after every pass.

use jvm_classfile::Kind;

use super::graph::{Block, Graph, Value};
use super::op::{Op, Target};
use super::order::Order;

struct Verifier<'a> {
    graph: &'a Graph,
    order: Order,
    /// By position, that of the nearest dominator, worked out anew.
    dominators: Vec<usize>,
    is_defined: Vec<bool>,
}

/// Panics, with the graph, if `pass` has left it ill formed.
pub fn verify(graph: &Graph, pass: &str) {
    let is_defined = vec![false; graph.node_count()];
    let mut verifier = Verifier { graph, order: Order::of(graph), dominators: vec![0], is_defined };
    if let Err(fault) = verifier.check() {
        panic!("after {pass} in {}: {fault}\n{graph}", graph.scopes[0].method);
    }
}

fn require(holds: bool, value: Value, fault: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(format!("v{} {fault}", value.0)) }
}

impl Verifier<'_> {
    fn check(&mut self) -> Result<(), String> {
        let graph = self.graph;
        for block in self.order.blocks.clone() {
            self.check_edges(block)?;
            for value in graph.all_nodes(block) {
                require(graph[value].block == block, value, "names another block")?;
                require(self.has_right_kinds(value), value, "mixes kinds")?;
                let needs_state = match graph[value].op {
                    Op::Call { target: Target::Leaf(..) | Target::Runtime(_), .. } => false,
                    op => matches!(
                        op,
                        Op::Guard(..) | Op::Exact(_) | Op::Deoptimize(_) | Op::Poll | Op::Lock | Op::Call { .. }
                    ),
                };
                require(!needs_state || graph[value].state.exists(), value, "has no state")?;
                if graph[value].op != Op::Phi {
                    graph.uses(value).try_for_each(|used| self.check_use(used, block, value))?;
                }
                self.is_defined[value.index()] = true;
            }
            if let [successor] = graph[block].successors[..] {
                for &phi in &graph[successor].phis {
                    require(graph.inputs(phi).len() == graph[successor].predecessors.len(), phi, "misses an edge")?;
                    self.check_use(graph.inputs(phi)[graph.edge_position(block)], block, phi)?;
                }
            }
        }
        Ok(())
    }

    fn check_edges(&mut self, block: Block) -> Result<(), String> {
        let (graph, data) = (self.graph, &self.graph[block]);
        let count = data.successors.len();
        let fits = match graph[data.end].op {
            Op::Jump => count == 1,
            Op::Branch(_) | Op::Catch => count == 2,
            Op::Switch(table) => graph.tables[table as usize].iter().all(|&entry| usize::from(entry) < count),
            op => matches!(op, Op::Return | Op::Deoptimize(_) | Op::Unreachable) && count == 0,
        };
        require(fits, data.end, "does not suit the block's successors")?;
        for &successor in &data.successors {
            let back = &graph[successor].predecessors;
            require(back.contains(&block) && (count == 1 || back.len() == 1), data.end, "has a bad edge")?;
        }
        let forward = &data.predecessors[..data.predecessors.len() - usize::from(data.is_loop_header)];
        let positions = forward.iter().map(|&predecessor| self.order.position(predecessor));
        require(positions.clone().all(|position| position < self.dominators.len()), data.end, "is out of order")?;
        let nearest = positions.reduce(|left, right| self.common_dominator(left, right));
        self.dominators.extend(nearest);
        Ok(())
    }

    fn common_dominator(&self, mut left: usize, mut right: usize) -> usize {
        while left != right {
            (left, right) = (left.min(right), self.dominators[left.max(right)]);
        }
        left
    }

    fn check_use(&self, used: Value, block: Block, user: Value) -> Result<(), String> {
        if self.graph[used].op.floats() {
            require(self.graph[used].op != Op::Nothing, user, "uses a removed node")?;
            return self.graph.uses(used).try_for_each(|inner| self.check_use(inner, block, user));
        }
        require(self.is_defined[used.index()], user, "uses a value that is not defined yet")?;
        let definition = self.order.position(self.graph[used].block);
        let is_dominated = self.common_dominator(definition, self.order.position(block)) == definition;
        require(is_dominated, user, "uses a value that does not dominate it")
    }

    fn has_right_kinds(&self, value: Value) -> bool {
        let (node, inputs) = (&self.graph[value], self.graph.inputs(value));
        let kind = |position: usize| self.graph[inputs[position]].kind;
        match node.op {
            Op::Phi => (0..inputs.len()).all(|position| kind(position) == node.kind),
            Op::Binary(op) => kind(0) == node.kind && kind(1) == if op.is_shift() { Kind::Int } else { node.kind },
            Op::Guard(..) | Op::Branch(_) | Op::Compare(_) => kind(0) == kind(1),
            Op::Select(_) => kind(0) == kind(1) && kind(2) == node.kind && kind(3) == node.kind,
            Op::Store(access) | Op::Atomic(_, access) => access.stored.kind() == Some(kind(2)),
            Op::ClassOf | Op::ArrayLength | Op::Address | Op::Lock | Op::Unlock => kind(0) == Kind::Ref,
            Op::Call { .. } | Op::Return => (0..inputs.len()).all(|at| !matches!(kind(at), Kind::Float | Kind::Double)),
            op => !op.floats() && op != Op::Alias,
        }
    }
}
