//! The limit, running out, and giving memory back.

use jvm_heap::layout::{HEAP_END, HEAP_START, YOUNG_START};
use jvm_heap::{Config, Heap, Ref, Request};

use crate::vm::*;

/// Chains byte arrays of the given lengths, in turn, until memory runs out. Returns the bytes held.
fn fill(vm: &mut Vm, lengths: &[usize]) -> usize {
    let mut held = 0;
    for &length in lengths.iter().cycle() {
        let Some(link) = vm.try_make(vm.node, 0) else { break };
        write(link, LEFT, vm.root(0));
        vm.set_root(0, link);
        let Some(array) = vm.try_make(vm.bytes, length) else { break };
        write(vm.root(0), RIGHT, array);
        let last_word = word(array, vm.bytes.array_bytes(length) as u32 - 4);
        assert_eq!(last_word.swap(u32::MAX, std::sync::atomic::Ordering::Relaxed), 0);
        held += vm.node.size as usize + vm.bytes.array_bytes(length);
        let usage = vm.heap.usage();
        assert!(usage.used <= usage.committed && usage.committed <= usage.max);
        assert!(usage.young_used <= usage.young_committed && usage.old_used <= usage.old_committed);
    }
    held
}

/// The memory that the kernel has given to the first `bytes` at `start`.
fn resident_bytes(start: usize, bytes: usize) -> usize {
    const PAGE: usize = 4 * KB;
    let mut pages = vec![0u8; bytes / PAGE];
    // SAFETY: the vector has a byte for each page.
    assert_eq!(unsafe { libc::mincore(start as _, bytes, pages.as_mut_ptr()) }, 0);
    pages.iter().filter(|&&page| page & 1 != 0).count() * PAGE
}

#[test]
fn live_data_of_any_mix_fills_the_heap_without_thrashing() {
    const MAX: usize = 24 * MB;
    let mut vm = Vm::new(MAX, false);
    for lengths in [&[40][..], &[10_000], &[250_000], &[400_000], &[8, 300_000, 5000], &[40]] {
        let before = vm.heap.counts();
        assert!(fill(&mut vm, lengths) > MAX / 100 * 97, "{lengths:?}");
        assert!(vm.heap.counts().full - before.full < 20, "{lengths:?}");
        vm.set_root(0, Ref::NULL);
        vm.make(vm.bytes, MAX - MB);
    }
}

#[test]
fn a_leak_among_garbage_ends_soon() {
    let mut vm = Vm::new(8 * MB, false);
    while let Some(link) = vm.try_make(vm.bytes, 200).and_then(|_| vm.try_make(vm.node, 0)) {
        write(link, LEFT, vm.root(0));
        vm.set_root(0, link);
    }
    let counts = vm.heap.counts();
    assert!(counts.full < 30 && counts.minor < 200, "{counts:?}");
    assert!(vm.try_make(vm.node, 0).is_some(), "the handler can allocate");
}

#[test]
fn a_nearly_full_heap_keeps_running() {
    let mut vm = Vm::new(32 * MB, false);
    vm.make_in(0, vm.bytes, 31 * MB);
    for i in 0..2_000_000 {
        vm.make_in(1 + i % 50, vm.node, i);
    }
    assert!(vm.heap.counts().full < 5);
}

#[test]
fn impossible_requests_fail_and_leave_the_heap_usable() {
    let mut vm = Vm::new(usize::MAX, false);
    assert!(vm.heap.usage().max < HEAP_END - HEAP_START);
    assert_eq!(vm.try_make(vm.bytes, HEAP_END), None);
    assert_eq!(id(vm.make(vm.node, 7)), 7);
    let error = Heap::new(Config::new(MB)).err().unwrap();
    assert!(error.to_string().contains("address space for the heap"));
}

#[test]
fn short_lived_large_objects_need_no_full_collection() {
    let mut vm = Vm::new(1024 * MB, false);
    for i in 0..200 {
        vm.make_in(0, vm.bytes, MB + i * 10_000);
        assert!(vm.heap.usage().used < 48 * MB);
    }
    assert_eq!(vm.heap.counts().full, 0);
}

#[test]
fn memory_is_touched_late_and_given_back() {
    const MAX: usize = 64 * MB;
    let mut vm = Vm::new(MAX, false);
    let resident = || resident_bytes(HEAP_START, MAX) + resident_bytes(YOUNG_START - MAX, MAX);
    assert_eq!(resident() + resident_bytes(YOUNG_START, HEAP_END - YOUNG_START), 0);
    fill(&mut vm, &[100_000, 100_000, 300_000]);
    assert!(resident() > MAX / 4);
    vm.set_root(0, Ref::NULL);
    vm.collect(FULL);
    assert_eq!(resident(), 0);
}

#[test]
fn tidying_gives_back_the_nursery_too() {
    let mut vm = Vm::new(64 * MB, false);
    fill(&mut vm, &[100]);
    vm.set_root(0, Ref::NULL);
    vm.collect(Request { is_tidying: true, ..MINOR });
    assert_eq!(resident_bytes(HEAP_START, 64 * MB) + resident_bytes(YOUNG_START, HEAP_END - YOUNG_START), 0);
}

#[test]
fn a_heap_with_few_addresses_fills_up_all_the_same() {
    const MAX: usize = 24 * MB;
    let mut vm = Vm::with(Config { saves_addresses: true, ..Config::new(MAX) });
    for length in [40, 400_000] {
        assert!(fill(&mut vm, &[length]) > MAX / 100 * 97);
        vm.set_root(0, Ref::NULL);
    }
}
