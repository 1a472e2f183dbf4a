//! Soft, weak, final and phantom references.

use std::sync::atomic::Ordering::Relaxed;

use jvm_heap::{Ref, ShapeKind, Slot};

use crate::vm::*;

/// Keeps a reference to `referent` in a root, whose number is also its id.
fn refer(vm: &mut Vm, root: usize, kind: ShapeKind, referent: Ref) {
    let shape = vm.define_reference(kind);
    write(vm.make_in(root, shape, root), REFERENT, referent);
}

fn referent(vm: &Vm, root: usize) -> Ref {
    read(vm.root(root), REFERENT)
}

fn notified(vm: &Vm) -> Vec<u32> {
    let mut ids: Vec<_> = vm.take_pending().into_iter().map(id).collect();
    ids.sort_unstable();
    ids
}

#[test]
fn references_follow_a_live_referent_and_are_cleared_when_it_dies() {
    for (request, referent_length) in [(MINOR, 1), (MINOR, MB), (FULL, 1), (FULL, MB)] {
        let mut vm = Vm::new(32 * MB, true);
        let target = vm.make_in(0, vm.bytes, referent_length);
        refer(&mut vm, 1, ShapeKind::Weak, target);
        refer(&mut vm, 2, ShapeKind::Phantom, target);
        vm.roots.weak.push(Slot::new(target.0));
        assert_eq!(vm.collect(request).pending_references, 0);
        assert_eq!([referent(&vm, 1), referent(&vm, 2), load(&vm.roots.weak[0])], [vm.root(0); 3]);

        vm.set_root(0, Ref::NULL);
        let outcome = vm.collect(request);
        assert_eq!((outcome.pending_references, outcome.was_full, outcome.used_after), (2, request.full, 64));
        assert_eq!([referent(&vm, 1), referent(&vm, 2), load(&vm.roots.weak[0])], [Ref::NULL; 3]);
        assert_eq!(notified(&vm), [1, 2]);
    }
}

#[test]
fn a_finalizable_object_loses_weak_references_at_once_and_phantom_ones_later() {
    for request in [MINOR, FULL] {
        let mut vm = Vm::new(32 * MB, true);
        let (target, child) = (vm.make(vm.node, 7), vm.make(vm.node, 8));
        write(target, LEFT, child);
        refer(&mut vm, 1, ShapeKind::Weak, child);
        refer(&mut vm, 2, ShapeKind::Final, target);
        refer(&mut vm, 3, ShapeKind::Final, child);
        refer(&mut vm, 4, ShapeKind::Phantom, child);
        vm.roots.weak.push(Slot::new(child.0));
        vm.collect(request);
        assert_eq!(notified(&vm), [1, 2, 3]);
        assert_eq!(read(vm.root(2), NEXT), vm.root(2));

        vm.collect(request);
        assert_eq!(notified(&vm), []);
        let child = read(referent(&vm, 2), LEFT);
        assert_eq!((id(child), referent(&vm, 1)), (8, Ref::NULL));
        assert_eq!([referent(&vm, 3), referent(&vm, 4), load(&vm.roots.weak[0])], [child; 3]);

        (2..=3).for_each(|root| write(vm.root(root), REFERENT, Ref::NULL));
        vm.collect(request);
        assert_eq!(notified(&vm), [4]);
        assert_eq!(load(&vm.roots.weak[0]), Ref::NULL);
    }
}

#[test]
fn a_reference_that_only_a_finalizer_can_reach_is_settled_too() {
    for request in [MINOR, FULL] {
        let mut vm = Vm::new(32 * MB, true);
        let (target, dead) = (vm.make(vm.node, 0), vm.make(vm.node, 0));
        refer(&mut vm, 1, ShapeKind::Weak, dead);
        write(target, LEFT, vm.root(1));
        vm.set_root(1, Ref::NULL);
        refer(&mut vm, 2, ShapeKind::Final, target);
        vm.collect(request);
        assert_eq!(read(read(referent(&vm, 2), LEFT), REFERENT), Ref::NULL);
        assert_eq!(notified(&vm), [1, 2]);
    }
}

#[test]
fn the_pending_list_keeps_its_references_and_dead_ones_never_join_it() {
    let mut vm = Vm::new(32 * MB, true);
    for (root, request) in [MINOR, FULL, MINOR, MINOR].into_iter().enumerate() {
        let target = vm.make(vm.node, 0);
        refer(&mut vm, root + 10, ShapeKind::Weak, target);
        vm.set_root(root + 10, Ref::NULL);
        refer(&mut vm, root, ShapeKind::Weak, target);
        vm.collect(request);
        vm.set_root(root, Ref::NULL);
    }
    assert_eq!(notified(&vm), [0, 1, 2, 3]);
}

#[test]
fn soft_references_last_while_there_is_room() {
    let mut vm = Vm::new(256 * MB, true);
    let (softly_held, strongly_held) = (vm.make(vm.node, 7), vm.make_in(0, vm.node, 8));
    refer(&mut vm, 1, ShapeKind::Soft, softly_held);
    refer(&mut vm, 2, ShapeKind::Weak, softly_held);
    refer(&mut vm, 3, ShapeKind::Soft, strongly_held);
    for request in [MINOR, FULL, FULL] {
        vm.collect(request);
        assert_eq!([1, 2, 3].map(|root| id(referent(&vm, root))), [7, 7, 8]);
    }
    vm.collect(CLEAR_SOFT);
    assert_eq!(notified(&vm), [1, 2]);
    assert_eq!(referent(&vm, 3), vm.root(0));
}

#[test]
fn unused_soft_references_go_first_when_memory_is_short() {
    let mut vm = Vm::new(32 * MB, true);
    vm.make_in(0, vm.bytes, 30 * MB);
    for root in 1..=2 {
        let target = vm.make(vm.node, 7);
        refer(&mut vm, root, ShapeKind::Soft, target);
    }
    vm.collect(FULL);
    // What `SoftReference.get` does.
    [TIMESTAMP, TIMESTAMP + 4].into_iter().for_each(|half| word(vm.root(2), half).store(0, Relaxed));
    vm.collect(FULL);
    assert_eq!(notified(&vm), [1]);
    assert_eq!(id(referent(&vm, 2)), 7);
}

#[test]
fn a_soft_cache_never_runs_memory_out() {
    const ENTRIES: usize = 1000;
    let mut vm = Vm::new(32 * MB, false);
    let soft = vm.define_reference(ShapeKind::Soft);
    vm.make_in(0, vm.references, ENTRIES);
    for i in 0..ENTRIES {
        vm.make_in(1, vm.bytes, 100_000);
        let reference = vm.make(soft, i);
        write(reference, REFERENT, vm.root(1));
        write(vm.root(0), element(i), reference);
    }
    let kept = (0..ENTRIES).filter(|&i| !read(read(vm.root(0), element(i)), REFERENT).is_null()).count();
    assert_eq!(kept + notified(&vm).len(), ENTRIES);
}
