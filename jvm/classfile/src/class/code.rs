//! The `Code` attribute (JVMS 4.7.3) and its debugging tables.

use nom::Parser;

use super::attributes::Attributes;
use super::error::FormatError;
use super::pool::ConstantPool;
use super::read::{self, u2};

/// A row of the exception table: exceptions in `start..end` go to `target`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    pub start: u16,
    pub end: u16,
    pub target: u16,
    /// The index of a Class constant, or 0 for every exception.
    pub catch_type: u16,
}

impl Handler {
    /// Whether it guards the instruction at `bci`.
    #[inline]
    pub fn covers(self, bci: usize) -> bool {
        (usize::from(self.start)..usize::from(self.end)).contains(&bci)
    }
}

/// A row of a `LocalVariableTable`. `name` and `descriptor` index Utf8 constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalVariable {
    pub start: u16,
    pub length: u16,
    pub name: u16,
    pub descriptor: u16,
    pub slot: u16,
}

impl LocalVariable {
    pub(crate) fn table(body: &[u8]) -> impl Iterator<Item = LocalVariable> {
        read::table_rows(body).map(|[start, length, name, descriptor, slot]| LocalVariable {
            start,
            length,
            name,
            descriptor,
            slot,
        })
    }
}

/// A method's body.
#[derive(Clone, Copy, Debug)]
pub struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytecode: &'a [u8],
    exception_table: &'a [u8],
    pub attributes: Attributes<'a>,
}

impl<'a> Code<'a> {
    /// Outlines an attribute's body in constant time. Whatever follows the body is ignored.
    #[inline]
    pub fn parse(body: &'a [u8]) -> Result<Code<'a>, FormatError> {
        let (rest, (max_stack, max_locals, bytecode, exception_table)) =
            (u2, u2, read::long_bytes, read::table::<4>).parse(body)?;
        Ok(Code { max_stack, max_locals, bytecode, exception_table, attributes: Attributes::from_bytes(rest) })
    }

    /// The exception table, in the order in which it is searched.
    #[inline]
    pub fn handlers(&self) -> impl ExactSizeIterator<Item = Handler> + Clone + use<'a> {
        read::rows(self.exception_table).map(|[start, end, target, catch_type]| Handler {
            start,
            end,
            target,
            catch_type,
        })
    }

    /// The source line of the instruction at `bci`.
    pub fn line_at(&self, pool: ConstantPool<'_>, bci: usize) -> Option<u16> {
        let mut nearest: Option<(u16, u16)> = None;
        // Rows come in any order. As in HotSpot, the first exact match wins, or else the last of the nearest.
        for [start, line] in self.attributes.find_all(pool, b"LineNumberTable").flat_map(read::table_rows) {
            if usize::from(start) == bci {
                return Some(line);
            }
            if usize::from(start) < bci && nearest.is_none_or(|(best, _)| start >= best) {
                nearest = Some((start, line));
            }
        }
        nearest.map(|(_, line)| line)
    }

    /// The rows of its `LocalVariableTable`s.
    pub fn local_variables(&self, pool: ConstantPool<'_>) -> impl Iterator<Item = LocalVariable> {
        self.attributes.find_all(pool, b"LocalVariableTable").flat_map(LocalVariable::table)
    }

    /// The source name of local `slot` at `bci`.
    pub fn local_name<'p>(&self, pool: ConstantPool<'p>, slot: u16, bci: usize) -> Option<&'p [u8]> {
        let in_scope =
            |local: &LocalVariable| bci.checked_sub(local.start.into()).is_some_and(|past| past < local.length.into());
        self.local_variables(pool)
            .find(|local| local.slot == slot && in_scope(local))
            .map(|local| pool.utf8(local.name))
    }
}
