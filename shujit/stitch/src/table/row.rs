//! One snippet in one entry state.

use super::state::State;

/// The values that fill a snippet's holes.
pub type Arguments = [i64; 3];

/// A row of the table. Its bytes are a hot part and then a cold part, which goes after the method.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Row {
    /// Where its bytes start.
    pub bytes: u32,
    /// Where its holes start.
    pub holes: u16,
    pub hot_length: u8,
    pub cold_length: u8,
    pub hole_count: u8,
    /// The state that it leaves.
    pub exit: State,
}

/// A place in a row's bytes, and what goes there.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Hole(pub u8, pub Filling);

/// What fills a hole. All from `Address` on are 32-bit displacements.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Filling {
    /// The low 8 bits of this argument.
    Byte(u8),
    /// Its low 32 bits.
    Word(u8),
    /// All of it.
    Wide(u8),
    /// The address in this argument.
    Address(u8),
    /// The stub or service with this number.
    Routine(u8),
    /// This far into the hot part.
    Hot(u8),
    /// This far into the cold part.
    Cold(u8),
}
