//! `jdk.internal.reflect.ConstantPool`, through which the library parses annotations.
//!
//! Each native takes the pool, which it ignores, then the class whose constants these are, and an index.

use jvm_classfile::{BasicType, Constant, MemberRef};
use jvm_runtime::exceptions::ILLEGAL_ARGUMENT;
use jvm_runtime::known::STRING;
use jvm_runtime::{Class, KnownClass, KnownField, Local, Primitive, Result, Thread, Value};

use super::members::{field_object, method_object};

static POOL: KnownClass = KnownClass::new("jdk/internal/reflect/ConstantPool");
static POOL_CLASS: KnownField = KnownField::new(&POOL, "constantPoolOop");
static RUNTIME_EXCEPTION: KnownClass = KnownClass::new("java/lang/RuntimeException");

pub fn of_class(thread: &mut Thread, class: &'static Class) -> Result<Option<Local>> {
    if !class.is_instance() {
        return Ok(None);
    }
    let pool_class = POOL.initialized(thread)?;
    let pool = thread.new_instance(pool_class)?;
    pool.obj(thread).set_ref(&POOL_CLASS, class.mirror().obj(thread));
    Ok(Some(pool))
}

fn checked_index(thread: &mut Thread, class: &Class, index: i32) -> Result<u16> {
    let valid = u16::try_from(index).ok().filter(|&index| (1..class.pool().len()).contains(&index.into()));
    valid.ok_or_else(|| thread.throw(&ILLEGAL_ARGUMENT, "Constant pool index out of bounds"))
}

/// What `select` takes from the constant, if that is of the right sort.
fn read<T>(
    thread: &mut Thread,
    class: &Class,
    index: i32,
    select: impl FnOnce(Constant<'static>) -> Option<T>,
) -> Result<T> {
    let constant = class.pool().get(checked_index(thread, class, index)?);
    constant.and_then(select).ok_or_else(|| thread.throw(&ILLEGAL_ARGUMENT, "Wrong type at constant pool index"))
}

fn as_member(constant: Constant<'static>) -> Option<MemberRef<'static>> {
    match constant {
        Constant::Field(member) | Constant::Method(member) | Constant::InterfaceMethod(member) => Some(member),
        _ => None,
    }
}

fn strings(thread: &mut Thread, texts: &[&[u8]]) -> Result<Local> {
    thread.new_object_array(STRING.loaded(), texts, |thread, text| thread.new_string_of_mutf8(text).map(Some))
}

pub fn size(_: &mut Thread, _: Local, class: &'static Class) -> Result<i32> {
    Ok(class.pool().len() as i32)
}

pub fn tag(thread: &mut Thread, _: Local, class: &'static Class, index: i32) -> Result<i8> {
    Ok(class.pool().tag(checked_index(thread, class, index)?) as i8)
}

pub fn number<T: Primitive>(thread: &mut Thread, _: Local, class: &'static Class, index: i32) -> Result<Value> {
    read(thread, class, index, |constant| match (constant, T::TYPE) {
        (Constant::Integer(value), BasicType::Int) => Some(value.into()),
        (Constant::Long(value), BasicType::Long) => Some(value.into()),
        (Constant::Float(value), BasicType::Float) => Some(value.into()),
        (Constant::Double(value), BasicType::Double) => Some(value.into()),
        _ => None,
    })
}

pub fn string(thread: &mut Thread, _: Local, class: &'static Class, index: i32) -> Result<Local> {
    let text = read(thread, class, index, |found| if let Constant::String(text) = found { Some(text) } else { None })?;
    thread.intern_mutf8(text)
}

pub fn utf8(thread: &mut Thread, _: Local, class: &'static Class, index: i32) -> Result<Local> {
    let text = read(thread, class, index, |found| if let Constant::Utf8(text) = found { Some(text) } else { None })?;
    thread.new_string_of_mutf8(text)
}

pub fn class<const LOADS: bool>(
    thread: &mut Thread,
    _: Local,
    class: &'static Class,
    index: i32,
) -> Result<Option<&'static Class>> {
    read(thread, class, index, |found| matches!(found, Constant::Class(_)).then_some(()))?;
    class_at::<LOADS>(thread, class, index as u16)
}

fn class_at<const LOADS: bool>(
    thread: &mut Thread,
    user: &'static Class,
    index: u16,
) -> Result<Option<&'static Class>> {
    let is_loaded = || user.resolved_class(index).or_else(|| user.loader.find_loaded(user.pool().class_name(index)));
    if LOADS { thread.resolve_class(user, index).map(Some) } else { Ok(is_loaded()) }
}

pub fn field<const LOADS: bool>(
    thread: &mut Thread,
    _: Local,
    class: &'static Class,
    index: i32,
) -> Result<Option<Local>> {
    let member = read(thread, class, index, |found| as_member(found).filter(|_| matches!(found, Constant::Field(_))))?;
    let Some(named) = class_at::<LOADS>(thread, class, member.class)? else { return Ok(None) };
    match named.find_field(member.name, member.descriptor) {
        Some(field) => field_object(thread, field).map(Some),
        None => Err(thread.throw(&RUNTIME_EXCEPTION, "Unable to look up field in target class")),
    }
}

pub fn method<const LOADS: bool>(
    thread: &mut Thread,
    _: Local,
    class: &'static Class,
    index: i32,
) -> Result<Option<Local>> {
    let member = read(thread, class, index, |found| as_member(found).filter(|_| !matches!(found, Constant::Field(_))))?;
    let Some(named) = class_at::<LOADS>(thread, class, member.class)? else { return Ok(None) };
    match named.declared_method(member.name, member.descriptor) {
        Some(method) => method_object(thread, method).map(Some),
        None => Err(thread.throw(&RUNTIME_EXCEPTION, "Unable to look up method in target class")),
    }
}

pub fn member_names(thread: &mut Thread, _: Local, class: &'static Class, index: i32) -> Result<Local> {
    let member = read(thread, class, index, as_member)?;
    strings(thread, &[class.pool().class_name(member.class), member.name, member.descriptor])
}

pub fn class_index(thread: &mut Thread, _: Local, class: &'static Class, index: i32) -> Result<i32> {
    read(thread, class, index, as_member).map(|member| member.class.into())
}

pub fn name_and_type_index(thread: &mut Thread, _: Local, class: &'static Class, index: i32) -> Result<i32> {
    let has_one = |found| as_member(found).is_some() || matches!(found, Constant::InvokeDynamic(_));
    read(thread, class, index, |found| has_one(found).then(|| class.pool().name_and_type_index(index as u16).into()))
}

pub fn name_and_type(thread: &mut Thread, _: Local, class: &'static Class, index: i32) -> Result<Local> {
    let parts = read(thread, class, index, |found| match found {
        Constant::NameAndType { name, descriptor } => Some([name, descriptor]),
        _ => None,
    })?;
    strings(thread, &parts)
}
