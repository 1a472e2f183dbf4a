//! Format checking (JVMS 4.8), as HotSpot applies it. No accessor in this crate panics on a class that passes.

mod attributes;
mod checked;
mod class;
mod code;
mod constants;
mod flags;
mod members;

use crate::class::error::FormatError;
use crate::class::file::ClassFile;
use crate::names::mutf8;

/// Checks everything about `class` but its version and its instructions. An error names the class if it can.
pub fn check_format(class: &ClassFile<'_>) -> Result<(), FormatError> {
    let check = || {
        let mut constants = constants::Constants::check(class.pool())?;
        class::check_header(class, &constants)?;
        members::check(class, &mut constants)?;
        class::check_attributes(class, &mut constants)
    };
    check().map_err(|error| match class.pool().get_class_name(class.this_class) {
        Some(name) => error.in_class(&mutf8::to_string(name)),
        None => error,
    })
}
