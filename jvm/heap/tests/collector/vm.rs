//! A mock virtual machine: shapes, roots, and the little that generated code does.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

use jvm_heap::layout::{LENGTH_OFFSET, MARK_OFFSET};
use jvm_heap::{Config, Heap, Outcome, OwnerId, Ref, ReferenceFields, Request, Roots, Shape, ShapeKind, Slot, Tlab};

pub const KB: usize = 1 << 10;
pub const MB: usize = 1 << 20;

/// Every instance has a number here, by which tests know it.
pub const ID: u32 = 8;
/// The reference fields of a node.
pub const LEFT: u32 = 12;
pub const RIGHT: u32 = 16;
/// The fields of a `Reference`.
pub const NEXT: u32 = 12;
pub const DISCOVERED: u32 = 16;
pub const REFERENT: u32 = 20;
pub const TIMESTAMP: u32 = 24;
/// The field of an owner holder.
pub const HELD_OWNER: u32 = 20;

pub const MINOR: Request =
    Request { full: false, clear_soft: false, is_tidying: false, needed_bytes: 0, woken_stacks: 0 };
pub const FULL: Request = Request { full: true, ..MINOR };
pub const CLEAR_SOFT: Request = Request { clear_soft: true, ..FULL };

const ROOT_COUNT: usize = 100;
const SHAPE_COUNT: usize = 1024;

/// A process has room for one heap.
static TURN: Mutex<()> = Mutex::new(());

#[derive(Default)]
pub struct MockRoots {
    pub strong: Vec<Slot>,
    pub weak: Vec<Slot>,
    pub owners: BTreeMap<OwnerId, Slot>,
    pub active_owners: Vec<OwnerId>,
    pub pending: Slot,
}

impl Roots for MockRoots {
    fn strong(&mut self, visit: &mut dyn FnMut(&[Slot])) {
        visit(&self.strong);
    }

    fn active_owners(&mut self, visit: &mut dyn FnMut(OwnerId)) {
        self.active_owners.iter().copied().for_each(visit);
    }

    fn all_owners(&mut self, visit: &mut dyn FnMut(&[Slot])) {
        self.owners.values().map(std::slice::from_ref).for_each(visit);
    }

    fn owner(&mut self, owner: OwnerId, visit: &mut dyn FnMut(&[Slot])) {
        visit(std::slice::from_ref(&self.owners[&owner]));
    }

    fn unload(&mut self, is_live: &dyn Fn(OwnerId) -> bool) {
        self.owners.retain(|&owner, _| is_live(owner));
    }

    fn weak(&mut self, visit: &mut dyn FnMut(&[Slot])) {
        visit(&self.weak);
    }

    fn pending_references(&self) -> &Slot {
        &self.pending
    }
}

pub struct Vm {
    pub heap: Heap,
    pub roots: MockRoots,
    pub node: &'static Shape,
    pub bytes: &'static Shape,
    pub references: &'static Shape,
    pub tlab: Tlab,
    shapes: ShapeArena,
    _turn: MutexGuard<'static, ()>,
}

impl Vm {
    pub fn new(max_bytes: usize, verify: bool) -> Self {
        Self::with(Config { verify, ..Config::new(max_bytes) })
    }

    pub fn with(config: Config) -> Self {
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let heap = Heap::new(config).unwrap();
        heap.set_reference_fields(ReferenceFields { next: NEXT, discovered: DISCOVERED, timestamp: TIMESTAMP });
        let shapes = ShapeArena::new();
        Self {
            heap,
            roots: MockRoots { strong: null_slots(ROOT_COUNT), ..MockRoots::default() },
            node: shapes.define(node_shape(0)),
            bytes: shapes.define(Shape::array(1, false, 0)),
            references: shapes.define(Shape::array(4, true, 0)),
            tlab: Tlab::default(),
            shapes,
            _turn: turn,
        }
    }

