//! Seeded random mutation, checked against a shadow of the object graph.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::atomic::Ordering::Relaxed;

use jvm_heap::layout::{AGE_MASK, HASH_SHIFT, LARGE_OBJECT_BYTES, LOCK_MASK};
use jvm_heap::{Config, Ref, Request, Shape, ShapeKind};

use crate::vm::*;

const WEAK_ROOTS: usize = 40;

/// What an object should hold. Its index among the shadows is its identity hash.
struct Shadow {
    shape: &'static Shape,
    length: usize,
    /// From offset to the index of the target; a slot that is missing is null.
    targets: BTreeMap<u32, usize>,
    fixed_at: Option<Ref>,
}

impl Shadow {
    fn slots(&self) -> Vec<u32> {
        match self.shape.kind {
            ShapeKind::ReferenceArray => (0..self.length).map(element).collect(),
            ShapeKind::Weak => vec![NEXT, REFERENT],
            _ => self.shape.references.to_vec(),
        }
    }

    fn is_weak(&self, offset: u32) -> bool {
        self.shape.kind == ShapeKind::Weak && offset == REFERENT
    }

    /// The offsets of a primitive array's words.
    fn payload(&self) -> impl Iterator<Item = u32> + use<> {
        let bytes =
            if self.shape.kind == ShapeKind::PrimitiveArray { self.length << self.shape.element_shift } else { 0 };
        (self.shape.size..self.shape.size + bytes as u32).step_by(4)
    }
}

struct Mutator {
    vm: Vm,
    shapes: Vec<&'static Shape>,
    shadows: Vec<Shadow>,
    strong: Vec<Option<usize>>,
    weak: Vec<Option<usize>>,
    seed: u64,
}

fn index_of(object: Ref) -> Option<usize> {
    (!object.is_null()).then(|| (mark_word(object).load(Relaxed) >> HASH_SHIFT) as usize)
}

fn mark_for(index: usize) -> u32 {
    (index as u32) << HASH_SHIFT | index as u32 & LOCK_MASK
}

impl Mutator {
    fn new(seed: u64, config: Config) -> Self {
        let mut vm = Vm::with(config);
        vm.roots.weak = null_slots(WEAK_ROOTS);
        let instance = |size, references| vm.define(Shape::instance(size, references, ShapeKind::Instance, 0, 0));
        let shapes = vec![
            vm.node,
            vm.node,
            vm.references,
            vm.references,
            vm.bytes,
            vm.define(Shape::array(8, false, 0)),
            vm.define_reference(ShapeKind::Weak),
            instance(8, &[]),
            instance(56, &[12, 32, 52]),
            instance(1200, &[12, 508, 512, 1196]),
        ];
        let strong = vec![None; vm.roots.strong.len()];
        Self { vm, shapes, shadows: Vec::new(), strong, weak: vec![None; WEAK_ROOTS], seed }
    }

    /// Xorshift.
    fn below(&mut self, bound: usize) -> usize {
        self.seed ^= self.seed << 13;
        self.seed ^= self.seed >> 7;
        self.seed ^= self.seed << 17;
        (self.seed >> 16) as usize % bound
    }

    fn random_slot(&mut self, object: Ref) -> Option<u32> {
        let Shadow { shape, length, .. } = self.shadows[index_of(object)?];
        // Few distinct elements, the last among them, so that a walk finds what was stored.
        match shape.kind {
            ShapeKind::ReferenceArray if length > 0 => Some(element((length - 1) * self.below(8) / 7)),
            ShapeKind::Weak => Some([NEXT, REFERENT][self.below(2)]),
            _ if shape.references.is_empty() => None,
            _ => Some(shape.references[self.below(shape.references.len())]),
        }
    }

    fn random_object(&mut self) -> Ref {
        let root = self.below(self.strong.len());
        let mut object = self.vm.root(root);
        for _ in 0..self.below(12) {
            let next = self.random_slot(object).map(|offset| read(object, offset));
            object = next.filter(|next| !next.is_null()).unwrap_or(object);
        }
        object
    }

