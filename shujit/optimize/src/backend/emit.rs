//! Encoding allocated code, and noting its points.

use jvm_heap::layout::REF_SHIFT;
use regalloc2::{Allocation, Edit, Function, InstOrEdit, OperandKind, PRegSet, RegClass};

use super::assembler::{Address, Assembler, Label, Position, Rm};
use super::frame::{self, Frame};
use super::lir::{Inst, Lir, Reg, Step};
use super::liveness::{Live, Liveness, location_of};
use super::opcodes::*;
use super::packed::VZEROUPPER;
use super::points::{Location, Point, Points, Role, Tail};
use super::trail::{Mark, Purpose, Trail};
use crate::call_outs::Thunks;
use crate::ir::Value;

const WORD: i32 = size_of::<u64>() as i32;
/// A larger frame could pass the stack's reserve before it is checked.
const MOST_SLOTS: usize = 4096;

/// Code that is yet to be given an address.
pub struct Output {
    pub code: Assembler,
    pub points: Points,
    pub tail: Tail,
    /// Empty without `Options::keeps_marks`.
    pub marks: Vec<Mark>,
}

struct Emitter<'a> {
    lir: &'a Lir,
    code: Assembler,
    points: Points,
    /// For each point, where it is and where its exceptions land.
    positions: Vec<(Position, Option<Label>)>,
    slot_count: usize,
    /// By block, where a jump to it ends up: past those that only jump on.
    targets: Vec<usize>,
    /// The block that follows the current one.
    next: Option<Label>,
    /// Follows the other labels.
    start: Label,
    /// Whether the code that is being written runs with a frame.
    has_frame: bool,
    /// The registers that a slow path has pushed.
    saved: Vec<Location>,
    /// The register whose object's address is in the scratch register.
    located: Option<Register>,
    /// Where the last logical operation ended, its register and whether it was wide. It left the flags as `test` would.
    tested: Option<(usize, Register, bool)>,
    trail: Trail,
}

pub fn emit(mut lir: Lir, allocated: &regalloc2::Output, thunks: &Thunks, keeps_marks: bool) -> Option<Output> {
    if allocated.num_spillslots > MOST_SLOTS {
        return None;
    }
    let (points, lir) = (std::mem::take(&mut lir.points), &lir);
    let liveness = Liveness::of(lir, allocated);
    let frames = frame::plan(lir, allocated, &liveness);
    let mut emitter = Emitter {
        lir,
        code: Assembler::new(lir.label_count as usize + 1),
        points,
        positions: Vec::new(),
        slot_count: allocated.num_spillslots,
        targets: find_targets(lir, allocated, &liveness, &frames),
        next: None,
        start: Label(lir.label_count),
        has_frame: false,
        saved: Vec::new(),
        located: None,
        tested: None,
        trail: Trail::new(keeps_marks),
    };
    emitter.code.bind(emitter.start);
    let layout = super::layout::arrange(lir, &emitter.targets);
    for (position, &block) in layout.iter().enumerate() {
        emitter.next = layout.get(position + 1).map(|&next| Label(next as u32));
        emitter.trail.is_in_cold_block = lir.blocks[block].is_cold;
        emitter.has_frame = frames[block] == Frame::Inherited;
        let mut node = lir.insts[lir.blocks[block].insts.start].node;
        if lir.blocks[block].alignment > 1 {
            emitter.mark(Purpose::Padding, node);
            emitter.code.align(lir.blocks[block].alignment);
        }
        emitter.code.bind(Label(block as u32));
        (emitter.located, emitter.tested) = (None, None);
        if frames[block] == Frame::Made {
            emitter.prologue();
        }
        for item in liveness.code(lir, allocated, block) {
            match item {
                InstOrEdit::Edit(&Edit::Move { from, to }) => {
                    emitter.mark(Purpose::Move, node);
                    emitter.copy(from, to)
                }
                InstOrEdit::Inst(inst) => {
                    let (data, places) = (&lir.insts[inst.index()], allocated.inst_allocs(inst));
                    node = data.node;
                    lir.steps_of(data)
                        .iter()
                        .for_each(|&step| emitter.step(step, data, places, &liveness.across[inst.index()]));
                    let operands = lir.inst_operands(inst).iter().zip(places);
                    operands
                        .filter(|(operand, _)| operand.kind() == OperandKind::Def)
                        .for_each(|(_, &to)| emitter.overwrite(to));
                    emitter.located.take_if(|_| data.clobbers != PRegSet::empty());
                }
            }
        }
    }
    Some(emitter.finish(thunks))
}

