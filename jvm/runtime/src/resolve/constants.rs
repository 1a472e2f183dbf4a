//! What `ldc` pushes.

use std::sync::atomic::Ordering::Relaxed;

use jvm_classfile::{BasicType, Constant};
use jvm_heap::{Ref, Slot};

use super::entries::Tag;
use crate::meta::Class;
use crate::object::{Local, Primitive, Result};
use crate::threads::Thread;
use crate::vm::vm;

/// A loadable constant's value.
#[derive(Clone, Copy)]
pub enum Loadable {
    /// A primitive's bits.
    Bits(u64),
    /// The root that holds a reference, which may be null. It lasts as long as the class whose constant it is.
    Root(&'static Slot),
}

impl Loadable {
    /// The bits to push. A reference's are good until the next collection.
    #[inline]
    pub fn bits(self) -> u64 {
        match self {
            Loadable::Bits(bits) => bits,
            Loadable::Root(root) => root.load(Relaxed).into(),
        }
    }
}

impl Class {
    /// The type of the loadable constant `index`.
    #[inline]
    pub fn constant_type(&self, index: u16) -> BasicType {
        match self.pool().get(index) {
            Some(Constant::Integer(_)) => BasicType::Int,
            Some(Constant::Long(_)) => BasicType::Long,
            Some(Constant::Float(_)) => BasicType::Float,
            Some(Constant::Double(_)) => BasicType::Double,
            Some(Constant::Dynamic(constant)) => BasicType::of(constant.descriptor),
            _ => BasicType::Object,
        }
    }

    /// The value of the loadable constant `index`, if it needs no resolving or has had it.
    #[inline]
    pub fn resolved_constant(&self, index: u16) -> Option<Loadable> {
        match self.pool().get(index)? {
            Constant::Integer(value) => Some(Loadable::Bits(value.to_slot())),
            Constant::Long(value) => Some(Loadable::Bits(value.to_slot())),
            Constant::Float(value) => Some(Loadable::Bits(value.to_slot())),
            Constant::Double(value) => Some(Loadable::Bits(value.to_slot())),
            Constant::Class(_) => self.resolved_class(index).map(|class| Loadable::Root(class.mirror_slot())),
            Constant::Dynamic(constant) if BasicType::of(constant.descriptor) != BasicType::Object => {
                // SAFETY: `resolve_constant` keeps the bits of a primitive.
                unsafe { self.entry(index, Tag::Plain) }.copied().map(Loadable::Bits)
            }
            Constant::String(_) | Constant::MethodType(_) | Constant::MethodHandle { .. } | Constant::Dynamic(_) => {
                // SAFETY: `resolve_constant` keeps a root for an object.
                unsafe { self.entry(index, Tag::Plain) }.map(Loadable::Root)
            }
            _ => None,
        }
    }
}

impl Thread {
    /// Resolves the loadable constant `index` of `user`.
    #[inline(never)]
    pub fn resolve_constant(&mut self, user: &'static Class, index: u16) -> Result<Loadable> {
        if let Some(value) = user.resolved_constant(index) {
            return Ok(value);
        }
        let constant = user.pool().get(index);
        if let Some(Constant::Class(_)) = constant {
            return self.resolve_class(user, index).map(|class| Loadable::Root(class.mirror_slot()));
        }
        let resolve = |thread: &mut Thread| {
            thread.check_stack()?;
            let object = match constant {
                Some(Constant::String(text)) => Some(thread.intern_mutf8(text)?),
                _ => vm().library.make_constant(thread, user, index)?,
            };
            thread.publish_constant(user, index, object)
        };
        self.resolve_once(user, index, || user.resolved_constant(index), resolve)
    }

    fn publish_constant(&mut self, user: &'static Class, index: u16, object: Option<Local>) -> Result<()> {
        if user.constant_type(index) == BasicType::Object {
            let root = user.owner.new_root(object.map_or(Ref::NULL, |object| object.obj(self).raw()));
            user.publish(index, Tag::Plain, root);
        } else {
            let boxed = self.non_null(object)?;
            let value = boxed.obj(self).class().field_named(b"value").expect("the library boxes a primitive constant");
            user.publish(index, Tag::Plain, user.owner.keep(self.get_field(boxed, value)?.bits(self)));
        }
        Ok(())
    }
}
