//! Modified UTF-8 (JVMS 4.4.7): each UTF-16 unit is encoded alone, and NUL takes two bytes.

use std::borrow::Cow;

const CONTINUATION: u8 = 0x80;
const CONTINUATION_BITS: u16 = 0x3f;

/// The UTF-16 units of `bytes`. A byte that starts no sequence stands for itself.
pub fn to_utf16(mut bytes: &[u8]) -> impl Iterator<Item = u16> {
    std::iter::from_fn(move || {
        let first = *bytes.first()?;
        let (unit, length) = decode(bytes).unwrap_or((first.into(), 1));
        bytes = &bytes[length..];
        Some(unit)
    })
}

/// Encodes UTF-16 units, lone surrogates included.
pub fn from_utf16(units: impl IntoIterator<Item = u16>) -> Vec<u8> {
    let units = units.into_iter();
    let mut bytes = Vec::with_capacity(units.size_hint().0);
    let continuation = |bits: u16| CONTINUATION | (bits & CONTINUATION_BITS) as u8;
    for unit in units {
        match encoded_length(unit) {
            1 => bytes.push(unit as u8),
            2 => bytes.extend([0xc0 | (unit >> 6) as u8, continuation(unit)]),
            _ => bytes.extend([0xe0 | (unit >> 12) as u8, continuation(unit >> 6), continuation(unit)]),
        }
    }
    bytes
}

/// The text of `bytes`, with U+FFFD for each lone surrogate.
pub fn to_string(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => char::decode_utf16(to_utf16(bytes)).map(|unit| unit.unwrap_or(char::REPLACEMENT_CHARACTER)).collect(),
    }
}

/// Encodes `text`, which is borrowed unless it holds NUL or a supplementary character.
pub fn from_str(text: &str) -> Cow<'_, [u8]> {
    if text.bytes().all(|byte| matches!(byte, 0x01..0xf0)) {
        Cow::Borrowed(text.as_bytes())
    } else {
        Cow::Owned(from_utf16(text.encode_utf16()))
    }
}

/// Whether `bytes` is well formed. Old compilers wrote some characters with more bytes than they need.
pub fn is_valid(mut bytes: &[u8], allow_overlong: bool) -> bool {
    // No early exit, so that this vectorises: nearly every string is plain ASCII.
    if bytes.iter().fold(true, |plain, &byte| plain & (byte as i8 > 0)) {
        return true;
    }
    while let Some((unit, length)) = decode(bytes) {
        if length != encoded_length(unit) && !allow_overlong {
            return false;
        }
        bytes = &bytes[length..];
    }
    bytes.is_empty()
}

fn encoded_length(unit: u16) -> usize {
    match unit {
        0x01..0x80 => 1,
        0 | 0x80..0x800 => 2,
        _ => 3,
    }
}

/// The first unit of `bytes` and the length of its encoding.
#[inline]
fn decode(bytes: &[u8]) -> Option<(u16, usize)> {
    let bits = |byte: u8| u16::from(byte) & CONTINUATION_BITS;
    match *bytes {
        [only @ 0x01..0x80, ..] => Some((only.into(), 1)),
        [high @ 0xc0..0xe0, low @ 0x80..0xc0, ..] => Some((bits(high) << 6 | bits(low), 2)),
        [high @ 0xe0..0xf0, middle @ 0x80..0xc0, low @ 0x80..0xc0, ..] => {
            Some((u16::from(high) << 12 | bits(middle) << 6 | bits(low), 3))
        }
        _ => None,
    }
}
