//! The conversions between a lambda's types and those of its implementation; see `LambdaMetafactory`.

use jvm_classfile::{BasicType, Kind, opcode};
use jvm_runtime::{Class, Result, Thread};

use super::emit::Emitter;
use crate::reflect::boxing::{widens, wrapper_of};

/// The name of the class that boxes a primitive type.
pub fn wrapper_name(primitive: BasicType) -> &'static [u8] {
    wrapper_of(primitive).name().as_bytes()
}

/// The type that `class` boxes.
fn boxed_type(class: &Class) -> Option<BasicType> {
    BasicType::PRIMITIVES.into_iter().find(|&primitive| wrapper_name(primitive) == class.name)
}

fn is_number(primitive: BasicType) -> bool {
    !matches!(primitive, BasicType::Boolean | BasicType::Char)
}

/// Whether `class` is `other` or, for references, a subtype of it.
pub fn is_assignable(class: &Class, other: &Class) -> bool {
    class == other || (!class.is_primitive() && !other.is_primitive() && class.is_subtype_of(other))
}

/// Whether a `from` can be converted to a `to`; by a cast that may fail only if `may_cast`.
pub fn is_adaptable(thread: &mut Thread, from: &Class, to: &Class, may_cast: bool) -> Result<bool> {
    Ok(match (from.basic_type(), to.basic_type()) {
        (BasicType::Void, _) | (_, BasicType::Void) => from == to,
        (BasicType::Object, BasicType::Object) => may_cast || from.is_subtype_of(to),
        (BasicType::Object, to) => boxed_type(from).map_or(may_cast, |from| widens(from, to)),
        (from, BasicType::Object) => wrapper_of(from).get(thread)?.is_subtype_of(to),
        (from, to) => widens(from, to),
    })
}

impl Emitter<'_> {
    /// Converts the top of the stack, between types that are adaptable.
    pub fn convert(&mut self, from: &Class, to: &Class) {
        match (from.basic_type(), to.basic_type()) {
            (BasicType::Void, _) => {}
            (from, BasicType::Void) => _ = self.op(if from.is_wide() { opcode::POP2 } else { opcode::POP }),
            (BasicType::Object, BasicType::Object) if from.is_subtype_of(to) => {}
            (BasicType::Object, BasicType::Object) => _ = self.class_op(opcode::CHECKCAST, to.name),
            (BasicType::Object, to) => self.unbox(from, to),
            (from, BasicType::Object) => {
                let boxed = boxed_type(to).unwrap_or(from);
                self.widen(from, boxed);
                self.box_value(boxed);
            }
            (from, to) => self.widen(from, to),
        }
    }

    /// Boxes the top of the stack, unless it is a reference.
    pub fn box_value(&mut self, basic_type: BasicType) {
        if basic_type != BasicType::Object {
            let wrapper = wrapper_name(basic_type);
            let signature = [&[b'(', basic_type.letter(), b')', b'L'], wrapper, b";"].concat();
            self.call(opcode::INVOKESTATIC, wrapper, b"valueOf", &signature);
        }
    }

    fn unbox(&mut self, from: &Class, to: BasicType) {
        let (holder, unboxed) = match boxed_type(from) {
            Some(boxed) => (from.name, if is_number(boxed) { to } else { boxed }),
            None if is_number(to) => (&b"java/lang/Number"[..], to),
            None => (wrapper_name(to), to),
        };
        if holder != from.name {
            self.class_op(opcode::CHECKCAST, holder);
        }
        let getter = [unboxed.name().as_bytes(), b"Value"].concat();
        self.call(opcode::INVOKEVIRTUAL, holder, &getter, &[b'(', b')', unboxed.letter()]);
        self.widen(unboxed, to);
    }

    fn widen(&mut self, from: BasicType, to: BasicType) {
        self.op(match from.kind().zip(to.kind()) {
            Some((Kind::Int, Kind::Long)) => opcode::I2L,
            Some((Kind::Int, Kind::Float)) => opcode::I2F,
            Some((Kind::Int, Kind::Double)) => opcode::I2D,
            Some((Kind::Long, Kind::Float)) => opcode::L2F,
            Some((Kind::Long, Kind::Double)) => opcode::L2D,
            Some((Kind::Float, Kind::Double)) => opcode::F2D,
            _ => return,
        });
    }
}
