//! Times the collector on short-lived trees beside lasting ones: `binary_trees [DEPTH [LASTING_MB]]`.

#[allow(dead_code, reason = "the tests use more of it")]
#[path = "../tests/collector/vm.rs"]
mod vm;

use std::time::Instant;

use jvm_heap::Ref;
use vm::{FULL, LEFT, MB, RIGHT, Vm, element, id, read, write};

const NODES_PER_DEPTH: usize = 48_000_000;
const LASTING_ROOT: usize = 99;

/// Builds a tree from the leaves up. Each depth keeps its subtrees in two roots of its own.
fn build(vm: &mut Vm, depth: usize) -> Ref {
    if depth == 0 {
        return vm.make(vm.node, 1);
    }
    let children = [(2 * depth, LEFT), (2 * depth + 1, RIGHT)];
    for (root, _) in children {
        let child = build(vm, depth - 1);
        vm.set_root(root, child);
    }
    let node = vm.make(vm.node, 1);
    for (root, field) in children {
        write(node, field, vm.root(root));
        vm.set_root(root, Ref::NULL);
    }
    node
}

fn count(tree: Ref) -> usize {
    if tree.is_null() { 0 } else { id(tree) as usize + count(read(tree, LEFT)) + count(read(tree, RIGHT)) }
}

fn main() {
    let mut arguments = std::env::args().skip(1).map(|text| text.parse::<usize>().expect("a number"));
    let (max_depth, lasting_mb) = (arguments.next().unwrap_or(17), arguments.next().unwrap_or(0));
    let mut vm = Vm::new(8192 * MB, false);
    let report = |vm: &Vm, label: &str, started: Instant| {
        let committed = vm.heap.usage().committed / MB;
        println!("{label}: {:.0?}, {committed} MB committed, {:.0?}", started.elapsed(), vm.heap.counts());
    };

    let started = Instant::now();
    let lasting_trees = (lasting_mb * MB / ((vm.node.size as usize) << (max_depth + 1))).max(1);
    vm.make_in(LASTING_ROOT, vm.references, lasting_trees);
    for i in 0..lasting_trees {
        let tree = build(&mut vm, max_depth);
        write(vm.root(LASTING_ROOT), element(i), tree);
    }
    report(&vm, "lasting trees", started);
    for depth in (4..=max_depth).step_by(3) {
        for _ in 0..NODES_PER_DEPTH >> (depth + 1) {
            assert_eq!(count(build(&mut vm, depth)), (2 << depth) - 1);
        }
        report(&vm, &format!("depth {depth}"), started);
    }
    println!("{:.0?}", vm.collect(FULL));
}
