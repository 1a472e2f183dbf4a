//! Reading field and method descriptors (JVMS 4.3) that have passed the format check.

use super::mutf8;
use super::types::BasicType;

/// The field descriptors of a method descriptor's parameters.
#[inline]
pub fn parameters(method: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    let mut rest = &method[1..];
    std::iter::from_fn(move || (rest[0] != b')').then(|| take_field(&mut rest)))
}

/// The descriptor of a method's result, which may be `V`.
#[inline]
pub fn return_type(method: &[u8]) -> &[u8] {
    // A class name may hold ')', so the parameters have to be walked.
    let mut rest = &method[1..];
    while rest[0] != b')' {
        take_field(&mut rest);
    }
    &rest[1..]
}

/// How many locals the parameters take, without a receiver.
pub fn parameter_slots(method: &[u8]) -> usize {
    parameters(method).map(|parameter| 1 + usize::from(BasicType::of(parameter).is_wide())).sum()
}

/// How many array dimensions a field descriptor or class name has.
#[inline]
pub fn dimensions(field: &[u8]) -> usize {
    field.iter().take_while(|&&byte| byte == b'[').count()
}

/// The name that a Class constant would give this type: `java/lang/String` or `[I`; `None` for a primitive.
#[inline]
pub fn class_name(field: &[u8]) -> Option<&[u8]> {
    match field {
        [b'L', name @ .., b';'] => Some(name),
        [b'[', ..] => Some(field),
        _ => None,
    }
}

/// A type as Java source spells it: `java.lang.String[]`.
pub fn java_name(field: &[u8]) -> String {
    let dimensions = dimensions(field);
    let element = &field[dimensions..];
    let name = class_name(element).map_or_else(|| BasicType::of(element).name().to_owned(), dotted);
    name + &"[]".repeat(dimensions)
}

/// An internal class name as `Class.getName` spells it.
pub fn dotted(class_name: &[u8]) -> String {
    mutf8::to_string(class_name).replace('/', ".")
}

/// The package of an internal class name, with slashes; empty for the unnamed package.
pub fn package_name(class_name: &[u8]) -> &[u8] {
    &class_name[..class_name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
}

/// A method's parameter types as Java source lists them: `int, java.lang.String`.
pub fn java_parameters(method: &[u8]) -> String {
    parameters(method).map(java_name).collect::<Vec<_>>().join(", ")
}

#[inline]
fn take_field<'a>(rest: &mut &'a [u8]) -> &'a [u8] {
    let mut last = dimensions(rest);
    if rest[last] == b'L' {
        last += memchr::memchr(b';', &rest[last..]).expect("the descriptor was checked");
    }
    let field;
    (field, *rest) = rest.split_at(last + 1);
    field
}
