//! Typed readers of attribute bodies (JVMS 4.7), for classes that have passed the format check.
//!
//! Every `u16` here, flags aside, is a constant-pool index, and 0 where the JVMS lets it be absent.

use nom::Parser;

use super::attributes::Attributes;
use super::pool::ConstantPool;
use super::read::{self, Parsed, u1, u2, u2_at};

/// A row of `InnerClasses`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InnerClass {
    pub inner: u16,
    pub outer: u16,
    pub name: u16,
    pub access: u16,
}

/// The body of `EnclosingMethod`. `method` indexes a NameAndType constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EnclosingMethod {
    pub class: u16,
    pub method: u16,
}

/// A row of `BootstrapMethods`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BootstrapMethod {
    pub handle: u16,
    pub arguments: Vec<u16>,
}

impl BootstrapMethod {
    fn of((handle, arguments): (u16, &[u8])) -> Self {
        Self { handle, arguments: read::rows(arguments).map(|[argument]| argument).collect() }
    }
}

/// A row of `Record`.
#[derive(Clone, Copy, Debug)]
pub struct RecordComponent<'a> {
    pub name: u16,
    pub descriptor: u16,
    pub attributes: Attributes<'a>,
}

/// A row of `MethodParameters`. Loading does not check `name`: reflection must.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MethodParameter {
    pub name: u16,
    pub access: u16,
}

/// The body of `ConstantValue`, `Signature`, `SourceFile` or `NestHost`.
pub fn index(body: &[u8]) -> u16 {
    u2_at(body, 0)
}

/// The classes in `Exceptions`, `NestMembers` or `PermittedSubclasses`.
pub fn indices(body: &[u8]) -> impl ExactSizeIterator<Item = u16> + Clone {
    read::table_rows(body).map(|[index]| index)
}

/// Reads `InnerClasses`.
pub fn inner_classes(body: &[u8]) -> impl ExactSizeIterator<Item = InnerClass> + Clone {
    read::table_rows(body).map(|[inner, outer, name, access]| InnerClass { inner, outer, name, access })
}

/// Reads `EnclosingMethod`.
pub fn enclosing_method(body: &[u8]) -> EnclosingMethod {
    EnclosingMethod { class: u2_at(body, 0), method: u2_at(body, 2) }
}

/// Row `position` of `BootstrapMethods`.
pub fn bootstrap_method(body: &[u8], position: u16) -> BootstrapMethod {
    BootstrapMethod::of(read::counted(body, bootstrap_row).nth(position.into()).expect("the class was checked"))
}

/// Reads `BootstrapMethods`.
pub(crate) fn bootstrap_methods(body: &[u8]) -> impl Iterator<Item = BootstrapMethod> {
    read::counted(body, bootstrap_row).map(BootstrapMethod::of)
}

/// Reads `Record`.
pub fn record_components(body: &[u8]) -> impl Iterator<Item = RecordComponent<'_>> {
    read::counted(body, record_component)
}

/// Reads `MethodParameters`.
pub fn method_parameters(body: &[u8]) -> impl ExactSizeIterator<Item = MethodParameter> {
    read::rows(body.get(1..).unwrap_or_default()).map(|[name, access]| MethodParameter { name, access })
}

/// The descriptors of the annotations in `RuntimeVisibleAnnotations`, as far as it is well formed.
pub fn annotation_types<'p>(pool: ConstantPool<'p>, body: &[u8]) -> impl Iterator<Item = &'p [u8]> {
    read::counted(body, annotation).map_while(move |descriptor| pool.get_utf8(descriptor))
}

/// A method handle and the table of its arguments.
pub(crate) fn bootstrap_row(input: &[u8]) -> Parsed<'_, (u16, &[u8])> {
    (u2, read::table::<1>).parse(input)
}

pub(crate) fn record_component(input: &[u8]) -> Parsed<'_, RecordComponent<'_>> {
    let (input, (name, descriptor, attributes)) = (u2, u2, Attributes::parse).parse(input)?;
    Ok((input, RecordComponent { name, descriptor, attributes }))
}

/// Skips an annotation and returns its type. Values nest without limit, so this does not recurse.
fn annotation(input: &[u8]) -> Parsed<'_, u16> {
    /// Values still to skip in one annotation or array; an annotation's have names.
    struct Open {
        values: u16,
        named: bool,
    }
    let (mut input, (descriptor, values)) = (u2, u2).parse(input)?;
    let mut current = Open { values, named: true };
    let mut enclosing = Vec::new();
    loop {
        if current.values == 0 {
            let Some(outer) = enclosing.pop() else { return Ok((input, descriptor)) };
            current = outer;
            continue;
        }
        current.values -= 1;
        if current.named {
            (input, _) = u2(input)?;
        }
        let (rest, (value_tag, first)) = (u1, u2).parse(input)?;
        let (rest, second) = if matches!(value_tag, b'e' | b'@') { u2(rest)? } else { (rest, 0) };
        input = rest;
        let nested = match value_tag {
            b'@' => Open { values: second, named: true },
            b'[' => Open { values: first, named: false },
            _ => continue,
        };
        enclosing.push(std::mem::replace(&mut current, nested));
    }
}
