//! What happens to a graph between the parser and the back end.

mod bounds;
mod clean;
mod conditions;
mod loops;
mod polls;
mod rebuild;
mod sink;

use crate::build::Objects;
use crate::ir::{Graph, Isa, Order, verify};

/// Runs all passes, and gives the order of the result too. Loops may use the instructions of `vectors`.
///
/// `observe` sees the graph after each pass.
pub fn optimize(
    mut parsed: Graph,
    objects: &mut Objects<'_>,
    vectors: Option<Isa>,
    mut observe: impl FnMut(&'static str, &Graph),
) -> (Graph, Order) {
    let mut check = |graph: &Graph, pass| {
        if cfg!(debug_assertions) {
            verify(graph, pass);
        }
        observe(pass, graph);
    };
    let mut order = Order::of(&parsed);
    clean::clean(&mut parsed, &order);
    if conditions::merge_conditions(&mut parsed, &order) {
        parsed.resolve_aliases();
        order = Order::of(&parsed);
    }
    check(&parsed, "parsing");

    let mut build = rebuild::rebuild(&parsed, &order, objects);
    order = Order::of(&build.graph);
    clean::clean(&mut build.graph, &order);
    bounds::merge_checks(&mut build.graph, &order);
    check(&build.graph, "rebuilding");

    if !order.loops.is_empty() {
        order.loops.iter().rev().for_each(|cycle| loops::hoist(&mut build, &order, cycle));
        clean::clean(&mut build.graph, &order);
        check(&build.graph, "hoisting");

        let innermost = order.loops.iter().filter(|cycle| cycle.is_innermost);
        innermost.for_each(|cycle| loops::shorten(&mut build, &order, cycle, vectors));
        order = Order::of(&build.graph);
        clean::clean(&mut build.graph, &order);
        sink::leave_sums_to_states(&mut build.graph, &order);
        check(&build.graph, "vectorising and unrolling");
    }

    let mut graph = build.graph;
    sink::merge_complements(&mut graph, &order);
    sink::sink_across_blocks(&mut graph, &order);
    sink::sink_steps(&mut graph, &order);
    polls::defer_from_entry(&mut graph, &order);
    check(&graph, "sinking");
    (graph, order)
}
