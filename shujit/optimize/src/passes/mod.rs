//! What happens to a graph between the parser and the back end.

mod bounds;
mod clean;
mod conditions;
mod counted;
mod escape;
mod hoist;
mod merge;
mod predicate;
mod rebuild;
mod sink;
mod skip;
mod unroll;
mod uses;
mod vectorize;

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
    let order = Order::of(&build.graph);
    clean::clean(&mut build.graph, &order);
    bounds::merge_checks(&mut build.graph, &order);
    check(&build.graph, "rebuilding");
    if order.loops.is_empty() {
        return (build.graph, order);
    }

    order.loops.iter().rev().for_each(|cycle| hoist::hoist(&mut build, &order, cycle));
    clean::clean(&mut build.graph, &order);
    check(&build.graph, "hoisting");

    for cycle in order.loops.iter().filter(|cycle| cycle.is_innermost) {
        if skip::skip_turns(&mut build, &order, cycle) {
            continue;
        }
        let is_vectorized = vectors.is_some_and(|isa| vectorize::vectorize(&mut build, &order, cycle, isa));
        hoist::hoist_addresses(&mut build, &order, cycle);
        if !is_vectorized {
            unroll::unroll(&mut build, &order, cycle);
        }
    }
    let order = Order::of(&build.graph);
    clean::clean(&mut build.graph, &order);
    sink::leave_sums_to_states(&mut build.graph, &order);
    sink::sink(&mut build.graph, &order);
    check(&build.graph, "vectorising and unrolling");
    (build.graph, order)
}
