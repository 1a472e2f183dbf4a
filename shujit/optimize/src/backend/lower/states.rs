//! Frame states: describing each once.

use crate::backend::points::{Piece, Points, Source};
use crate::ir::{Graph, Op, Value};

pub(super) struct States {
    /// By value, once it is described.
    sources: Vec<Option<Source>>,
    live_count: usize,
    /// By value, the number of the last instruction that has it among its state's operands.
    last_users: Vec<u32>,
}

impl States {
    pub fn new(graph: &Graph) -> Self {
        Self { sources: vec![None; graph.node_count()], live_count: 0, last_users: vec![u32::MAX; graph.node_count()] }
    }

    /// Whether every [`Source`] has had a number of its own.
    pub fn fits(&self, points: &Points) -> bool {
        self.live_count.max(points.pieces.len()) <= u16::MAX.into()
    }

    /// Whether the instruction of this number is yet to have `value` among its state's operands. From now on it has.
    pub fn is_first_use(&mut self, value: Value, user: u32) -> bool {
        std::mem::replace(&mut self.last_users[value.index()], user) != user
    }

    pub fn describe(&mut self, graph: &Graph, points: &mut Points, value: Value) -> Source {
        if let Some(known) = self.sources[value.index()] {
            return known;
        }
        let node = &graph[value];
        let mut inputs = || {
            graph.inputs(value).iter().for_each(|&input| _ = self.describe(graph, points, input));
            let first = points.sources.len() as u32;
            points
                .sources
                .extend(graph.inputs(value).iter().map(|input| self.sources[input.index()].unwrap_or(Source::Dead)));
            first..points.sources.len() as u32
        };
        let piece = match node.op {
            Op::Nothing => return Source::Dead,
            Op::State { resume, locals, .. } => Piece::Frame { site: node.site, resume, locals, inputs: inputs() },
            Op::Virtual(object) => Piece::Object { object, inputs: inputs() },
            Op::SameVirtual(id) => Piece::SameObject(id),
            Op::Sum(amount) => Piece::Sum(self.describe(graph, points, graph.inputs(value)[0]), amount),
            Op::Constant(bits) => Piece::Bits(node.kind, bits),
            Op::Object(root) => Piece::Root(root.address),
            _ => {
                self.live_count += 1;
                return *self.sources[value.index()].insert(Source::Live(node.kind, (self.live_count - 1) as u16));
            }
        };
        points.pieces.push(piece);
        *self.sources[value.index()].insert(Source::Piece((points.pieces.len() - 1) as u16))
    }
}
