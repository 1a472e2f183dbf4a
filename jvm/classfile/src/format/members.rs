//! Fields (JVMS 4.5) and methods (JVMS 4.6).

use super::attributes::{DECLARATION, check_list};
use super::checked::{Checked, has_duplicates};
use super::constants::Constants;
use super::{code, flags};
use crate::class::error::require;
use crate::class::file::{ClassFile, Member};
use crate::class::{access, read, tag};
use crate::names::known::{CLASS_INITIALIZER, CONSTRUCTOR, STRING};
use crate::names::types::Kind;
use crate::names::{descriptor, mutf8};

/// The most locals that a method's receiver and parameters can take.
const MAX_ARGUMENT_SLOTS: usize = 255;
/// A name and flags.
const PARAMETER_LENGTH: usize = 4;

const UNIQUE_IN_METHOD: &[&[u8]] = &[
    b"Code",
    b"MethodParameters",
    b"AnnotationDefault",
    b"RuntimeVisibleParameterAnnotations",
    b"RuntimeInvisibleParameterAnnotations",
];

/// Checks every field and method.
pub fn check<'a>(class: &ClassFile<'a>, constants: &mut Constants<'a>) -> Checked {
    let in_interface = class.access & access::INTERFACE != 0;
    class.fields.iter().try_for_each(|field| check_field(constants, field, in_interface))?;
    class.methods.iter().try_for_each(|method| check_method(constants, method, in_interface))?;
    for (members, noun) in [(&class.fields, "field"), (&class.methods, "method")] {
        let signatures =
            members.iter().map(|member| (constants.pool.utf8(member.name), constants.pool.utf8(member.descriptor)));
        require!(!has_duplicates(signatures), "Duplicate {noun} name and signature");
    }
    Ok(())
}

fn check_field<'a>(constants: &mut Constants<'a>, field: &Member<'a>, in_interface: bool) -> Checked {
    let (_, descriptor) = constants.field(field.name, field.descriptor)?;
    let is_legal = flags::suit_field(field.access, in_interface, constants.pool.major_version());
    require!(is_legal, "Illegal field modifiers {:#X}", field.access);
    // JVMS 4.7.2: an instance field's ConstantValue is ignored.
    let is_static = field.access & access::STATIC != 0;
    let unique: &[&[u8]] = if is_static { &[b"ConstantValue"] } else { &[] };
    check_list(constants, field.attributes, &[unique, DECLARATION], |constants, attribute| match attribute.name {
        b"ConstantValue" if is_static => {
            let expected = match Kind::of(descriptor) {
                Some(Kind::Int) => tag::INTEGER,
                Some(Kind::Long) => tag::LONG,
                Some(Kind::Float) => tag::FLOAT,
                Some(Kind::Double) => tag::DOUBLE,
                _ => {
                    require!(descriptor::class_name(descriptor) == Some(STRING), "Bad string initial value");
                    tag::STRING
                }
            };
            attribute.check_index(constants, expected)
        }
        _ => attribute.check_common(constants),
    })
}

fn check_method<'a>(constants: &mut Constants<'a>, method: &Member<'a>, in_interface: bool) -> Checked {
    let (name, descriptor) = constants.method(method.name, method.descriptor)?;
    let (is_static, major) = (method.access & access::STATIC != 0, constants.pool.major_version());
    let is_legal = match name {
        CLASS_INITIALIZER => is_static,
        _ if in_interface => name != CONSTRUCTOR && flags::suit_interface_method(method.access, major),
        _ => flags::suit_class_method(method.access, name == CONSTRUCTOR, major),
    };
    require!(is_legal, "Method {} has illegal modifiers {:#X}", mutf8::to_string(name), method.access);
    let argument_slots = descriptor::parameter_slots(descriptor) + usize::from(!is_static);
    require!(argument_slots <= MAX_ARGUMENT_SLOTS, "Too many arguments in method signature");

    let (needs_code, mut has_code) = (method.access & (access::NATIVE | access::ABSTRACT) == 0, false);
    check_list(constants, method.attributes, &[UNIQUE_IN_METHOD, DECLARATION], |constants, attribute| match attribute
        .name
    {
        b"Code" => {
            require!(needs_code, "Code attribute in native or abstract methods");
            has_code = true;
            code::check(constants, attribute, argument_slots)
        }
        b"Exceptions" => attribute.check_classes(constants),
        b"MethodParameters" => attribute.parse(|body| {
            let (body, count) = read::u1(body)?;
            read::bytes(body, usize::from(count) * PARAMETER_LENGTH).map(|(rest, _)| (rest, ()))
        }),
        _ => attribute.check_common(constants),
    })?;
    require!(has_code || !needs_code, "Absent Code attribute in method that is not native or abstract");
    Ok(())
}
