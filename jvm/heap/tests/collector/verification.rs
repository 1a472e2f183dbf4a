//! The verifier finds the mistakes that a virtual machine makes.

use std::sync::atomic::Ordering::Relaxed;

use jvm_heap::Ref;

use crate::vm::*;

#[test]
fn collecting_at_every_allocation_keeps_a_list_whole() {
    const LINKS: usize = 20_000;
    let mut vm = Vm::new(64 * MB, true);
    for i in 0..LINKS {
        let link = initialise(vm.heap.allocate_exact(24).unwrap(), vm.node, i);
        write(link, LEFT, vm.root(0));
        vm.set_root(0, link);
        assert_eq!(vm.collect(MINOR).used_after, (i + 1) * 24);
    }
    let end = (0..LINKS as u32).rev().fold(vm.root(0), |link, i| {
        assert_eq!(id(link), i);
        read(link, LEFT)
    });
    assert_eq!(end, Ref::NULL);
}

#[test]
#[should_panic(expected = "is not an object")]
fn a_reference_held_across_a_collection_is_found() {
    let mut vm = Vm::new(32 * MB, true);
    let stale = vm.make(vm.node, 0);
    vm.collect(MINOR);
    write(vm.make_in(0, vm.node, 0), LEFT, stale);
    vm.collect(MINOR);
}

#[test]
#[should_panic(expected = "the card is clean")]
fn a_missing_card_mark_is_found() {
    let mut vm = Vm::new(32 * MB, true);
    vm.make_in(0, vm.node, 0);
    vm.collect(FULL);
    word(vm.root(0), LEFT).store(vm.make(vm.node, 0).0, Relaxed);
    vm.collect(FULL);
}
