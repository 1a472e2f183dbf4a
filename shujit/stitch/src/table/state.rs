//! The states of the stack cache.
//!
//! Two registers, A and B, hold the top of the operand stack, and the processor's stack holds the rest:
//!
//! | state | 0 | 1 | 2 | 3 | 4 |
//! | --- | --- | --- | --- | --- | --- |
//! | top | memory | A | B | B | A |
//! | second | memory | memory | A | memory | B |
//!
//! A is `rax` or its twin `xmm0`, and B is `rbx` or `xmm1`, which gives the five states thirteen variants. Any
//! value may sit in either twin, as 64 bits; a 32-bit value is zero-extended, in memory too.

use std::fmt;

use super::finite::Finite;

finite_enums! {
    /// A register that caches an operand.
    Home { Rax, Xmm0, Rbx, Xmm1 }
}

/// Which operands are cached, and where.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct State(pub u8);

/// The cached operands of each state, the deepest first.
const HOMES: [&[Home]; 13] = {
    use Home::*;
    [
        &[],
        &[Rax],
        &[Xmm0],
        &[Rax, Rbx],
        &[Rax, Xmm1],
        &[Xmm0, Rbx],
        &[Xmm0, Xmm1],
        &[Rbx],
        &[Xmm1],
        &[Rbx, Rax],
        &[Rbx, Xmm0],
        &[Xmm1, Rax],
        &[Xmm1, Xmm0],
    ]
};

impl State {
    /// Everything is in memory, as calls and safepoints need it.
    pub const EMPTY: State = State(0);
    /// The top is in `rax`, where results and exceptions arrive.
    pub const RESULT: State = State(1);

    /// The cached operands, the deepest first.
    pub fn homes(self) -> &'static [Home] {
        HOMES[self.position()]
    }
}

impl Finite for State {
    const ALL: &[Self] = &{
        let (mut all, mut index) = ([State::EMPTY; HOMES.len()], 0);
        while index < all.len() {
            all[index] = State(index as u8);
            index += 1;
        }
        all
    };

    #[inline(always)]
    fn position(self) -> usize {
        self.0.into()
    }
}

impl fmt::Debug for State {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.homes().fmt(out)
    }
}