    fn allocate(&mut self) -> Ref {
        let choice = self.below(self.shapes.len());
        let shape = self.shapes[choice];
        let length = match self.below(400) {
            _ if !shape.kind.is_array() => 0,
            0 => (LARGE_OBJECT_BYTES >> shape.element_shift) - 16 + self.below(32),
            1 => (LARGE_OBJECT_BYTES >> shape.element_shift) + self.below(20_000),
            2..20 => self.below(3000),
            _ => self.below(20),
        };
        let object = self.vm.make(shape, length);
        let fixed_at = self.vm.heap.never_moves(object).then_some(object);
        assert_eq!(fixed_at.is_some(), shape.array_bytes(length) >= LARGE_OBJECT_BYTES);
        let (index, shadow) = (self.shadows.len(), Shadow { shape, length, targets: BTreeMap::new(), fixed_at });
        assert_eq!(mark_word(object).swap(mark_for(index), Relaxed), 0);
        assert!(shadow.payload().all(|offset| word(object, offset).swap(index as u32 ^ offset, Relaxed) == 0));
        assert!(shadow.slots().into_iter().all(|offset| read(object, offset).is_null()));
        self.shadows.push(shadow);
        object
    }

    fn link(&mut self, holder: Ref, target: Ref) {
        let Some(offset) = self.random_slot(holder) else { return };
        write(holder, offset, target);
        let targets = &mut self.shadows[index_of(holder).unwrap()].targets;
        match index_of(target) {
            Some(index) => targets.insert(offset, index),
            None => targets.remove(&offset),
        };
    }

    fn step(&mut self) {
        let value = match self.below(10) {
            0 => Ref::NULL,
            1..3 => self.random_object(),
            _ => {
                let counts = self.vm.heap.counts();
                let object = self.allocate();
                if self.vm.heap.counts().minor + self.vm.heap.counts().full != counts.minor + counts.full {
                    self.check();
                }
                let child = self.random_object();
                self.link(object, child);
                object
            }
        };
        match self.below(30) {
            0 => {
                let root = self.below(self.strong.len());
                self.vm.set_root(root, value);
                self.strong[root] = index_of(value);
            }
            1 => {
                let root = self.below(WEAK_ROOTS);
                self.vm.roots.weak[root].store(value.0, Relaxed);
                self.weak[root] = index_of(value);
            }
            _ => {
                let holder = self.random_object();
                self.link(holder, value);
            }
        }
    }

    fn strongly_reachable(&self) -> HashSet<usize> {
        let mut reached = HashSet::new();
        let mut work: Vec<_> = self.strong.iter().flatten().copied().collect();
        while let Some(index) = work.pop() {
            let shadow = &self.shadows[index];
            if reached.insert(index) {
                work.extend(shadow.targets.iter().filter(|&(&offset, _)| !shadow.is_weak(offset)).map(|(_, &to)| to));
            }
        }
        reached
    }

    /// Compares the heap with the shadows, and notes there which weak references have been cleared.
    fn check(&mut self) {
        let live = self.strongly_reachable();
        let may_be_cleared = |actual: Ref, expected: Option<usize>| {
            actual.is_null() && expected.is_some_and(|index| !live.contains(&index))
        };
        let pending: HashSet<_> = self.vm.take_pending().into_iter().collect();
        let mut work: Vec<_> = (self.vm.roots.strong.iter().map(load)).zip(self.strong.iter().copied()).collect();
        for (slot, expected) in self.vm.roots.weak.iter().zip(&mut self.weak) {
            expected.take_if(|&mut index| may_be_cleared(load(slot), Some(index)));
            work.push((load(slot), *expected));
        }
        let mut seen = HashMap::new();
        while let Some((object, expected)) = work.pop() {
            assert_eq!(index_of(object), expected);
            let Some(index) = expected else { continue };
            if let Some(earlier) = seen.insert(index, object) {
                assert_eq!(earlier, object, "two copies of one object");
                continue;
            }
            let shadow = &mut self.shadows[index];
            assert_eq!(word(object, 0).load(Relaxed), std::ptr::from_ref(shadow.shape) as u32);
            assert_eq!(mark_word(object).load(Relaxed) & !AGE_MASK, mark_for(index));
            assert!(shadow.fixed_at.is_none_or(|address| address == object));
            assert!(!shadow.shape.kind.is_array() || length(object) as usize == shadow.length);
            assert!(shadow.payload().all(|offset| word(object, offset).load(Relaxed) == index as u32 ^ offset));
            if shadow.shape.kind == ShapeKind::Weak {
                let was_cleared = may_be_cleared(read(object, REFERENT), shadow.targets.get(&REFERENT).copied());
                assert_eq!(was_cleared, pending.contains(&object));
                shadow.targets.retain(|&offset, _| !(was_cleared && offset == REFERENT));
            }
            let slots = shadow.slots().into_iter().map(|offset| (read(object, offset), offset));
            let set_slots: Vec<_> = slots.filter(|(value, _)| !value.is_null()).collect();
            assert_eq!(set_slots.len(), shadow.targets.len());
            work.extend(set_slots.into_iter().map(|(value, offset)| (value, shadow.targets.get(&offset).copied())));
        }
    }

