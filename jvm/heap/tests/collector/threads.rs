//! Many buffers at once.

use std::sync::atomic::Ordering::Relaxed;

use jvm_heap::{Ref, Tlab};

use crate::vm::*;

#[test]
fn thousands_of_quiet_threads_fit_in_one_eden() {
    let vm = Vm::new(64 * MB, false);
    assert!((0..5000).all(|_| vm.heap.allocate(&Tlab::default(), 24).is_some()));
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
