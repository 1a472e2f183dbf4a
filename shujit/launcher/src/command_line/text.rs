//! The few string operations that `OsStr` lacks, and sizes such as `64m`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// What follows `prefix`, if `text` starts with it.
pub fn strip_prefix<'a>(text: &'a OsStr, prefix: &str) -> Option<&'a OsStr> {
    text.as_bytes().strip_prefix(prefix.as_bytes()).map(OsStr::from_bytes)
}

/// The text before the first `separator`, and the text after it if there is one.
pub fn split_at(text: &OsStr, separator: u8) -> (&OsStr, Option<&OsStr>) {
    let mut parts = text.as_bytes().splitn(2, |&byte| byte == separator).map(OsStr::from_bytes);
    (parts.next().unwrap_or_default(), parts.next())
}

/// `prefix`, then `rest`.
pub fn prefixed(prefix: &str, rest: &OsStr) -> OsString {
    [OsStr::new(prefix), rest].into_iter().collect()
}

/// A decimal or `0x` number, with an optional unit: `k`, `m`, `g` or `t` in either case.
pub fn parse_size(text: &str) -> Option<u64> {
    let text = text.to_ascii_lowercase();
    let units = [('k', 1 << 10), ('m', 1 << 20), ('g', 1 << 30), ('t', 1 << 40)];
    let (digits, unit) =
        units.iter().find_map(|&(suffix, unit)| Some((text.strip_suffix(suffix)?, unit))).unwrap_or((&text, 1));
    let count = match digits.strip_prefix("0x") {
        Some(hexadecimal) => u64::from_str_radix(hexadecimal, 16),
        None => digits.parse(),
    };
    count.ok()?.checked_mul(unit)
}
