//! Many buffers at once, and collections that threads share.

use std::sync::atomic::Ordering::Relaxed;

use jvm_heap::{Config, Ref, ShapeKind, Tlab};

use crate::vm::*;

#[test]
fn thousands_of_quiet_threads_fit_in_one_eden() {
    let vm = Vm::new(64 * MB, false);
    assert!((0..4000).all(|_| vm.heap.allocate(&Tlab::default(), 24).is_some()));
}

#[test]
fn racing_threads_get_zeroed_memory_of_their_own() {
    let mut vm = Vm::new(64 * MB, false);
    for _ in 0..5 {
        let heap = &vm.heap;
        let allocate_until_full = move |thread: u32| {
            let (tlab, bytes) = (Tlab::default(), [8, 24, 5000, 300_000][thread as usize % 4]);
            let blocks: Vec<_> =
                std::iter::from_fn(|| heap.allocate(&tlab, bytes as usize)).map(Ref::from_address).collect();
            let words =
                || blocks.iter().flat_map(|&block| (0..bytes).step_by(4).map(move |offset| word(block, offset)));
            assert!(words().all(|word| word.swap(thread + 1, Relaxed) == 0));
            assert!(words().all(|word| word.load(Relaxed) == thread + 1));
        };
        std::thread::scope(|scope| (0..8).for_each(|thread| drop(scope.spawn(move || allocate_until_full(thread)))));
        assert_eq!(vm.collect(MINOR).used_after, 0);
    }
}

#[test]
fn a_crew_copies_each_object_once_and_finds_every_reference() {
    const COUNT: usize = 300_000;
    let mut vm = Vm::with(Config { max_threads: 4, bytes_per_thread: KB, verify: true, ..Config::new(256 * MB) });
    let weak = vm.define_reference(ShapeKind::Weak);
    let arrays = [0, 1, 2].map(|root| vm.make_in(root, vm.references, COUNT));
    vm.collect(FULL);
    // The members race for each node, which two arrays hold. Every other referent is garbage.
    for index in (0..2 * COUNT).map(|step| step * 7919 % COUNT) {
        vm.make_in(3, vm.node, index);
        arrays[..2].iter().for_each(|&array| write(array, element(index), vm.root(3)));
        if index % 100 == 0 {
            if index % 200 == 0 {
                vm.make_in(3, vm.node, 0);
            }
            let reference = vm.make(weak, 0);
            write(reference, REFERENT, vm.root(3));
            write(arrays[2], element(index), reference);
        }
    }
    vm.set_root(3, Ref::NULL);
    vm.collect(FULL);
    for index in 0..COUNT {
        let [first, second, reference] = arrays.map(|array| read(array, element(index)));
        assert_eq!((id(first), first), (index as u32, second));
        if index % 100 == 0 {
            assert_eq!(read(reference, REFERENT), if index % 200 == 0 { Ref::NULL } else { first });
        }
    }
}
