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

/// The class that boxes a primitive type.
pub fn wrapper_of(primitive: BasicType) -> &'static KnownClass {
    WRAPPERS.iter().find(|wrapper| wrapper.primitive == primitive).expect("the type is primitive").class
}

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

/// Whether `to` is the primitive type `from`, or wider.
pub fn widens(from: BasicType, to: BasicType) -> bool {
    from == to
        || matches!(
            (from, to),
            (Byte, Short)
                | (Byte | Short | Char, Int)
                | (Byte | Short | Char | Int, Long)
                | (Byte | Short | Char | Int | Long, Float)
                | (Byte | Short | Char | Int | Long | Float, Double)
        )
}

/// Converts a primitive of type `from`. Throws `IllegalArgumentException` unless `to` is the same or wider.
pub fn widen(thread: &mut Thread, value: Value, from: BasicType, to: BasicType) -> Result<Value> {
    Ok(match (value, to) {
        _ if !widens(from, to) => return Err(throw_mismatch(thread)),
        (Value::Int(int), Long) => Value::Long(int.into()),
        (Value::Int(int), Float) => Value::Float(int as f32),
        (Value::Int(int), Double) => Value::Double(int.into()),
        (Value::Long(long), Float) => Value::Float(long as f32),
        (Value::Long(long), Double) => Value::Double(long as f64),
        (Value::Float(float), Double) => Value::Double(float.into()),
        _ => value,
    })
}

/// Throws for a value that does not suit its place.
pub fn throw_mismatch(thread: &mut Thread) -> Thrown {
    thread.throw(&ILLEGAL_ARGUMENT, "argument type mismatch")
}