    fn collect(&mut self, request: Request) {
        let was_full = self.vm.collect(request).was_full;
        if was_full {
            let mut remaining = HashSet::new();
            // SAFETY: nothing has run since the full collection.
            unsafe { self.vm.heap.for_each_object(|object| assert!(remaining.insert(index_of(object).unwrap()))) };
            assert_eq!(remaining, self.strongly_reachable());
        }
        self.check();
    }
}

fn run(seed: u64, config: Config, steps: usize, collection_interval: usize) {
    let mut mutator = Mutator::new(seed.wrapping_mul(0x9E37_79B9_7F4A_7C15), config);
    for _ in 0..steps {
        mutator.step();
        if mutator.below(collection_interval) == 0 {
            let request = if mutator.below(12) == 0 { FULL } else { MINOR };
            mutator.collect(request);
        }
    }
    mutator.collect(FULL);
    assert!(mutator.vm.heap.counts().minor >= 10);
}

fn config(seed: u64, max_bytes: usize) -> Config {
    Config { verify: seed.is_multiple_of(2), saves_addresses: seed.is_multiple_of(3), ..Config::new(max_bytes) }
}

#[test]
fn graph_survives_collections_that_threads_share() {
    let shared = |seed| Config { max_threads: 3, bytes_per_thread: KB, ..config(seed, 64 * MB) };
    (9..=12).for_each(|seed| run(seed, shared(seed), 60_000, 1000));
}

#[test]
fn graph_survives_frequent_collections() {
    (1..=4).for_each(|seed| run(seed, config(seed, 64 * MB), 10_000, 50));
}

#[test]
fn graph_survives_collections_that_allocation_causes() {
    (5..=8).for_each(|seed| run(seed, config(seed, 12 * MB), 200_000, 100_000));
}

#[test]
fn a_chain_of_a_million_needs_no_recursion() {
    const LINKS: usize = 1_000_000;
    let mut vm = Vm::new(64 * MB, false);
    for i in 0..LINKS {
        let link = vm.make(vm.references, 2);
        write(link, element(i % 2), vm.root(0));
        vm.set_root(0, link);
    }
    vm.collect(FULL);
    let end = (0..LINKS).rev().fold(vm.root(0), |link, i| read(link, element(i % 2)));
    assert_eq!(end, Ref::NULL);
    assert_eq!(vm.heap.usage().used, LINKS * 24);
}

#[test]
fn a_large_instance_and_an_array_past_two_gigabytes_are_traced() {
    const LAST_FIELD: u32 = 400_000;
    const LAST_ELEMENT: usize = (1 << 29) + 5;
    let mut vm = Vm::new(3000 * MB, false);
    let wide = vm.define(Shape::instance(LAST_FIELD + 8, &[LAST_FIELD], ShapeKind::Instance, 0, 0));
    let array = vm.make_in(0, vm.references, LAST_ELEMENT + 1);
    let instance = vm.make(wide, 0);
    write(array, element(LAST_ELEMENT), instance);
    for (round, request) in [MINOR, MINOR, MINOR, MINOR, FULL].into_iter().enumerate() {
        write(instance, LAST_FIELD, vm.make(vm.node, round));
        vm.collect(request);
        assert_eq!(id(read(read(vm.root(0), element(LAST_ELEMENT)), LAST_FIELD)), round as u32);
    }
}
