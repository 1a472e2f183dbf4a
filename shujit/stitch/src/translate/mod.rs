//! From bytecodes to snippets, in one pass over the method.

mod calls;
mod counting;
mod entries;
mod flow;
mod hooked;
mod intrinsics;
mod operands;
mod scan;
mod shuffles;
mod sites;
mod switches;

use std::sync::atomic::AtomicU32;

use jvm_classfile::{BasicType, BinaryOp, Instruction, Kind};
use jvm_runtime::{Class, Method, Primitive};
use shujit_x64::{CodeCache, Data, InlineCache, float_remainder};

pub use entries::loop_entry;
use operands::Operand;
use scan::Target;
use shuffles::Categories;
pub use sites::Guards;

use crate::assembly::{Assembly, Label, Part};
use crate::frame::Frame;
use crate::journal::Journal;
use crate::profile::Profile;
use crate::stitched::{PlainAccess, Position, Site};
use crate::table::{Op, State, Width};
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

    /// Translates the whole method.
    pub fn translate_method(&mut self) -> Result<(), CacheFull> {
        let outline = scan::scan(self.method, &mut self.draft.targets);
        self.keeps_receiver = outline.keeps_receiver;
        self.draft.code.restart(State::EMPTY, self.bytecode.len());
        if self.tools.watch.is_some() {
            self.profile = Some(Profile::new(self.tools.cache, self.method).ok_or(CacheFull)?);
        }
        self.prologue(outline.is_leaf);
        while self.next < self.bytecode.len() {
            let instruction = self.advance();
            if self.draft.targets[self.bci].is_entered() {
                self.enter_block();
            }
            self.draft.code.attribute_to(self.bci);
            if self.is_reachable && self.profile.is_some() {
                self.translate_counting(instruction)?;
            } else if self.is_reachable {
                self.translate(instruction)?;
            }
        }
        Ok(())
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

    #[inline(always)]
    fn translate(&mut self, instruction: Instruction<'static>) -> Result<(), CacheFull> {
        use Instruction::*;
        match instruction {
            Nop => {}
            PushNull => self.defer(Operand::constant(Kind::Ref, 0)),
            PushInt(value) => self.defer(Operand::constant(Kind::Int, value.to_slot())),
            PushLong(value) => self.defer(Operand::constant(Kind::Long, value.to_slot())),
            PushFloat(value) => self.defer(Operand::constant(Kind::Float, value.to_slot())),
            PushDouble(value) => self.defer(Operand::constant(Kind::Double, value.to_slot())),
            Load(kind, slot) => self.defer(Operand::local(kind, slot.into())),
            Store(kind, slot) => self.store(kind, slot.into()),
            Increment(slot, amount) => self.increment(slot.into(), amount.into()),
            Shuffle(shuffle) => self.shuffle(shuffle),
            Binary(kind, operator) => self.binary(kind, operator),
            Negate(kind) => self.apply(Op::Negate(kind)),
            Convert(from, to) => self.apply(Op::Convert(from, to)),
            Compare(kind, if_nan) => self.compare(kind, if_nan),
            If(condition, target) => self.branch_if(condition, target),
            Goto(target) => self.goto(target),
            Switch(switch) => self.switch(switch)?,
            Return(kind) => self.leave(kind),
            Jsr(_) | Ret(_) => unreachable!("linking inlines subroutines"),
            _ => {
                self.note_position(self.bci);
                self.translate_fallible(instruction)?;
            }
        }
        Ok(())
    }

    /// The instructions that can trap or call out.
    fn translate_fallible(&mut self, instruction: Instruction<'static>) -> Result<(), CacheFull> {
        use Instruction::*;
        match instruction {
            ArrayLoad(element) => self.fuse(|source| Op::ArrayLoad(element, source), 0),
            ArrayStore(element) => self.array_store(element),
            ArrayLength => self.assuming_plain(|translator| translator.fuse(Op::ArrayLength, 0)),
            NewArray(element) => {
                self.fuse(|source| Op::NewArray(element, source), Class::primitive_array(element).id().into())
            }
            MonitorEnter => self.fuse(Op::MonitorEnter, 0),
            MonitorExit => self.fuse(Op::MonitorExit, 0),
            Throw => {
                self.fuse(Op::Throw, 0);
                self.is_reachable = false;
            }
            CheckCast(_) | InstanceOf(_) => self.test_class(instruction)?,
            _ => self.link(instruction)?,
        }
        Ok(())
    }

    fn store(&mut self, kind: Kind, slot: usize) {
        let offset = Frame::offset(slot) as i64;
        self.fuse(|source| Op::Store(kind, source, Width::of(offset)), offset);
    }

    fn increment(&mut self, slot: usize, amount: i64) {
        let offset = Frame::offset(slot) as i64;
        self.settle();
        self.draft.code.add_with(Op::Increment(Width::of(offset), Width::of(amount)), [offset, amount, 0]);
    }

    fn binary(&mut self, kind: Kind, operator: BinaryOp) {
        if matches!((kind, operator), (Kind::Int | Kind::Long, BinaryOp::Div | BinaryOp::Rem)) {
            self.note_position(self.bci);
            if matches!(self.waiting_constant(), Some(0 | -1)) {
                self.settle();
            }
        }
        self.fuse(|source| Op::Binary(kind, operator, source), float_remainder as *const () as i64);
    }

    /// `bastore` serves boolean arrays too, which keep only the lowest bit (JVMS 6.5).
    fn array_store(&mut self, element: BasicType) {
        let may_mask = element == BasicType::Byte && !matches!(self.waiting_constant(), Some(0 | 1));
        let element = if may_mask { BasicType::Boolean } else { element };
        self.fuse(|source| Op::ArrayStore(element, source), Class::primitive_array(BasicType::Boolean).id().into());
    }
}
