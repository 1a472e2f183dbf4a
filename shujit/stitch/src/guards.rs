//! What a site's guard calls.

use shujit_x64::{CallOutFunction, CodeCache, Space};

use crate::assembly::{Assembly, Part};
use crate::table::{Finite, Op, State};

/// For each state, the code round a guard's call-out. It has the cache in memory meanwhile, for the collector.
pub struct Guards {
    space: Space,
    _call_out: Space,
    /// By state, where a guard calls, and where its call-out returns with the site's address in `r10`.
    offsets: Vec<[usize; 2]>,
}

impl Guards {
    /// A guard is a `call` of this many bytes.
    pub const BYTES: usize = 5;
    /// Replaces its first byte, and makes it `test eax, imm32`.
    pub const HARMLESS: u8 = 0xa9;

    /// For guards that call out to `function`; `None` if there is no room.
    pub fn new(cache: &'static CodeCache, function: CallOutFunction) -> Option<Self> {
        let (call_out, mut code) = (cache.thunk(function)?, Assembly::default());
        let assemble = |&state: &State| {
            let entry = code.part(Part::Hot).len();
            code.state = state;
            code.add(Op::SpillUnderReturn);
            code.add_with(Op::JumpAddress, [call_out.range().start as i64, 0, 0]);
            let exit = code.part(Part::Hot).len();
            code.change_state(state);
            code.add(Op::Resume);
            [entry, exit]
        };
        let offsets = State::ALL.iter().map(assemble).collect();
        Some(Self { space: code.install(cache)?, _call_out: call_out, offsets })
    }

    /// What a guard calls in `state`.
    pub fn entry(&self, state: State) -> usize {
        self.space.range().start + self.offsets[state.position()][0]
    }

    /// The code that puts the cache back in `state`, and jumps to `r10`.
    pub fn exit(&self, state: State) -> usize {
        self.space.range().start + self.offsets[state.position()][1]
    }
}
