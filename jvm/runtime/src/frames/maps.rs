//! Which slots of a frame hold references. One map serves interpreted and stitched frames.

use std::sync::{LazyLock, Mutex};

use jvm_classfile::{Kind, SlotKinds};
use rustc_hash::FxHashMap;

use crate::meta::{Class, Method};

struct ReferenceMap {
    locals: Box<[u16]>,
    operands: Box<[Kind]>,
}

type Maps = FxHashMap<(&'static Method, usize), ReferenceMap>;

/// Filled when a collection first finds a frame at a place.
static MAPS: LazyLock<Mutex<Maps>> = LazyLock::new(Mutex::default);

pub(crate) fn forget_reference_maps(is_dead: &dyn Fn(&Class) -> bool) {
    MAPS.lock().unwrap().retain(|(method, _), _| !is_dead(method.class()));
}

impl Method {
    /// The kinds of its locals and operands, worked out anew.
    pub fn slot_kinds(&self) -> SlotKinds<'static> {
        SlotKinds::analyze(self.pool(), self.code(), self.descriptor(), self.is_static())
    }

    /// Gives `visit` the locals that hold references before the instruction at `bci`, and the kinds of the
    /// operands there, the deepest first. A frame that calls out holds the first of those operands, or all.
    pub fn with_reference_map(&'static self, bci: usize, visit: impl FnOnce(&[u16], &[Kind])) {
        let mut maps = MAPS.lock().unwrap();
        let map = maps.entry((self, bci)).or_insert_with(|| {
            let kinds = self.slot_kinds().at(bci).unwrap_or_else(|| panic!("{self} cannot reach {bci}"));
            let locals = (0..).zip(kinds.locals).filter(|&(_, kind)| kind == Some(Kind::Ref)).map(|(slot, _)| slot);
            ReferenceMap { locals: locals.collect(), operands: kinds.stack.into() }
        });
        visit(&map.locals, &map.operands);
    }
}
