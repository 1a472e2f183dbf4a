//! The tags of constant-pool entries (JVMS 4.4).

pub const UTF8: u8 = 1;
pub const INTEGER: u8 = 3;
pub const FLOAT: u8 = 4;
pub const LONG: u8 = 5;
pub const DOUBLE: u8 = 6;
pub const CLASS: u8 = 7;
pub const STRING: u8 = 8;
pub const FIELD: u8 = 9;
pub const METHOD: u8 = 10;
pub const INTERFACE_METHOD: u8 = 11;
pub const NAME_AND_TYPE: u8 = 12;
pub const METHOD_HANDLE: u8 = 15;
pub const METHOD_TYPE: u8 = 16;
pub const DYNAMIC: u8 = 17;
pub const INVOKE_DYNAMIC: u8 = 18;
pub const MODULE: u8 = 19;
pub const PACKAGE: u8 = 20;
/// What we report for index 0, an index past the end, and the second half of a long or double.
pub const UNUSABLE: u8 = 0;

/// How many indices an entry takes.
#[inline]
pub const fn slots(tag: u8) -> usize {
    1 + matches!(tag, LONG | DOUBLE) as usize
}