fn find_targets(lir: &Lir, allocated: &regalloc2::Output, liveness: &Liveness, frames: &[Frame]) -> Vec<usize> {
    let only_jumps = |block: usize| {
        let insts = &lir.blocks[block].insts;
        let is_jump = insts.len() == 1 && matches!(lir.steps_of(&lir.insts[insts.start]), [Step::Continue(_)]);
        let is_header = lir.blocks[block].predecessors.iter().any(|before| before.index() >= block);
        is_jump && !is_header && frames[block] != Frame::Made && liveness.code(lir, allocated, block).count() == 1
    };
    let mut targets: Vec<usize> = (0..lir.blocks.len()).collect();
    for block in (1..lir.blocks.len()).rev().filter(|&block| only_jumps(block)) {
        targets[block] = targets[lir.blocks[block].successors[0].index()];
    }
    targets
}

fn operand_at(location: Location) -> Rm<Register> {
    match location.frame_offset() {
        Some(offset) => Rm::Memory(Address::at(RBP, offset as i32)),
        None => Rm::Register(location.0 as Register % REGISTER_COUNT),
    }
}

impl Emitter<'_> {
    #[inline]
    fn mark(&mut self, purpose: Purpose, node: Value) {
        self.trail.mark(&self.code, purpose, node, self.has_frame);
    }

    fn prologue(&mut self) {
        self.mark(Purpose::Entry, Value::NONE);
        self.code.push(RBP);
        self.has_frame = true;
        self.mark(Purpose::Entry, Value::NONE);
        self.code.simple(LOAD.wide(true), RBP, Rm::Register(RSP));
        self.set_stack(0);
    }

    /// Points `rsp` at the end of the frame, or this many words below it.
    fn set_stack(&mut self, words: usize) {
        let lowest = Location::slot(self.slot_count + words).frame_offset().expect("it is a slot") as i32 + WORD;
        self.code.simple(LEA.wide(true), RSP, Rm::Memory(Address::at(RBP, lowest)));
    }

    fn overwrite(&mut self, place: Allocation) {
        let is_there = |register: Register| location_of(place) == Location::register(register, false);
        self.located.take_if(|&mut object| is_there(object) || is_there(SCRATCH));
    }

    fn copy(&mut self, from: Allocation, to: Allocation) {
        self.overwrite(to);
        let is_vector = from.as_reg().or(to.as_reg()).is_some_and(|register| register.class() != RegClass::Int);
        let (load, store) = if is_vector { (VLOAD, VSTORE) } else { (LOAD.wide(true), STORE.wide(true)) };
        match (operand_at(location_of(from)), operand_at(location_of(to))) {
            (from @ Rm::Register(_), Rm::Register(to)) if is_vector => self.code.simple(VMOVAPS, to, from),
            (from, Rm::Register(to)) => self.code.simple(load, to, from),
            (Rm::Register(from), to) => self.code.simple(store, from, to),
            _ => unreachable!("the allocator moves between slots through a register"),
        }
    }

    fn target(&self, label: Label) -> Label {
        self.targets.get(label.0 as usize).map_or(label, |&block| Label(block as u32))
    }

    fn step(&mut self, step: Step, inst: &Inst, places: &[Allocation], live: &Live) {
        let operand = |reg: Reg| match reg {
            Reg::Fixed(register) => Rm::Register(register),
            Reg::Operand(position) => operand_at(location_of(places[usize::from(position)])),
        };
        let register = |reg: Reg| {
            if let Rm::Register(register) = operand(reg) { register } else { unreachable!("it needs a register") }
        };
        self.mark(Purpose::of(step), inst.node);
        self.located.take_if(|_| !step.keeps_scratch(inst));
        match step {
            Step::Locate(object) if self.located.replace(register(object)) == Some(register(object)) => {}
            Step::Locate(object) => {
                let address = Address { base: None, index: Some(register(object)), shift: REF_SHIFT as u8, offset: 0 };
                self.code.simple(LEA.wide(true), SCRATCH, Rm::Memory(address));
            }
            Step::Instruction { opcode, register: first, extra, rm, immediate } => {
                let rm = match rm {
                    Rm::Register(reg) => operand(reg),
                    Rm::Memory(Address { base, index, shift, offset }) => {
                        Rm::Memory(Address { base: base.map(register), index: index.map(register), shift, offset })
                    }
                    Rm::At(label) => Rm::At(label),
                };
                self.instruction(opcode, register(first), register(extra), rm, immediate);
            }
            Step::Constant(to, bits) => self.code.constant(register(to), bits),
            Step::SwapBytes(reg, is_wide) => self.code.swap_bytes(is_wide, register(reg)),
            Step::ExtendSign(is_wide) => self.code.extend_sign(is_wide),
            Step::ClearUpperLanes => self.code.raw(&VZEROUPPER),
            Step::Jump(flag, label) => self.code.jump(flag, self.target(label)),
            Step::Branch(flag, labels) => self.branch(flag, labels),
            Step::Continue(label) => self.continue_at(self.target(label)),
            Step::Bind(label) => {
                self.code.bind(label);
                self.tested = None;
            }
            Step::Address(label) => self.code.address_of(self.target(label)),
            Step::Call(address) => self.code.go_to(address, true),
            Step::CallSelf => self.code.call_label(self.start),
            Step::Return => self.code.leave(self.has_frame),
            Step::Trap => self.code.trap(),
            Step::Cold(is_cold) => self.code.set_cold(is_cold),
            Step::Save => self.save(live),
            Step::Restore => self.restore(),
            Step::ResetStack => self.set_stack(0),
            Step::Point { site, role, handler, is_fault } => {
                let first_location = self.points.locations.len();
                let in_frame = |location: Location| {
                    let pushed = self.saved.iter().position(|&saved| saved == location);
                    pushed.map_or(location, |position| Location::slot(self.slot_count + position))
                };
                if let Role::Call(_) = role {
                    self.points.locations.extend(live.references().map(in_frame));
                }
                let reference_count = (self.points.locations.len() - first_location) as u16;
                let values = &places[places.len() - usize::from(inst.state_operands)..];
                self.points.locations.extend(values.iter().map(|&place| in_frame(location_of(place))));
                let (offset, first_location, state) = (is_fault.into(), first_location as u32, inst.state);
                self.points.points.push(Point {
                    offset,
                    handler: 0,
                    first_location,
                    reference_count,
                    site,
                    role,
                    state,
                });
                self.positions.push((self.code.position(), handler));
            }
        }
    }

    fn instruction(
        &mut self,
        opcode: Opcode,
        register: Register,
        extra: Register,
        rm: Rm<Register>,
        immediate: Immediate,
    ) {
        let own = if let Rm::Register(own) = rm { Some(own) } else { None };
        let tests_itself = opcode == TEST.wide(opcode.is_wide) && own == Some(register);
        if tests_itself && self.tested == Some((self.code.size(), register, opcode.is_wide)) {
            return;
        }
        self.code.instruction(opcode, register, extra, rm, immediate);
        let is_form = |form: Opcode| opcode == form.wide(opcode.is_wide);
        let result = [Alu::And, Alu::Or, Alu::Xor].into_iter().find_map(|alu| match immediate {
            Immediate::None => is_form(alu.opcode()).then_some(register),
            Immediate::Byte(number) => own.filter(|_| is_form(alu.with(number.into()).0)),
            Immediate::Int(number) => own.filter(|_| is_form(alu.with(number).0)),
        });
        self.tested = result.map(|result| (self.code.size(), result, opcode.is_wide));
    }

    fn continue_at(&mut self, label: Label) {
        if self.next != Some(label) {
            self.code.jump(None, label);
        }
    }

    /// If neither side comes next, the likelier is reached with one jump.
    fn branch(&mut self, flag: Flag, sides: [Label; 2]) {
        let [if_true, if_false] = sides.map(|side| self.target(side));
        let [true_frequency, false_frequency] = sides.map(|side| self.lir.blocks[side.0 as usize].frequency);
        let is_backwards =
            self.next == Some(if_true) || (self.next != Some(if_false) && true_frequency < false_frequency);
        let (flag, taken, otherwise) =
            if is_backwards { (flag.negated(), if_false, if_true) } else { (flag, if_true, if_false) };
        self.code.jump(Some(flag), taken);
        self.continue_at(otherwise);
    }

    fn save(&mut self, live: &Live) {
        self.saved.extend(live.registers());
        let generals = self.saved.partition_point(|saved| saved.0 < REGISTER_COUNT.into());
        self.saved[..generals].iter().for_each(|saved| self.code.push(saved.0 as Register));
        self.move_vectors(VSTORE, generals, self.saved.len());
    }

    fn restore(&mut self) {
        let generals = self.saved.partition_point(|saved| saved.0 < REGISTER_COUNT.into());
        self.move_vectors(VLOAD, generals, generals);
        self.saved.drain(..).take(generals).rev().for_each(|saved| self.code.pop(saved.0 as Register));
    }

    /// Stores or loads the saved registers from `first` on, and leaves `words` below the frame.
    fn move_vectors(&mut self, opcode: Opcode, first: usize, words: usize) {
        // A signal handler leaves the 128 bytes below `rsp` alone, and they hold all vector registers.
        for (position, saved) in self.saved.iter().enumerate().skip(first) {
            self.code.simple(
                opcode,
                saved.0 as Register % REGISTER_COUNT,
                operand_at(Location::slot(self.slot_count + position)),
            );
        }
        if first < self.saved.len() {
            self.set_stack(words);
        }
    }

    fn tail(&mut self, thunks: &Thunks) -> Tail {
        // The last point's return address must come before the tail.
        self.code.set_cold(true);
        self.has_frame = true;
        self.mark(Purpose::Tail, Value::NONE);
        self.code.trap();
        let throwing = self.code.position();
        // What a slow path has pushed must stay above `rsp`.
        self.set_stack(Location::REGISTERS);
        self.code.go_to(thunks.resume_throwing, true);
        self.code.leave(true);
        let invalidated = self.code.position();
        self.code.go_to(thunks.resume, true);
        let finished = self.code.position();
        self.code.leave(true);
        let [throwing, invalidated, finished] =
            [throwing, invalidated, finished].map(|position| self.code.offset_of(position) as u32);
        Tail { throwing, invalidated, finished }
    }

    fn finish(mut self, thunks: &Thunks) -> Output {
        let tail = self.tail(thunks);
        self.mark(Purpose::Data, Value::NONE);
        for &(label, bits) in &self.lir.pool {
            self.code.bind(label);
            self.code.raw(&bits.to_le_bytes());
        }
        // A vector instruction reads a word past its constant.
        self.code.raw(&[0; WORD as usize]);
        for (point, &(position, handler)) in self.points.points.iter_mut().zip(&self.positions) {
            point.offset += self.code.offset_of(position) as u32;
            point.handler = handler.map_or(0, |label| self.code.offset_of_label(label) as u32);
        }
        let Points { points, locations, pieces, sources } = &mut self.points;
        points.sort_by_key(|point| point.offset);
        points.shrink_to_fit();
        locations.shrink_to_fit();
        pieces.shrink_to_fit();
        sources.shrink_to_fit();
        Output { marks: self.trail.finish(&self.code), code: self.code, points: self.points, tail }
    }
}
