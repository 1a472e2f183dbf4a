//! Which names (JVMS 4.2) and descriptors (JVMS 4.3) are well formed.
//!
//! Classes older than Java 5 get the same rules: their stricter ones are not applied to class-path classes by
//! HotSpot either.

use super::descriptor::dimensions;
use super::known::{CLASS_INITIALIZER, CONSTRUCTOR};
use super::types::BasicType;

/// The most dimensions that an array type can have.
pub const MAX_DIMENSIONS: usize = 255;

/// Whether a field or local variable can have this name.
pub fn is_field_name(name: &[u8]) -> bool {
    !name.is_empty() && !contains(name, |byte| matches!(byte, b'.' | b';' | b'[' | b'/'))
}

/// Whether a method can have this name.
pub fn is_method_name(name: &[u8]) -> bool {
    name == CONSTRUCTOR
        || name == CLASS_INITIALIZER
        || is_field_name(name) && !contains(name, |byte| matches!(byte, b'<' | b'>'))
}

/// Whether a Class constant can have this name: that of a class, or an array's descriptor.
pub fn is_class_name(name: &[u8]) -> bool {
    if name.starts_with(b"[") { is_field_descriptor(name) } else { is_binary_name(name) }
}

/// Whether this describes a field's type.
pub fn is_field_descriptor(descriptor: &[u8]) -> bool {
    skip_field(descriptor).is_some_and(<[u8]>::is_empty)
}

/// Whether this describes a method's type.
pub fn is_method_descriptor(descriptor: &[u8]) -> bool {
    let mut rest = descriptor.strip_prefix(b"(");
    while let Some(parameters) = rest {
        if let [b')', result @ ..] = parameters {
            return result == b"V" || is_field_descriptor(result);
        }
        rest = skip_field(parameters);
    }
    false
}

fn is_binary_name(name: &[u8]) -> bool {
    // Starting as if after a slash rules out an empty name and a leading slash.
    let (mut after_slash, mut illegal) = (true, false);
    for &byte in name {
        illegal |= matches!(byte, b'.' | b';' | b'[') | (after_slash & (byte == b'/'));
        after_slash = byte == b'/';
    }
    !illegal && !after_slash
}

/// What follows the field descriptor that starts `text`.
fn skip_field(text: &[u8]) -> Option<&[u8]> {
    let dimensions = Some(dimensions(text)).filter(|&dimensions| dimensions <= MAX_DIMENSIONS)?;
    let (&letter, rest) = text[dimensions..].split_first()?;
    match BasicType::from_letter(letter)? {
        BasicType::Void => None,
        BasicType::Object => {
            let end = memchr::memchr(b';', rest)?;
            is_binary_name(&rest[..end]).then(|| &rest[end + 1..])
        }
        _ => Some(rest),
    }
}

/// `any` without the early exit, which is quicker on legal names.
fn contains(name: &[u8], is_illegal: impl Fn(u8) -> bool) -> bool {
    name.iter().fold(false, |found, &byte| found | is_illegal(byte))
}
