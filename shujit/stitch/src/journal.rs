//! Tells a tool which snippets the stitcher has put where. Nothing is recorded without one.

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use jvm_runtime::{Class, Method};

use crate::table::Op;
pub use crate::table::State;

/// A tool that reads code. None of its methods may collect or call the stitcher.
pub trait Listener: Sync {
    /// Hears of a class before any of its methods is stitched.
    fn class_linked(&self, class: &'static Class);

    /// Whether it wants to hear of the code of `method`.
    fn wants(&self, method: &Method) -> bool;

    /// These snippets have just been written, their hot parts over `room`: a method, or a patch to one.
    fn written(&self, room: Range<usize>, pieces: Vec<Piece>);
}

pub(crate) static LISTENER: OnceLock<&'static dyn Listener> = OnceLock::new();

/// Sets the process's listener, unless it has one.
pub fn listen(listener: &'static dyn Listener) {
    LISTENER.get_or_init(|| listener);
}

/// What a snippet is there for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    /// The work of its instruction.
    Work,
    /// Brings the stack cache to another state.
    Transition,
    /// Part of the way from a switch to one of its targets.
    Trampoline,
    /// The call that starts a site.
    Guard,
    /// A call through an inline cache.
    CachedCall,
}

/// One copy of a snippet.
#[derive(Clone)]
pub struct Piece {
    pub(crate) op: Op,
    /// The instruction that it belongs to; `None` in the prologue.
    pub bci: Option<usize>,
    /// What it is there for.
    pub role: Role,
    /// The state of the stack cache before it, and after it.
    pub states: [State; 2],
    /// The addresses of its hot part and of its cold part.
    pub parts: [Range<usize>; 2],
}

impl Piece {
    /// The snippet's name in the table.
    pub fn snippet(&self) -> impl fmt::Debug + use<> {
        self.op
    }
}

/// The pieces of the code in the making. They count from the start of their part.
#[derive(Default)]
pub(crate) struct Journal {
    pub pieces: Vec<Piece>,
    /// The instruction that the next pieces belong to.
    pub bci: Option<usize>,
}

impl Journal {
    /// One for `method`, if a listener wants it.
    #[inline]
    pub fn of(method: &Method) -> Option<Box<Self>> {
        LISTENER.get()?.wants(method).then(Box::default)
    }

    #[cold]
    pub fn record(&mut self, op: Op, states: [State; 2], starts: [usize; 2], ends: [usize; 2]) {
        let role = match op {
            Op::Become(_) => Role::Transition,
            Op::CallCached(_) => Role::CachedCall,
            _ => Role::Work,
        };
        self.pieces.push(Piece { op, bci: self.bci, role, states, parts: [0, 1].map(|part| starts[part]..ends[part]) });
    }

    /// Gives `role` to the pieces from `offset` in the hot part on.
    #[cold]
    pub fn mark(&mut self, offset: usize, role: Role) {
        self.pieces
            .iter_mut()
            .rev()
            .take_while(|piece| piece.parts[0].start >= offset)
            .for_each(|piece| piece.role = role);
    }

    /// Hands the pieces over, now that the parts have these addresses.
    #[cold]
    pub fn deliver(&mut self, addresses: [usize; 2], hot_length: usize) {
        for (part, address) in self.pieces.iter_mut().flat_map(|piece| piece.parts.iter_mut().zip(addresses)) {
            *part = address + part.start..address + part.end;
        }
        let room = addresses[0]..addresses[0] + hot_length;
        LISTENER.get().expect("a journal has a listener").written(room, std::mem::take(&mut self.pieces));
    }
}
