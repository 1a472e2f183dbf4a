//! From bytecodes to snippets, in one pass over the method.
//!
//! This file has the [`Translator`]'s state, and the others add to what it can do. `whole` and `patches` start a
//! translation; `instructions` hands each bytecode to the file of its subject; those build on `fusing`.

mod calls;
mod categories;
mod counting;
mod entries;
mod flow;
mod fusing;
mod hooked;
mod instructions;
mod intrinsics;
mod operand;
mod patches;
mod scan;
mod shuffles;
mod sites;
mod switches;
mod whole;

use std::sync::atomic::AtomicU32;

use jvm_classfile::Instruction;
use jvm_runtime::Method;
use shujit_x64::{CodeCache, Data, InlineCache};

use categories::Categories;
pub use entries::loop_entry;
use operand::Operand;
use scan::Target;

use crate::assembly::{Assembly, Label, Part};
use crate::frame::Frame;
use crate::guards::Guards;
use crate::journal::Journal;
use crate::profile::Profile;
use crate::stitched::{PlainAccess, Position, Site};
use crate::table::Op;
use crate::watch::Watch;

/// What stays the same for all methods.
pub struct Tools {
    pub cache: &'static CodeCache,
    pub guards: Guards,
    pub uses_intrinsics: bool,
    pub watch: Option<&'static Watch>,
}

/// The buffers of a translation, which are kept for the next.
#[derive(Default)]
pub struct Draft {
    pub code: Assembly,
    /// By bci. Its label has the same number.
    targets: Vec<Target>,
    /// Loads that wait for an instruction to be fused into; they are the top of the stack.
    waiting: Vec<Operand>,
    /// For each part.
    pub positions: [Vec<Position>; 2],
    pub handlers: Vec<Position>,
    pub loops: Vec<Position>,
    pub sites: Vec<Site>,
    pub plain_accesses: Vec<PlainAccess>,
    pub inline_caches: Vec<Data<InlineCache>>,
    /// They hold labels, until the code has an address.
    pub jump_tables: Vec<Data<AtomicU32>>,
}

/// There is no room for code or its data.
pub struct CacheFull;

/// The translation of one method, or of one of its sites.
pub struct Translator<'a> {
    tools: &'a Tools,
    draft: &'a mut Draft,
    method: &'static Method,
    bytecode: &'static [u8],
    frame: Frame,
    /// The instruction being translated, and the one after it.
    bci: usize,
    next: usize,
    /// Where the oldest waiting load is.
    waiting_since: usize,
    is_reachable: bool,
    /// Whether local 0 is `this` throughout.
    pub keeps_receiver: bool,
    /// Whether an instruction may get other code than its general form, which a site has room for.
    may_specialize: bool,
    categories: Categories,
    pub profile: Option<Profile>,
    /// A branch whose run is counted already.
    counted_ahead: Option<usize>,
}

impl<'a> Translator<'a> {
    pub fn new(tools: &'a Tools, draft: &'a mut Draft, method: &'static Method) -> Self {
        draft.code.journal = Journal::of(method);
        draft.waiting.clear();
        draft.positions.iter_mut().chain([&mut draft.handlers, &mut draft.loops]).for_each(Vec::clear);
        draft.sites.clear();
        draft.plain_accesses.clear();
        draft.inline_caches.clear();
        draft.jump_tables.clear();
        Self {
            tools,
            draft,
            method,
            bytecode: method.bytecode(),
            frame: Frame::of(method),
            bci: 0,
            next: 0,
            waiting_since: 0,
            is_reachable: true,
            keeps_receiver: false,
            may_specialize: true,
            categories: Categories::default(),
            profile: None,
            counted_ahead: None,
        }
    }

    #[inline(always)]
    fn advance(&mut self) -> Instruction<'static> {
        self.bci = self.next;
        let instruction;
        (instruction, self.next) = Instruction::decode(self.bytecode, self.bci);
        instruction
    }

    #[inline(always)]
    fn add(&mut self, op: Op) {
        self.draft.code.add(op);
    }

    /// Says that the code from here on belongs to `bci`. Whatever can trap or call out needs that.
    #[inline]
    fn note_position(&mut self, bci: usize) {
        for (positions, offset) in self.draft.positions.iter_mut().zip(self.draft.code.lengths()) {
            positions.pop_if(|last| last.offset as usize == offset);
            positions.push(Position { offset: offset as u32, bci: bci as u16 });
        }
    }

    /// The end of the hot part, as the entry of the current instruction.
    fn here(&self) -> Position {
        Position { offset: self.draft.code.part(Part::Hot).len() as u32, bci: self.bci as u16 }
    }

    fn label(bci: usize) -> Label {
        Label(bci as u32)
    }
}
