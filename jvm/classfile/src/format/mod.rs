//! Format checking (JVMS 4.8), as HotSpot applies it. No accessor in this crate panics on a class that passes.

mod attributes;
mod class;
mod code;
mod constants;
mod flags;
mod members;

use crate::class::error::FormatError;
use crate::class::file::ClassFile;
use crate::names::mutf8;

type Checked<T = ()> = Result<T, FormatError>;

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

/// Whether two of `items` are equal.
fn has_duplicates<T: std::hash::Hash + Eq>(mut items: impl ExactSizeIterator<Item = T>) -> bool {
    if items.len() < 2 {
        return false;
    }
    let mut seen = rustc_hash::FxHashSet::with_capacity_and_hasher(items.len(), Default::default());
    items.any(|item| !seen.insert(item))
}
