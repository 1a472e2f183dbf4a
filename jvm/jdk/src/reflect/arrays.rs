//! `java.lang.reflect.Array`.

use jvm_classfile::BasicType;
use jvm_runtime::exceptions::{ARRAY_INDEX, ILLEGAL_ARGUMENT, NEGATIVE_ARRAY_SIZE};
use jvm_runtime::{Class, Local, Primitive, Result, Thread, Value};

use super::boxing::{box_value, unbox, widen};

fn component_of(thread: &mut Thread, array: Local) -> Result<&'static Class> {
    array.obj(thread).class().component().ok_or_else(|| thread.throw(&ILLEGAL_ARGUMENT, "Argument is not an array"))
}

fn primitive_of(thread: &mut Thread, array: Local) -> Result<BasicType> {
    match component_of(thread, array)?.basic_type() {
        BasicType::Object => Err(thread.throw(&ILLEGAL_ARGUMENT, "Argument is not an array of primitive type")),
        primitive => Ok(primitive),
    }
}

/// Unlike the bytecodes, reflection gives no message, and checks the index before the value.
fn check_index(thread: &mut Thread, array: Local, index: i32) -> Result<()> {
    let length = thread.array_length(array)?;
    if usize::try_from(index).is_ok_and(|index| index < length) { Ok(()) } else { Err(thread.throw_bare(&ARRAY_INDEX)) }
}

pub fn length(thread: &mut Thread, array: Local) -> Result<i32> {
    component_of(thread, array)?;
    thread.array_length(array).map(|length| length as i32)
}

pub fn get(thread: &mut Thread, array: Local, index: i32) -> Result<Option<Local>> {
    let component = component_of(thread, array)?;
    check_index(thread, array, index)?;
    let value = thread.get_element(array, index)?;
    box_value(thread, component.basic_type(), value)
}

pub fn get_primitive<T: Primitive>(thread: &mut Thread, array: Local, index: i32) -> Result<Value> {
    let element = primitive_of(thread, array)?;
    check_index(thread, array, index)?;
    let value = thread.get_element(array, index)?;
    widen(thread, value, element, T::TYPE)
}

pub fn set(thread: &mut Thread, array: Local, index: i32, object: Option<Local>) -> Result<()> {
    let component = component_of(thread, array)?;
    if object.is_some() || !component.is_primitive() {
        check_index(thread, array, index)?;
    }
    let value = if component.is_primitive() {
        unbox(thread, object, component.basic_type())?
    } else if object.is_none_or(|object| object.obj(thread).is_instance_of(component)) {
        object.into()
    } else {
        return Err(thread.throw(&ILLEGAL_ARGUMENT, "array element type mismatch"));
    };
    thread.put_element(array, index, value)
}

pub fn set_primitive<T: Primitive>(thread: &mut Thread, array: Local, index: i32, value: T) -> Result<()> {
    let element = primitive_of(thread, array)?;
    check_index(thread, array, index)?;
    let value = widen(thread, Value::primitive(T::TYPE, value.to_slot()), T::TYPE, element)?;
    thread.put_element(array, index, value)
}

pub fn new_array(thread: &mut Thread, component: &'static Class, length: i32) -> Result<Local> {
    if length < 0 {
        return Err(thread.throw(&NEGATIVE_ARRAY_SIZE, length));
    }
    let class = thread.array_class(component)?;
    thread.new_array(class, length)
}

pub fn new_multi_array(thread: &mut Thread, element: &'static Class, dimensions: Local) -> Result<Local> {
    let count = thread.array_length(dimensions)? as i32;
    if !(1..=u8::MAX.into()).contains(&count) {
        return Err(thread.throw_bare(&ILLEGAL_ARGUMENT));
    }
    let lengths: Vec<i32> =
        (0..count).map(|index| thread.get_element(dimensions, index).map(Value::int)).collect::<Result<_>>()?;
    if let Some(negative) = lengths.iter().find(|&&length| length < 0) {
        return Err(thread.throw(&NEGATIVE_ARRAY_SIZE, negative));
    }
    let class = lengths.iter().try_fold(element, |component, _| thread.array_class(component))?;
    thread.new_multi_array(class, &lengths)
}