    pub fn define(&self, shape: Shape) -> &'static Shape {
        self.shapes.define(shape)
    }

    pub fn define_reference(&self, kind: ShapeKind) -> &'static Shape {
        self.define(Shape::instance(32, &[NEXT, DISCOVERED], kind, REFERENT, 0))
    }

    pub fn collect(&mut self, request: Request) -> Outcome {
        self.tlab.reset();
        // SAFETY: this is the only thread, and it stores references only through `write`.
        unsafe { self.heap.collect(request, &mut self.roots) }
    }

    /// Makes an instance with `id_or_length` as its id, or an array with that length. `None` if memory has run out.
    #[inline]
    pub fn try_make(&mut self, shape: &'static Shape, id_or_length: usize) -> Option<Ref> {
        let bytes = if shape.kind.is_array() { shape.array_bytes(id_or_length) } else { shape.size as usize };
        let address = self.heap.allocate(&self.tlab, bytes).or_else(|| self.collect_and_allocate(bytes))?;
        Some(initialise(address, shape, id_or_length))
    }

    #[cold]
    fn collect_and_allocate(&mut self, needed_bytes: usize) -> Option<usize> {
        [MINOR, FULL, CLEAR_SOFT].into_iter().find_map(|request| {
            self.collect(Request { needed_bytes, ..request });
            self.heap.allocate(&self.tlab, needed_bytes)
        })
    }

    #[inline]
    pub fn make(&mut self, shape: &'static Shape, id_or_length: usize) -> Ref {
        self.try_make(shape, id_or_length).expect("out of memory")
    }

    /// Makes an object and keeps it in a root.
    pub fn make_in(&mut self, root: usize, shape: &'static Shape, id_or_length: usize) -> Ref {
        let object = self.make(shape, id_or_length);
        self.set_root(root, object);
        object
    }

    #[inline]
    pub fn root(&self, index: usize) -> Ref {
        load(&self.roots.strong[index])
    }

    #[inline]
    pub fn set_root(&self, index: usize, value: Ref) {
        self.roots.strong[index].store(value.0, Relaxed);
    }

    /// Empties the pending list as the reference handler does, and returns what was on it.
    pub fn take_pending(&self) -> Vec<Ref> {
        let non_null = |reference: Ref| Some(reference).filter(|reference| !reference.is_null());
        let head = non_null(Ref(self.roots.pending.swap(0, Relaxed)));
        let pending: Vec<_> = std::iter::successors(head, |&last| non_null(read(last, DISCOVERED))).collect();
        pending.iter().for_each(|&reference| write(reference, DISCOVERED, Ref::NULL));
        pending
    }
}

/// Memory below 2 GB for shapes. It is never given back, so they live for ever.
struct ShapeArena {
    start: *mut Shape,
    count: Cell<usize>,
}

impl ShapeArena {
    fn new() -> Self {
        const LOWEST: usize = 256 * MB;
        const BYTES: usize = SHAPE_COUNT * size_of::<Shape>();
        static NEXT_START: Mutex<usize> = Mutex::new(LOWEST);
        let mut start = NEXT_START.lock().unwrap();
        *start += BYTES;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED_NOREPLACE;
        // SAFETY: the mapping replaces nothing.
        let mapped = unsafe { libc::mmap(*start as _, BYTES, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        assert_eq!(mapped as usize, *start);
        Self { start: mapped.cast(), count: Cell::new(0) }
    }

    fn define(&self, shape: Shape) -> &'static Shape {
        let index = self.count.replace(self.count.get() + 1);
        assert!(index < SHAPE_COUNT);
        // SAFETY: the place is mapped for ever, and unused.
        unsafe {
            self.start.add(index).write(shape);
            &*self.start.add(index)
        }
    }
}

pub fn node_shape(owner: OwnerId) -> Shape {
    Shape::instance(24, &[LEFT, RIGHT], ShapeKind::Instance, 0, owner)
}

pub fn null_slots(count: usize) -> Vec<Slot> {
    (0..count).map(|_| Slot::new(0)).collect()
}

/// Writes the header of new memory, and an id or length where there is room for one.
#[inline]
pub fn initialise(address: usize, shape: &'static Shape, id_or_length: usize) -> Ref {
    let object = Ref::from_address(address);
    word(object, 0).store(std::ptr::from_ref(shape) as u32, Relaxed);
    if shape.size > ID {
        word(object, ID).store(id_or_length as u32, Relaxed);
    }
    object
}

#[inline]
pub fn word(object: Ref, offset: u32) -> &'static Slot {
    // SAFETY: tests pass live objects and offsets within them.
    unsafe { &*((object.address() + offset as usize) as *const Slot) }
}

pub fn mark_word(object: Ref) -> &'static Slot {
    word(object, MARK_OFFSET as u32)
}

pub fn id(object: Ref) -> u32 {
    word(object, ID).load(Relaxed)
}

pub fn length(array: Ref) -> u32 {
    word(array, LENGTH_OFFSET as u32).load(Relaxed)
}

/// The offset of an element of a reference array.
pub fn element(index: usize) -> u32 {
    (jvm_heap::ARRAY_BASE + 4 * index) as u32
}

#[inline]
pub fn load(slot: &Slot) -> Ref {
    Ref(slot.load(Relaxed))
}

#[inline]
pub fn read(object: Ref, offset: u32) -> Ref {
    load(word(object, offset))
}

#[inline]
pub fn write(object: Ref, offset: u32, value: Ref) {
    word(object, offset).store(value.0, Relaxed);
    jvm_heap::mark_card(object.address() + offset as usize);
}
