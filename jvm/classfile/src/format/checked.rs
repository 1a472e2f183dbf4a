//! What all the checks use.

use crate::class::error::FormatError;

pub(super) type Checked<T = ()> = Result<T, FormatError>;

/// Whether two of `items` are equal.
pub(super) fn has_duplicates<T: std::hash::Hash + Eq>(mut items: impl ExactSizeIterator<Item = T>) -> bool {
    if items.len() < 2 {
        return false;
    }
    let mut seen = rustc_hash::FxHashSet::with_capacity_and_hasher(items.len(), Default::default());
    items.any(|item| !seen.insert(item))
}
