//! Which combinations of access flags are legal (JVMS 4.1, 4.5, 4.6). Old compilers are forgiven some.

use crate::class::access::*;
use crate::class::version::{JAVA_5, JAVA_6, JAVA_8, JAVA_17};

/// Whether a class, or a row of `InnerClasses`, can have `flags`.
pub fn suit_class(flags: u16, major: u16) -> bool {
    if flags & INTERFACE == 0 {
        !has_all(flags, ABSTRACT | FINAL) && flags & since(JAVA_5, major, ANNOTATION) == 0
    } else {
        has_all(flags, since(JAVA_6, major, ABSTRACT)) && flags & (FINAL | since(JAVA_5, major, SUPER | ENUM)) == 0
    }
}

/// Whether a field can have `flags`.
pub fn suit_field(flags: u16, in_interface: bool, major: u16) -> bool {
    let suits_interface =
        has_all(flags, PUBLIC | STATIC | FINAL) && flags & (TRANSIENT | since(JAVA_5, major, ENUM)) == 0;
    has_one_visibility(flags) && !has_all(flags, FINAL | VOLATILE) && (!in_interface || suits_interface)
}

/// Whether a method of a class can have `flags`.
pub fn suit_class_method(flags: u16, is_constructor: bool, major: u16) -> bool {
    let forbidden = if is_constructor {
        STATIC | FINAL | SYNCHRONIZED | NATIVE | ABSTRACT | since(JAVA_5, major, BRIDGE)
    } else {
        forbidden_if_abstract(flags, major)
    };
    has_one_visibility(flags) && flags & forbidden == 0
}

/// Whether a method of an interface can have `flags`.
pub fn suit_interface_method(flags: u16, major: u16) -> bool {
    if major < JAVA_5 {
        return has_all(flags, PUBLIC | ABSTRACT) && flags & (STATIC | FINAL | NATIVE) == 0;
    }
    let forbidden = PROTECTED | FINAL | SYNCHRONIZED | NATIVE | forbidden_if_abstract(flags, major);
    (flags & (PUBLIC | PRIVATE)).count_ones() == 1
        && flags & forbidden == 0
        && (major >= JAVA_8 || flags & ABSTRACT != 0)
}

fn forbidden_if_abstract(flags: u16, major: u16) -> u16 {
    let strict = if major < JAVA_17 { STRICT } else { 0 };
    if flags & ABSTRACT == 0 {
        0
    } else {
        FINAL | NATIVE | PRIVATE | STATIC | since(JAVA_5, major, SYNCHRONIZED | strict)
    }
}

fn has_one_visibility(flags: u16) -> bool {
    (flags & (PUBLIC | PROTECTED | PRIVATE)).count_ones() <= 1
}

fn has_all(flags: u16, wanted: u16) -> bool {
    flags & wanted == wanted
}

/// `flags` if the class's `major` version is at least `first`, else none.
fn since(first: u16, major: u16, flags: u16) -> u16 {
    if major >= first { flags } else { 0 }
}
