//! Copying blocks, their nodes and their ends.

use jvm_classfile::Kind;

use super::heap::Item;
use super::rebuilder::{Edge, Rebuilder};
use crate::build::{Path, Test};
use crate::ir::{Block, Cond, Op, Value};

/// A branch becomes selections if its rarer side has at least this share, so that it may be hard to predict.
const UNPREDICTABLE_SHARE: f32 = 0.12;
/// The most nodes on both sides of such a branch, and the most selections.
const MOST_SPECULATED: usize = 4;
const MOST_SELECTIONS: usize = 2;

impl Rebuilder<'_, '_, '_> {
    pub fn copy_block(&mut self, block: Block) {
        let (old, edges) = (self.old, std::mem::take(&mut self.waiting[block.index()]));
        let cycle = self.order.loop_of(block).map(|index| &self.order.loops[index]);
        self.recent_state = None;
        if !edges.is_empty() {
            match cycle.filter(|_| old[block].is_loop_header) {
                Some(cycle) => self.open_loop(cycle, edges),
                None => self.merge(block, edges),
            }
        }
        for &node in &old[block].nodes {
            if !self.build.is_reachable() {
                break;
            }
            self.copy_node(node);
        }
        if self.build.is_reachable() {
            self.copy_end(block);
        }
        if let Some(open) = self.open_loops.pop_if(|open| open.latch == block) {
            let edge = self.waiting[open.old_header.index()].pop();
            self.close_loop(open, edge);
        }
    }

    /// What stands for an old value.
    pub fn item(&mut self, old: Value) -> Item {
        let node = &self.old[old];
        if node.op.is_constant() && self.items[old.index()] == Item::Value(Value::NONE) {
            self.items[old.index()] = Item::Value(self.build.constant_node(node.op, node.kind, self.old.type_of(old)));
        }
        self.current(self.items[old.index()])
    }

    /// The new value for an old one, which makes a virtual object real.
    pub fn value(&mut self, old: Value) -> Value {
        let item = self.item(old);
        self.realize(item)
    }

    fn copy_node(&mut self, old: Value) {
        let mut node = self.old[old];
        self.build.site = node.site;
        if let Some(item) = self.virtualize(old) {
            return self.define(old, item);
        }
        let mut inputs = std::mem::take(&mut self.inputs);
        inputs.clear();
        if let Op::Guard(cond, _) | Op::Select(cond) = &mut node.op {
            let test = self.test(*cond, old);
            *cond = test.cond;
            inputs.extend([test.left, test.right]);
        }
        for &input in &self.old.inputs(old)[inputs.len()..] {
            inputs.push(self.value(input));
        }
        let state = self.copy_state(node.state);
        self.items[old.index()] = Item::Value(self.build.add_like(node, self.old.type_of(old), &inputs, state));
        self.inputs = inputs;
    }

    fn send(&mut self, path: Option<Path>, target: Block, inputs: Vec<Item>) {
        let (heap, site) = (&self.heap, self.build.site);
        self.waiting[target.index()].extend(path.map(|path| Edge { path, heap: heap.clone(), inputs, site }));
    }

    /// What `block` gives the phis of its one successor.
    fn phi_inputs(&mut self, block: Block) -> Vec<Item> {
        let (old, position) = (self.old, self.old.edge_position(block));
        old[old[block].successors[0]].phis.iter().map(|&phi| self.item(old.inputs(phi)[position])).collect()
    }

    fn share(&self, block: Block, successor: Block) -> f32 {
        (self.old[successor].frequency / self.old[block].frequency.max(f32::MIN_POSITIVE)).min(1.0)
    }

    fn copy_end(&mut self, block: Block) {
        let (end, successors) = (self.old[block].end, &self.old[block].successors[..]);
        let node = self.old[end];
        self.build.site = node.site;
        match node.op {
            Op::Jump => {
                let (inputs, path) = (self.phi_inputs(block), self.build.take());
                self.send(path, successors[0], inputs);
            }
            Op::Branch(cond) => {
                let test = self.test(cond, end);
                self.copy_branch(block, test, [successors[0], successors[1]]);
            }
            _ => {
                let inputs: Vec<Value> = self.old.inputs(end).iter().map(|&input| self.value(input)).collect();
                let state = self.copy_state(node.state);
                let Some(ended) = self.build.end(node.op, &inputs, state) else { return };
                for &successor in successors {
                    let path = self.build.fork(&ended, self.share(block, successor));
                    self.send(Some(path), successor, Vec::new());
                }
            }
        }
    }

    fn copy_branch(&mut self, block: Block, test: Test, sides: [Block; 2]) {
        let old = self.old;
        for (leaving, staying, test) in [(sides[1], sides[0], test), (sides[0], sides[1], self.build.negated(test))] {
            let exit = old[old[leaving].end];
            if let (Op::Deoptimize(reason), []) = (exit.op, &old[leaving].nodes[..]) {
                let state = self.copy_state(exit.state);
                self.build.graph.mark_one_way(state);
                self.build.site = exit.site;
                self.build.guard(test, reason, state);
                let path = self.build.take();
                return self.send(path, staying, Vec::new());
            }
        }
        let share = self.share(block, sides[0]);
        if self.build.simplify(test).is_ok_and(|test| self.suits_selection(test, sides, share)) {
            sides.iter().flat_map(|&side| &old[side].nodes).for_each(|&node| self.copy_node(node));
            let [if_true, if_false] = sides.map(|side| self.phi_inputs(side));
            let select = |(if_true, if_false)| match (if_true, if_false) {
                (Item::Value(if_true), Item::Value(if_false)) => {
                    Item::Value(self.build.select(test, if_true, if_false))
                }
                (same, _) => same,
            };
            let inputs = if_true.into_iter().zip(if_false).map(select).collect();
            let path = self.build.take();
            return self.send(path, old[sides[0]].successors[0], inputs);
        }
        for (path, side) in self.build.branch(test, share).into_iter().zip(sides) {
            self.send(path, side, Vec::new());
        }
    }

    /// Whether both sides only compute a few integers and then meet.
    fn suits_selection(&self, test: Test, sides: [Block; 2], share: f32) -> bool {
        let (old, [first, second]) = (self.old, sides.map(|side| &self.old[side]));
        let is_float = matches!(self.build.kind(test.left), Kind::Float | Kind::Double);
        let is_cheap = |&node: &Value| old[node].is_cheap();
        if old[first.end].op != Op::Jump
            || first.successors != second.successors
            || first.nodes.len() + second.nodes.len() > MOST_SPECULATED
            || !first.nodes.iter().chain(&second.nodes).all(is_cheap)
            || (is_float && matches!(test.cond, Cond::Eq | Cond::Ne))
        {
            return false;
        }
        let positions = sides.map(|side| old.edge_position(side));
        let pairs =
            old[first.successors[0]].phis.iter().map(|&phi| positions.map(|position| old.inputs(phi)[position]));
        let differing = pairs.filter(|[left, right]| left != right);
        let is_truth = |value: Value| matches!(old.integer(value), Some(0 | 1));
        differing.clone().count() <= MOST_SELECTIONS
            && differing.clone().all(|[value, _]| matches!(old[value].kind, Kind::Int | Kind::Long))
            && (share.min(1.0 - share) >= UNPREDICTABLE_SHARE || differing.flatten().all(is_truth))
    }
}
