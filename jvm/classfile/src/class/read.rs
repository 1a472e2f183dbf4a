//! The few shapes that class files are made of: big-endian numbers, counted bytes and counted rows.

use super::error::FormatError;

/// What is left of the input, and the value that was read.
pub type Parsed<'a, T> = nom::IResult<&'a [u8], T, FormatError>;

/// The next `length` bytes.
#[inline]
pub fn bytes(input: &[u8], length: usize) -> Parsed<'_, &[u8]> {
    let (taken, rest) = input.split_at_checked(length).ok_or(nom::Err::Error(FormatError::TRUNCATED))?;
    Ok((rest, taken))
}

/// A one-byte number.
#[inline]
pub fn u1(input: &[u8]) -> Parsed<'_, u8> {
    array(input).map(|(rest, [byte])| (rest, byte))
}

/// A two-byte number.
#[inline]
pub fn u2(input: &[u8]) -> Parsed<'_, u16> {
    array(input).map(|(rest, bytes)| (rest, u16::from_be_bytes(bytes)))
}

/// A four-byte number.
#[inline]
pub fn u4(input: &[u8]) -> Parsed<'_, u32> {
    array(input).map(|(rest, bytes)| (rest, u32::from_be_bytes(bytes)))
}

/// Bytes after their four-byte length.
#[inline]
pub fn long_bytes(input: &[u8]) -> Parsed<'_, &[u8]> {
    let (input, length) = u4(input)?;
    bytes(input, length as usize)
}

/// The bytes of a table: a two-byte count, then rows of `COLUMNS` two-byte numbers.
#[inline]
pub fn table<const COLUMNS: usize>(input: &[u8]) -> Parsed<'_, &[u8]> {
    let (input, count) = u2(input)?;
    bytes(input, usize::from(count) * COLUMNS * 2)
}

/// The rows of a [`table`].
#[inline]
pub fn rows<const COLUMNS: usize>(table: &[u8]) -> impl ExactSizeIterator<Item = [u16; COLUMNS]> + Clone {
    table.as_chunks::<2>().0.as_chunks::<COLUMNS>().0.iter().map(|row| row.map(u16::from_be_bytes))
}

/// The rows of the table that starts `input`; none if it is cut short.
#[inline]
pub fn table_rows<const COLUMNS: usize>(input: &[u8]) -> impl ExactSizeIterator<Item = [u16; COLUMNS]> + Clone {
    rows(table::<COLUMNS>(input).map_or(&[], |(_, table)| table))
}

/// Reads a two-byte count, then as many items, one at a time. Stops early at an item that does not parse.
#[inline]
pub fn counted<'a, T>(input: &'a [u8], item: impl Fn(&'a [u8]) -> Parsed<'a, T>) -> impl Iterator<Item = T> {
    let (mut rest, count) = u2(input).unwrap_or_default();
    (0..count).map_while(move |_| {
        let value;
        (rest, value) = item(rest).ok()?;
        Some(value)
    })
}

/// The two-byte number at `offset`, which must be in range.
#[inline]
pub fn u2_at(bytes: &[u8], offset: usize) -> u16 {
    u16::from_be_bytes([bytes[offset], bytes[offset + 1]])
}

/// The next `LENGTH` bytes, by value.
#[inline]
pub fn array<const LENGTH: usize>(input: &[u8]) -> Parsed<'_, [u8; LENGTH]> {
    let (bytes, rest) = input.split_first_chunk().ok_or(nom::Err::Error(FormatError::TRUNCATED))?;
    Ok((rest, *bytes))
}
