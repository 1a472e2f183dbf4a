//! Recognising the loops that may be vectorised.

use jvm_classfile::{BasicType, Kind};

use crate::ir::{Access, Graph, Op, Value};
use crate::passes::loops::counted::{Counted, Region};

/// A loop that usually makes fewer turns stays scalar.
pub const FEWEST_USUAL_TURNS: f32 = 10.0;
const MOST_NODES: usize = 96;

/// A loop of one block that counts by a constant, and can only end at its test.
pub struct Candidate<'a> {
    pub region: Region<'a>,
    pub counted: Counted,
    /// Its loads and stores, in order.
    pub accesses: Vec<(Value, Access)>,
    /// The phis that move by a constant, with that.
    pub inductions: Vec<(Value, i64)>,
    /// The one other phi that it may have.
    pub total: Option<Value>,
}

impl<'a> Candidate<'a> {
    pub fn of(graph: &Graph, region: Region<'a>) -> Option<Self> {
        let counted = region.counted(graph).filter(|counted| graph.integer(counted.stride).is_some())?;
        let header = &graph[region.cycle.header];
        // The exit's share is measured even where the loop's own frequency is guessed.
        let exits = header.successors.iter().filter(|&&block| !region.order.contains(region.cycle, block));
        if graph[counted.exit].block != region.cycle.header
            || header.nodes.len() > MOST_NODES
            || header.frequency < FEWEST_USUAL_TURNS * exits.map(|&exit| graph[exit].frequency).sum::<f32>()
        {
            return None;
        }
        let mut candidate = Self { region, counted, accesses: Vec::new(), inductions: Vec::new(), total: None };
        for &node in header.nodes.iter().filter(|&&node| node != counted.exit && !graph[node].op.is_pure()) {
            let (Op::Load(access) | Op::Store(access)) = graph[node].op else { return None };
            let array = graph.resolved(graph.inputs(node)[0]);
            let is_element = access == Access { offset: access.offset, ..Access::element(access.stored) };
            let is_array = graph[array].kind == Kind::Ref && region.is_invariant(graph, array);
            if !is_element || !is_array || access.stored == BasicType::Object {
                return None;
            }
            candidate.accesses.push((node, access));
        }
        for &phi in &header.phis {
            match region.slope(graph, &counted, phi) {
                Some(slope) => candidate.inductions.push((phi, slope)),
                None if candidate.total.is_none() => candidate.total = Some(phi),
                None => return None,
            }
        }
        Some(candidate)
    }

    /// If all elements have one size that is less than an int's, lanes of that size may do.
    pub fn narrow_lane(&self) -> Option<BasicType> {
        let fits = |lane: &BasicType| self.accesses.iter().all(|(_, access)| access.stored.size() == lane.size());
        [BasicType::Byte, BasicType::Short].into_iter().find(fits).filter(|_| self.total.is_none())
    }
}
