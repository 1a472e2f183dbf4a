//! Boxing, unboxing and widening primitive values (JLS 5.1.2, 5.1.7, 5.1.8).

use jvm_classfile::BasicType::{self, Boolean, Byte, Char, Double, Float, Int, Long, Short};
use jvm_runtime::exceptions::ILLEGAL_ARGUMENT;
use jvm_runtime::{KnownClass, KnownField, Local, Result, Thread, Thrown, Value};

/// The class that boxes a primitive type.
struct Wrapper {
    primitive: BasicType,
    class: &'static KnownClass,
    value: KnownField,
}

macro_rules! wrappers {
    ($($primitive:ident $name:literal),*) => {[$({
        static CLASS: KnownClass = KnownClass::new(concat!("java/lang/", $name));
        Wrapper { primitive: $primitive, class: &CLASS, value: KnownField::new(&CLASS, "value") }
    }),*]};
}

static WRAPPERS: [Wrapper; 8] = wrappers!(
    Int "Integer", Long "Long", Boolean "Boolean", Double "Double", Char "Character", Float "Float", Byte "Byte",
    Short "Short"
);

/// A new box for a primitive of this type; a reference as it is; null for `void`.
pub fn box_value(thread: &mut Thread, basic_type: BasicType, value: Value) -> Result<Option<Local>> {
    let Some(wrapper) = WRAPPERS.iter().find(|wrapper| wrapper.primitive == basic_type) else {
        return Ok(if basic_type == BasicType::Void { None } else { value.reference() });
    };
    let class = wrapper.class.initialized(thread)?;
    let boxed = thread.new_instance(class)?;
    thread.put_field(boxed, wrapper.value.field(), value).map(|()| Some(boxed))
}

/// The value in a box, widened to the primitive type `wanted`. Throws `IllegalArgumentException` if there is none.
pub fn unbox(thread: &mut Thread, boxed: Option<Local>, wanted: BasicType) -> Result<Value> {
    let Some(boxed) = boxed else { return Err(thread.throw_bare(&ILLEGAL_ARGUMENT)) };
    let wrapper = WRAPPERS.iter().find(|wrapper| wrapper.class.has_instance(boxed.obj(thread)));
    let wrapper = wrapper.ok_or_else(|| throw_mismatch(thread))?;
    let value = thread.get_field(boxed, wrapper.value.field())?;
    widen(thread, value, wrapper.primitive, wanted)
}

/// Converts a primitive of type `from`. Throws `IllegalArgumentException` unless `to` is the same or wider.
pub fn widen(thread: &mut Thread, value: Value, from: BasicType, to: BasicType) -> Result<Value> {
    Ok(match (from, to) {
        _ if from == to => value,
        (Byte, Short) | (Byte | Short | Char, Int) => value,
        (Byte | Short | Char | Int, Long) => Value::Long(value.int().into()),
        (Byte | Short | Char | Int, Float) => Value::Float(value.int() as f32),
        (Byte | Short | Char | Int, Double) => Value::Double(value.int().into()),
        (Long, Float) => Value::Float(value.long() as f32),
        (Long, Double) => Value::Double(value.long() as f64),
        _ => match value {
            Value::Float(float) if to == Double => Value::Double(float.into()),
            _ => return Err(throw_mismatch(thread)),
        },
    })
}

/// Throws for a value that does not suit its place.
pub fn throw_mismatch(thread: &mut Thread) -> Thrown {
    thread.throw(&ILLEGAL_ARGUMENT, "argument type mismatch")
}
