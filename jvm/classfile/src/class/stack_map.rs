//! The `StackMapTable` attribute as it is written (JVMS 4.7.4). What its frames mean is the verifier's business.

use super::code::Code;
use super::error::FormatError;
use super::pool::ConstantPool;
use super::read::{self, Parsed, u1, u2};

/// The first type of each form of frame.
mod form {
    pub const SAME: u8 = 0;
    pub const ONE_OPERAND: u8 = 64;
    pub const RESERVED: u8 = 128;
    pub const ONE_OPERAND_EXTENDED: u8 = 247;
    pub const CHOP: u8 = 248;
    pub const SAME_EXTENDED: u8 = 251;
    pub const FULL: u8 = 255;
}

const TOP_TAG: u8 = 0;
const OBJECT_TAG: u8 = 7;
const UNINITIALIZED_TAG: u8 = 8;

/// The type of a local or an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Item {
    /// A tag alone, which may be no type's.
    Simple(u8),
    /// With the index of its class.
    Object(u16),
    /// With the bci of its `new`.
    Uninitialized(u16),
}

/// The bytes of some [`Item`]s.
#[derive(Clone, Copy)]
pub struct Items<'a>(&'a [u8]);

impl Iterator for Items<'_> {
    type Item = Item;

    #[inline]
    fn next(&mut self) -> Option<Item> {
        let next;
        (self.0, next) = item(self.0).ok()?;
        Some(next)
    }
}

/// A frame, as a change to the one before.
pub struct Change<'a> {
    /// How many bytes of code lie between the two.
    pub delta: u16,
    /// How many of the last locals go; `None` for all.
    pub chopped: Option<u8>,
    pub new_locals: Items<'a>,
    pub operands: Items<'a>,
}

#[inline]
fn item(input: &[u8]) -> Parsed<'_, Item> {
    match u1(input)? {
        (input, OBJECT_TAG) => u2(input).map(|(rest, index)| (rest, Item::Object(index))),
        (input, UNINITIALIZED_TAG) => u2(input).map(|(rest, bci)| (rest, Item::Uninitialized(bci))),
        (rest, tag) => Ok((rest, Item::Simple(tag))),
    }
}

#[inline]
fn items((input, count): (&[u8], u16)) -> Parsed<'_, Items<'_>> {
    let rest = (0..count).try_fold(input, |rest, _| item(rest).map(|(rest, _)| rest))?;
    Ok((rest, Items(&input[..input.len() - rest.len()])))
}

/// Reads one frame. It fails for good on a reserved type, and with a plain error if the input is cut short.
#[inline]
pub fn change(input: &[u8]) -> Parsed<'_, Change<'_>> {
    let (input, frame_type) = u1(input)?;
    let (input, delta) = match frame_type {
        form::SAME..form::RESERVED => (input, u16::from(frame_type % form::ONE_OPERAND)),
        form::RESERVED..form::ONE_OPERAND_EXTENDED => return Err(nom::Err::Failure(malformed("reserved frame type"))),
        _ => u2(input)?,
    };
    let (chopped, locals) = match frame_type {
        form::CHOP..form::SAME_EXTENDED => (Some(form::SAME_EXTENDED - frame_type), (input, 0)),
        form::FULL => (None, u2(input)?),
        _ => (Some(0), (input, frame_type.saturating_sub(form::SAME_EXTENDED).into())),
    };
    let (input, new_locals) = items(locals)?;
    let (rest, operands) = items(match frame_type {
        form::ONE_OPERAND..=form::ONE_OPERAND_EXTENDED => (input, 1),
        form::FULL => u2(input)?,
        _ => (input, 0),
    })?;
    Ok((rest, Change { delta, chopped, new_locals, operands }))
}

/// The error for a table that is wrong for this `reason`.
pub fn malformed(reason: &str) -> FormatError {
    FormatError::new(format_args!("StackMapTable format error: {reason}"))
}

/// Whether a stack map has `top` among the operands. Nothing can pop that, so it and all below it are dead, and may be
/// of another kind and width on each path. The code need not be verified.
pub fn has_dead_operands(pool: ConstantPool<'_>, code: &Code<'_>) -> bool {
    let table = code.attributes.find(pool, b"StackMapTable").unwrap_or_default();
    read::counted(table, change).flat_map(|frame| frame.operands).any(|operand| operand == Item::Simple(TOP_TAG))
}
