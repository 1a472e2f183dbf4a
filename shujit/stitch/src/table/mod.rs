//! The table of snippets, which the build script fills. The script shares this module's files.

#[macro_use]
mod finite;
#[cfg_attr(not(test), expect(dead_code, reason = "only the build script and the tests list every snippet"))]
mod op;
mod row;
mod state;

use jvm_abi::{REGISTER_ARGUMENTS, Stub};
use shujit_x64::Service;

pub use finite::Finite;
pub use op::{Flags, Function, HookedAccess, Op, Passing, Shortcut, Source, Width};
use row::Filling::*;
pub use row::{Arguments, Filling, Hole, Row};
use state::Home;
pub use state::State;

// `ROWS`, `HOLES` and `ROUTINES`. They hold no pointers, so loading the program does not touch them.
include!(concat!(env!("OUT_DIR"), "/table.rs"));
static BYTES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/bytes"));
/// By snippet and entry state, the 16-bit number of a row.
static INDEX: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/index"));

impl Op {
    /// Its row for an entry state; `None` if no bytecode needs it, as with a shift of doubles.
    #[inline(always)]
    pub fn row(self, entry: State) -> Option<&'static Row> {
        let number = INDEX.as_chunks().0[self.number() * State::ALL.len() + entry.position()];
        ROWS.get(usize::from(u16::from_le_bytes(number)))
    }
}

impl Row {
    /// The hot part and the cold part.
    #[inline]
    pub fn parts(&self) -> (&'static [u8], &'static [u8]) {
        let length = usize::from(self.hot_length) + usize::from(self.cold_length);
        BYTES[self.bytes as usize..][..length].split_at(self.hot_length.into())
    }

    /// Its holes.
    #[inline]
    pub fn hole_list(&self) -> &'static [Hole] {
        &HOLES[self.holes.into()..][..self.hole_count.into()]
    }
}

/// The address that [`Filling::Routine`] names.
#[inline]
pub fn routine(number: u8) -> usize {
    ROUTINES[usize::from(number)]
}

impl State {
    /// Which of the five it is.
    pub fn number(self) -> usize {
        match self.homes() {
            [] => 0,
            [Home::Rax | Home::Xmm0] => 1,
            [Home::Rax | Home::Xmm0, _] => 2,
            [_] => 3,
            _ => 4,
        }
    }
}

impl Width {
    /// The least room that holds `value`.
    #[inline]
    pub fn of(value: i64) -> Self {
        if i8::try_from(value).is_ok() { Width::Byte } else { Width::Word }
    }
}

impl Flags {
    /// What holds when this does not. It is not `Always`.
    pub fn negated(self) -> Self {
        Self::ALL[self.position() ^ 1]
    }
}

impl Passing {
    /// Where argument `index` travels.
    #[inline]
    pub fn of(index: usize) -> Self {
        Self::ALL[index.min(REGISTER_ARGUMENTS)]
    }
}
