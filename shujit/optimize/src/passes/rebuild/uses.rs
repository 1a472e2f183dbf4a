//! Where references are used, so that escape analysis can tell when an object is dead.

use jvm_classfile::Kind;

use crate::ir::{Graph, Op, Order, Value};

const WORD_BITS: usize = u64::BITS as usize;

/// Blocks are named by their positions in the order. A phi uses its input at the end of the predecessor.
#[derive(Default)]
pub struct Uses {
    /// By value, the newest of its entries.
    newest: Vec<Option<u32>>,
    /// A block, and the value's next older entry.
    entries: Vec<(u32, Option<u32>)>,
    /// For each block, a bit for each that it can reach without a back edge.
    reach: Vec<u64>,
    words: usize,
}

impl Uses {
    pub fn of(graph: &Graph, order: &Order) -> Self {
        let (count, words) = (order.blocks.len(), order.blocks.len().div_ceil(WORD_BITS));
        let mut uses =
            Self { newest: vec![None; graph.node_count()], entries: Vec::new(), reach: vec![0; count * words], words };
        for (position, &block) in order.blocks.iter().enumerate().rev() {
            let data = &graph[block];
            data.nodes
                .iter()
                .chain([&data.end])
                .flat_map(|&node| graph.uses(node))
                .for_each(|used| uses.add(graph, used, position));
            uses.reach[position * words + position / WORD_BITS] |= 1 << (position % WORD_BITS);
            for &successor in &data.successors {
                for &phi in &graph[successor].phis {
                    uses.add(graph, graph.inputs(phi)[graph.edge_position(block)], position);
                }
                let later = order.position(successor);
                (0..words)
                    .filter(|_| later > position)
                    .for_each(|word| uses.reach[position * words + word] |= uses.reach[later * words + word]);
            }
        }
        uses
    }

    fn add(&mut self, graph: &Graph, value: Value, position: usize) {
        let is_state = matches!(graph[value].op, Op::State { .. });
        if (is_state || graph[value].kind == Kind::Ref) && self.blocks_using(value).next() != Some(position) {
            let older = self.newest[value.index()].replace(self.entries.len() as u32);
            self.entries.push((position as u32, older));
            if is_state {
                graph.uses(value).for_each(|inner| self.add(graph, inner, position));
            }
        }
    }

    pub fn blocks_using(&self, value: Value) -> impl Iterator<Item = usize> {
        let entry = |index: Option<u32>| index.map(|index| self.entries[index as usize]);
        std::iter::successors(entry(self.newest[value.index()]), move |&(_, older)| entry(older))
            .map(|(block, _)| block as usize)
    }

    pub fn reaches(&self, from: usize, to: usize) -> bool {
        self.reach[from * self.words + to / WORD_BITS] >> (to % WORD_BITS) & 1 != 0
    }
}
