//! Unloading.

use std::sync::atomic::Ordering::Relaxed;

use jvm_heap::{OwnerId, Ref, Shape, ShapeKind, Slot};

use crate::vm::*;

/// The owners that are left. Each one's static field holds an object that bears its number.
fn loaded(vm: &Vm) -> Vec<OwnerId> {
    vm.roots
        .owners
        .iter()
        .inspect(|&(&owner, slot)| assert_eq!(id(load(slot)), owner))
        .map(|(&owner, _)| owner)
        .collect()
}

#[test]
fn an_owner_lives_by_its_objects_holders_and_running_methods() {
    let mut vm = Vm::new(32 * MB, true);
    // Each owner has an instance of its own in a static field, which must not keep it alive.
    let shapes: Vec<_> = (0..=7).map(|owner| vm.define(node_shape(owner))).collect();
    for owner in 1..=7 {
        let instance = vm.make(shapes[owner as usize], owner as usize);
        vm.roots.owners.insert(owner, Slot::new(instance.0));
    }
    vm.make_in(0, shapes[1], 0);
    let holder = vm.define(Shape::instance(24, &[], ShapeKind::OwnerHolder, HELD_OWNER, 0));
    word(vm.make_in(1, holder, 0), HELD_OWNER).store(2, Relaxed);
    vm.roots.active_owners.push(3);
    write(load(&vm.roots.owners[&3]), LEFT, vm.make(shapes[4], 0));
    let large_array = vm.define(Shape::array(4, true, 5));
    vm.make_in(2, large_array, MB);
    let finalizer = vm.define_reference(ShapeKind::Final);
    write(vm.make_in(3, finalizer, 0), REFERENT, vm.make(shapes[6], 0));

    vm.collect(MINOR);
    assert_eq!(loaded(&vm), [1, 2, 3, 4, 5, 6, 7]);
    vm.collect(FULL);
    assert_eq!(loaded(&vm), [1, 2, 3, 4, 5, 6]);

    vm.take_pending();
    vm.roots.active_owners.clear();
    [0, 2, 3].into_iter().for_each(|root| vm.set_root(root, Ref::NULL));
    assert_eq!(vm.collect(FULL).used_after, 48);
    assert_eq!(loaded(&vm), [2]);
}
