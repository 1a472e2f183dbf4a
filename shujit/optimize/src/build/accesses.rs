//! Loads and stores.

use jvm_classfile::{BasicType, BinaryOp, Kind};

use super::builder::Builder;
use super::memory::Location;
use super::objects::Found;
use crate::ir::{Access, Op, Place, Type, Value};

/// A constant index becomes part of the offset if that stays small enough to trap on null.
const LARGEST_FOLDED_INDEX: i64 = 1 << 14;

impl Builder<'_, '_> {
    /// The access and the index, with a constant in the index as part of the offset.
    pub fn fold_index(&self, access: Access, index: Value) -> (Access, Value) {
        let is_natural = |rest: Value| self.kind(rest) == Kind::Int && self.type_of(rest).min >= 0;
        let whole = self.graph.integer(index).filter(|&number| number >= 0).map(|number| (Value::NONE, number));
        match whole.or_else(|| self.graph.with_constant(index, BinaryOp::Add).filter(|&(rest, _)| is_natural(rest))) {
            Some((rest, number)) if number.abs() <= LARGEST_FOLDED_INDEX => {
                (Access { offset: access.offset + ((number as i32) << access.shift), ..access }, rest)
            }
            _ => (access, index),
        }
    }

    /// Reads a location.
    pub fn load(&mut self, access: Access, base: Value, index: Value) -> Value {
        let (access, index) = self.fold_index(access, index);
        let (location, kind) = (Location { access, base, index }, access.stored.kind().expect("it is not void"));
        let is_plain = !access.is_ordered && access.place != Place::ANY;
        let known = self.path.as_ref().filter(|_| is_plain).and_then(|path| path.memory.find(location));
        if let Some(value) = known.or_else(|| self.fold_load(location, kind)) {
            return value;
        }
        let value = self.append(Op::Load(access), kind, &[base, index], Value::NONE);
        self.graph.declare(value, Type::stored(access.stored));
        if access.place == Place::elements(BasicType::Object)
            && let Some(component) = self.type_of(base).class.and_then(|class| class.component())
        {
            self.graph.declare(value, Type::verified(component));
        }
        if let Some(path) = self.path.as_mut().filter(|_| is_plain) {
            path.memory.remember(location, value);
        }
        value
    }

    fn fold_load(&mut self, Location { access, base, index }: Location, kind: Kind) -> Option<Value> {
        match self.graph[base].op {
            Op::Box(cache) if access.place == Place::field(cache.field.get()) => Some(self.graph.inputs(base)[0]),
            Op::Object(root) if !index.exists() => {
                let found = self.objects.read(root, access)?;
                Some(self.found(kind, found))
            }
            _ => None,
        }
    }

    /// Records that what was just read or returned has this type. If it is an older value, that holds only here.
    pub fn declare_result(&mut self, value: Value, known: Type) {
        if value.index() + 1 == self.graph.node_count()
            && !self.graph[value].op.is_pure()
            && !self.graph[value].op.floats()
        {
            self.graph.declare(value, known);
        } else if self.kind(value) == Kind::Ref && self.type_of(value).class.is_none() {
            self.refine(value, known);
        }
    }

    /// What was found in a location that never changes again.
    pub fn found(&mut self, kind: Kind, found: Found) -> Value {
        match found {
            Found::Bits(bits) => self.constant(kind, bits),
            Found::Object(root) => self.object(root),
        }
    }

    /// Writes a location.
    pub fn store(&mut self, access: Access, base: Value, index: Value, value: Value) {
        let (access, index) = self.fold_index(access, index);
        self.append(Op::Store(access), Kind::Int, &[base, index, value], Value::NONE);
        let Some(mut memory) = self.path.as_mut().map(|path| std::mem::take(&mut path.memory)) else { return };
        if access.place == Place::ANY {
            memory.forget(Place::ANY);
        } else {
            let is_apart = |known: &Location| {
                known.access.place != access.place
                    || (known.index == index
                        && known.access != access
                        && known.access == Access { offset: known.access.offset, ..access }
                        && known.access.offset.abs_diff(access.offset) as usize >= access.stored.size())
                    || (base.exists() && self.are_distinct(known.base, base))
            };
            memory.keep(is_apart);
            if !access.is_ordered && self.type_of(value).fits(Type::stored(access.stored)) {
                memory.remember(Location { access, base, index }, value);
            }
        }
        self.path.as_mut().expect("the path goes on").memory = memory;
    }
}
