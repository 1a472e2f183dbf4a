//! Which fields can be trusted not to change.

use jvm_classfile::{Instruction, access, descriptor, instructions};
use jvm_runtime::{Class, Field, LoaderRole, known};

use crate::ir::Access;

const STABLE: &[u8] = b"Ljdk/internal/vm/annotation/Stable;";
/// The library never changes the final fields in these packages, and lets nobody else.
const TRUSTED_PACKAGES: [&str; 4] =
    ["java/lang/invoke/", "sun/invoke/", "jdk/internal/reflect/", "jdk/internal/foreign/"];
/// The same, for classes of `java.lang`.
const TRUSTED_VALUES: [&str; 10] =
    ["String", "Enum", "Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double"];

/// Whether a class of the library is one of those, or a field updater.
fn is_trusted(name: &[u8]) -> bool {
    let is_value = |simple: &[u8]| TRUSTED_VALUES.iter().any(|value| value.as_bytes() == simple);
    name.strip_prefix(b"java/lang/").is_some_and(is_value)
        || TRUSTED_PACKAGES.iter().any(|package| name.starts_with(package.as_bytes()))
        || (name.starts_with(b"java/util/concurrent/atomic/")
            && (name.ends_with(b"Updater") || name.ends_with(b"UpdaterImpl")))
}

fn is_in_library(field: &Field, class: &[u8]) -> bool {
    field.class().name == class && field.class().loader.role == LoaderRole::Boot
}

/// It is declared final, and yet natives set it.
pub fn is_call_site_target(field: &Field) -> bool {
    is_in_library(field, b"java/lang/invoke/CallSite") && field.name() == b"target"
}

/// Whether the field keeps the value that it was initialised with. Reflection can change most final fields.
fn is_truly_final(field: &Field) -> bool {
    let class = field.class();
    match field.is_static() {
        _ if !field.is_final() => false,
        true => {
            class.is_initialized()
                && !(is_in_library(field, b"java/lang/System") && matches!(field.name(), b"in" | b"out" | b"err"))
        }
        false if class.loader.role == LoaderRole::Boot => {
            (class.is_hidden || field.access & access::SYNTHETIC != 0 || is_trusted(class.name))
                && !is_call_site_target(field)
        }
        false => class.is_hidden || class.superclass.is_some_and(|parent| parent.name == b"java/lang/Record"),
    }
}

/// Whether a method other than its initialiser writes one of a class's static final fields.
pub fn reassigns_constants(class: &'static Class) -> bool {
    let is_constant =
        |name: &[u8]| class.fields.iter().any(|field| field.is_static() && field.is_final() && field.name() == name);
    let methods = class.methods.iter().filter(|method| method.name() != b"<clinit>");
    let mut all = methods.filter_map(|method| method.declared_code()).flat_map(|code| instructions(code.bytecode));
    all.any(|(_, instruction)| matches!(instruction, Instruction::PutStatic(index) if is_constant(class.pool().member(index).name)))
}

/// How code reaches a field.
pub fn access_to(field: &'static Field) -> Access {
    let is_stable = field.class().has_annotation(field.attributes(), STABLE);
    Access {
        // The collector clears a referent at any time.
        is_ordered: field.is_volatile() || known::REFERENT.if_present() == Some(field),
        is_final: is_truly_final(field),
        stable_levels: if is_stable { 1 + descriptor::dimensions(field.descriptor()).min(1 << 4) as u8 } else { 0 },
        ..Access::field(field)
    }
}
