//! What is known of the objects that have not been allocated yet.

use jvm_runtime::Class;

use crate::ir::{Access, Block, BoxCache, Value};

/// What stands for an old value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Item {
    Value(Value),
    /// A position in `Rebuilder::tracked`.
    Object(usize),
}

/// What two objects must share for one phi to stand for both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Form {
    pub class: &'static Class,
    pub length: usize,
    /// For a box, how `valueOf` makes it, and the array of cached boxes.
    pub cache: Option<(BoxCache, Value)>,
}

impl Form {
    pub fn contents(self) -> impl Iterator<Item = Access> {
        Access::contents(self.class, self.length)
    }
}

/// An object that has been virtual.
pub struct Tracked {
    pub form: Form,
    /// The old allocation or phi.
    pub origin: Value,
    /// The positions of the blocks that use it.
    pub uses: Vec<usize>,
    /// Whether running out of memory for it must reach a handler or release a lock.
    pub is_protected: bool,
    /// The block where it began, and its value on all paths if it became real there.
    pub home: Block,
    pub settled: Option<Value>,
}

/// What an object is on one path.
#[derive(Clone)]
pub enum Status {
    Virtual { fields: Vec<Item>, locks: u16 },
    Real(Value),
}

/// The tracked objects of one path.
#[derive(Clone, Default)]
pub struct Heap(pub Vec<(usize, Status)>);

impl Heap {
    pub fn status(&self, id: usize) -> Option<&Status> {
        self.0.iter().find(|(own, _)| *own == id).map(|(_, status)| status)
    }

    pub fn status_mut(&mut self, id: usize) -> &mut Status {
        &mut self.0.iter_mut().find(|(own, _)| *own == id).expect("an object in use is on the path").1
    }

    /// The fields and the lock count of an object that is virtual.
    pub fn parts(&self, id: usize) -> Option<(&[Item], u16)> {
        if let Status::Virtual { fields, locks } = self.status(id)? { Some((fields, *locks)) } else { None }
    }
}
