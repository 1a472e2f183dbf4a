//! Copying the graph through a builder again, now that it is known what each loop writes and which values are used.
//!
//! The copy leaves out objects that do not escape (see `escape`, `merge` and `loops`), and turns small branches into
//! selections. Where it has been too hopeful about an object, it starts again.

mod copy;
mod escape;
mod heap;
mod loops;
mod merge;
mod rebuilder;
mod uses;

use self::heap::{Heap, Item};
use self::rebuilder::Rebuilder;
use self::uses::Uses;
use crate::build::{Builder, Objects};
use crate::ir::{Graph, Op, Order, Value};

/// After this many attempts, every object is allocated where the bytecode says.
const MOST_ATTEMPTS: usize = 6;

pub fn rebuild<'a, 't>(old: &Graph, order: &Order, objects: &'a mut Objects<'t>) -> Builder<'a, 't> {
    let mut nodes = order.blocks.iter().flat_map(|&block| &old[block].nodes);
    let allocates = nodes.any(|&node| matches!(old[node].op, Op::New(_) | Op::NewArray(_) | Op::Box(_)));
    let uses = if allocates { Uses::of(old, order) } else { Uses::default() };
    let mut is_pinned = find_hopeless(old, order);
    let mut build = Builder::new(objects, old.node_count());
    for attempt in 1.. {
        if attempt == MOST_ATTEMPTS {
            is_pinned.fill(true);
        }
        (build.graph.scopes, build.graph.tables) = (old.scopes.clone(), old.tables.clone());
        let mut rebuilder = Rebuilder {
            old,
            order,
            uses: &uses,
            build,
            items: vec![Item::Value(Value::NONE); old.node_count()],
            is_pinned: &mut is_pinned,
            has_failed: false,
            tracked: Vec::new(),
            heap: Heap::default(),
            recent_state: None,
            open_loops: Vec::new(),
            inputs: Vec::new(),
            waiting: std::iter::repeat_with(Vec::new).take(old.block_count()).collect(),
        };
        order.blocks.iter().for_each(|&block| rebuilder.copy_block(block));
        build = rebuilder.build;
        if !rebuilder.has_failed {
            break;
        }
        build = Builder::new(build.objects, old.node_count());
    }
    build
}

/// By node, whether it is an allocation that could not be moved and that plainly escapes. It saves attempts.
fn find_hopeless(graph: &Graph, order: &Order) -> Vec<bool> {
    let mut is_hopeless = vec![false; graph.node_count()];
    for node in order.blocks.iter().flat_map(|&block| graph.all_nodes(block)) {
        let escaping = match (graph[node].op, graph.inputs(node)) {
            (Op::Call { .. } | Op::Return, inputs) => inputs,
            (Op::Store(_), [base, _, value]) if !matches!(graph[*base].op, Op::New(_) | Op::NewArray(_)) => {
                std::slice::from_ref(value)
            }
            _ => &[],
        };
        for &value in escaping {
            is_hopeless[value.index()] |= graph[value].site.is_protected || graph[node].site.is_protected;
        }
    }
    is_hopeless
}
