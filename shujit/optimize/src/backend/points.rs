//! What the runtime must know of each place where the code calls out or may fault.

use std::ops::Range;

use jvm_classfile::Kind;
use jvm_runtime::Resume;

use super::opcodes::{REGISTER_COUNT, Register};
use crate::ir::{Reason, Site, VirtualObject};

/// Where, from `rbp`, a frame keeps its true return address once it is invalidated. Spill slots follow.
pub const SAVED_RETURN_ADDRESS: isize = -8;

/// A general register, a vector register or a word of the frame, numbered in that order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Location(pub u16);

impl Location {
    /// How many of them are registers.
    pub const REGISTERS: usize = 2 * REGISTER_COUNT as usize;

    /// A register of either sort.
    pub fn register(register: Register, is_vector: bool) -> Self {
        Self((register + u8::from(is_vector) * REGISTER_COUNT).into())
    }

    /// The word that is this many below the saved return address.
    pub fn slot(index: usize) -> Self {
        Self((Self::REGISTERS + index) as u16)
    }

    /// Its number.
    pub fn index(self) -> usize {
        self.0.into()
    }

    /// Where it is from `rbp`, unless it is a register.
    pub fn frame_offset(self) -> Option<isize> {
        let slot = self.index().checked_sub(Self::REGISTERS)?;
        Some(SAVED_RETURN_ADDRESS - ((slot + 1) * size_of::<u64>()) as isize)
    }
}

/// Where deoptimisation gets a value from.
#[derive(Clone, Copy)]
pub enum Source {
    Dead,
    /// A location. A point lists one for each distinct number, in the order in which a walk of its state meets them.
    Live(Kind, u16),
    /// A position in [`Points::pieces`].
    Piece(u16),
}

/// A part of a state. The inputs are a range of [`Points::sources`], laid out as in the graph.
pub enum Piece {
    Frame {
        site: Site,
        resume: Resume,
        locals: u16,
        inputs: Range<u32>,
    },
    Object {
        object: VirtualObject,
        inputs: Range<u32>,
    },
    SameObject(u32),
    /// An integer, and what to add to it.
    Sum(Source, i32),
    Bits(Kind, u64),
    /// The address of a root.
    Root(u32),
}

/// What the code does at a point.
#[derive(Clone, Copy)]
pub enum Role {
    /// It gives up, with all registers as they were.
    Exit(Reason),
    /// It waits for a call, with all values in the frame. The state lacks the result, if there is one of this kind.
    Call(Option<Kind>),
}

/// A place in the code.
pub struct Point {
    /// The return address, from the start of the code.
    pub offset: u32,
    /// Where an exception lands; 0 for nowhere.
    pub handler: u32,
    /// Where, in [`Points::locations`], its references start. The state's values follow.
    pub first_location: u32,
    pub reference_count: u16,
    pub site: Site,
    pub role: Role,
    /// Dead in an allocation that cannot deoptimise.
    pub state: Source,
}

/// The offsets of the code that takes a frame to the interpreter.
#[derive(Clone, Copy, Default)]
pub struct Tail {
    /// Where an exception lands. It is the first.
    pub throwing: u32,
    /// Where an invalidated frame's callee returns.
    pub invalidated: u32,
    /// Returns the interpreter's result. A frame that waits to come here stands for nothing any more.
    pub finished: u32,
}

/// All points of one piece of code.
#[derive(Default)]
pub struct Points {
    /// By offset.
    pub points: Vec<Point>,
    pub locations: Vec<Location>,
    pub pieces: Vec<Piece>,
    pub sources: Vec<Source>,
}

impl Points {
    /// The point with this offset.
    pub fn at(&self, offset: usize) -> Option<&Point> {
        self.points.binary_search_by_key(&offset, |point| point.offset as usize).ok().map(|found| &self.points[found])
    }

    /// The words of the frame that hold references at a point, and the locations of its state's values.
    pub fn locations_at(&self, point: &Point) -> (&[Location], &[Location]) {
        self.locations[point.first_location as usize..].split_at(point.reference_count.into())
    }

    /// A piece's inputs.
    pub fn inputs(&self, inputs: &Range<u32>) -> &[Source] {
        &self.sources[inputs.start as usize..inputs.end as usize]
    }
}
