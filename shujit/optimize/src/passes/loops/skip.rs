//! Going straight to the last turn of a loop that only counts.

use jvm_classfile::{BasicType, BinaryOp, Kind};

use super::counted::{Counted, Region, advance};
use crate::build::{Builder, Path};
use crate::ir::{Loop, Op, Order, Value};

/// Returns whether the loop was one.
pub fn skip_turns(build: &mut Builder<'_, '_>, order: &Order, cycle: &Loop) -> bool {
    let (graph, region) = (&build.graph, Region { order, cycle });
    let is_regular = |counted: &Counted| graph.integer(counted.stride).is_some();
    let Some(counted) = region.counted(graph).filter(is_regular) else { return false };
    let header = &graph[cycle.header];
    let is_idle = |&node: &Value| node == counted.exit || graph[node].op.is_pure() || graph[node].op == Op::Poll;
    let step = |&phi: &Value| {
        Some((phi, region.stride_of(graph, phi).filter(|_| matches!(graph[phi].kind, Kind::Int | Kind::Long))?))
    };
    let steps: Option<Vec<(Value, Value)>> = header.phis.iter().map(step).collect();
    let only_counts = graph[counted.exit].block == cycle.header && header.nodes.iter().all(is_idle);
    let Some(steps) = steps.filter(|_| only_counts) else { return false };

    build.resume(Path::at(cycle.preheader));
    let turns = counted.further_turns(build);
    for (phi, stride) in steps {
        let turns = if build.kind(phi) == Kind::Int { build.convert(BasicType::Int, turns) } else { turns };
        let moved = build.binary(BinaryOp::Mul, turns, stride);
        advance(build, phi, BinaryOp::Add, moved);
    }
    build.take();
    true
}
