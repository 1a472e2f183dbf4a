//! A kernel's loop, as one instruction. The allocator only learns which vector registers it destroys.
//!
//! Both ends are done with shorter vectors. A masked access would have to wait for any recent store near it.

use jvm_classfile::{BasicType, Kind};
use regalloc2::{Operand, PReg, RegClass};

use super::Lowering;
use crate::backend::assembler::{Address, Rm};
use crate::backend::lir::{Reg, Step};
use crate::backend::opcodes::*;
use crate::backend::packed::*;
use crate::ir::{Action, Kernel, Line, Stream, Value, XMM_BYTES};

/// `vpshufd`'s orders that bring down the second long, and the second int.
const SECOND_LONG: i8 = 0b1110;
const SECOND_INT: i8 = 0b01;
/// A shorter run gains less from aligned stores than the branches cost.
const VECTORS_WORTH_ALIGNING: i32 = 3;

/// A kernel with its general registers.
struct Run<'a> {
    kernel: &'a Kernel,
    /// By input, where it is if it is a pointer.
    pointers: Vec<Option<Reg>>,
    /// How many turns are done; negated if the kernel descends, as the limit is.
    index: Reg,
    /// The last turn that a whole vector may start at.
    limit: Reg,
}

impl Run<'_> {
    /// Where the next `lanes` elements of a stream lie.
    fn address(&self, Stream { pointer, offset, stored }: Stream, lanes: usize) -> Address<Reg> {
        let offset = offset + if self.kernel.descends { (1 - lanes as i32) * stored.size() as i32 } else { 0 };
        Address { base: self.pointers[pointer], index: Some(self.index), shift: stored.size().ilog2() as u8, offset }
    }

    /// The first of these if the kernel ascends, and else the second.
    fn either<T>(&self, ascending: T, descending: T) -> T {
        if self.kernel.descends { descending } else { ascending }
    }
}

fn vector(register: Register) -> Rm<Reg> {
    Rm::Register(register.into())
}

impl Lowering<'_> {
    pub(super) fn lower_vector(&mut self, node: Value, kernel: &Kernel) {
        let inputs = self.graph.inputs(node);
        let [index, limit] = [(); 2].map(|()| {
            let temporary = self.new_register(Kind::Long);
            self.operand(Operand::reg_def_at_start(temporary))
        });
        let mut run = Run { kernel, pointers: vec![None; inputs.len()], index, limit };
        for (line, &register) in kernel.lines.iter().zip(&kernel.registers) {
            if register != VECTOR_SCRATCH {
                self.draft.clobbers.add(PReg::new(register.into(), RegClass::Float));
            }
            match line.action {
                Action::Broadcast(input) => {
                    let bits = self.read_any(inputs[input]);
                    self.op(VMOVD_IN.wide(line.lane.is_wide()), register, bits);
                    self.op(encode(kernel.isa, line.action, line.lane, kernel.lanes), register, vector(register));
                }
                Action::Load(Stream { pointer, .. }) | Action::Store(Stream { pointer, .. }) => {
                    run.pointers[pointer].get_or_insert_with(|| self.read(inputs[pointer]));
                }
                _ => {}
            }
        }

        let turns = self.read_any(inputs[inputs.len() - 1]);
        self.op(LOAD.wide(true), limit, turns);
        self.step(Step::Constant(index, 0));
        self.alu_with(Alu::Sub, true, Rm::Register(limit), kernel.lanes as i32);
        if kernel.total().is_none() {
            self.growing_vectors(&run);
        }
        if kernel.descends {
            self.unary(NEG.wide(true), Rm::Register(limit));
        }
        self.whole_vectors(&run);
        self.shrinking_vectors(&run);
        if let Some(total) = kernel.total() {
            let mut lanes = kernel.fewest_lanes();
            while lanes > 1 {
                lanes /= 2;
                self.fold_total(kernel, lanes);
            }
            let result = self.write(node);
            self.op(VMOVD_OUT.wide(total.lane.is_wide()), kernel.registers[total.operands[0]], Rm::Register(result));
        }
        self.step(Step::ClearUpperLanes);
    }

    /// In a long run, does at most one vector of each shorter size, until the first store is aligned.
    fn growing_vectors(&mut self, run: &Run<'_>) {
        let kernel = run.kernel;
        let store = |line: &Line| if let Action::Store(stream) = line.action { Some(stream) } else { None };
        let Some(leader) = kernel.lines.iter().find_map(store) else { return };
        let aligned = self.new_label();
        self.alu_with(Alu::Cmp, true, Rm::Register(run.limit), (VECTORS_WORTH_ALIGNING - 1) * kernel.lanes as i32);
        self.step(Step::Jump(Some(Flag::LESS), aligned));
        self.op(LEA, SCRATCH, Rm::Memory(run.address(leader, 0)));
        if !kernel.descends {
            self.unary(NEG, Rm::Register(SCRATCH.into()));
        }
        kernel.shorter_lanes().rev().for_each(|lanes| self.vector_if(run, lanes, lanes * leader.stored.size()));
        self.step(Step::Bind(aligned));
    }

    fn whole_vectors(&mut self, run: &Run<'_>) {
        let (again, done, compare) = (self.new_label(), self.new_label(), Alu::Cmp.opcode().wide(true));
        let has_room = run.either(Flag::LESS_EQUAL, Flag::GREATER_EQUAL);
        self.op(compare, run.index, Rm::Register(run.limit));
        self.step(Step::Jump(Some(has_room.negated()), done));
        self.step(Step::Bind(again));
        self.one_vector(run, run.kernel.lanes);
        self.op(compare, run.index, Rm::Register(run.limit));
        self.step(Step::Jump(Some(has_room), again));
        self.step(Step::Bind(done));
    }

    /// Does what is left, with at most one vector of each shorter size.
    fn shrinking_vectors(&mut self, run: &Run<'_>) {
        self.copy(SCRATCH, run.either(run.limit, run.index));
        self.op(Alu::Sub.opcode(), SCRATCH, Rm::Register(run.either(run.index, run.limit)));
        for lanes in run.kernel.shorter_lanes() {
            self.fold_total(run.kernel, lanes);
            self.vector_if(run, lanes, lanes);
        }
    }

    /// Does one vector if the scratch register has this bit.
    fn vector_if(&mut self, run: &Run<'_>, lanes: usize, bit: usize) {
        let past = self.new_label();
        self.with_number(TEST_IMMEDIATE, Rm::Register(SCRATCH.into()), Immediate::Int(bit as i32));
        self.step(Step::Jump(Some(Flag::EQUAL), past));
        self.one_vector(run, lanes);
        self.step(Step::Bind(past));
    }

    /// Does this many turns.
    fn one_vector(&mut self, run: &Run<'_>, lanes: usize) {
        let kernel = run.kernel;
        for (line, &own) in kernel.lines.iter().zip(&kernel.registers) {
            let opcode = encode(kernel.isa, line.action, line.lane, lanes);
            let operand = |side: usize| kernel.registers[line.operands[side]];
            match line.action {
                Action::Broadcast(_) => {}
                Action::Load(stream) | Action::Store(stream) => {
                    self.op(opcode, own, Rm::Memory(run.address(stream, lanes)))
                }
                Action::Combine(_) => self.vex(opcode, own, operand(0), vector(operand(1))),
                Action::Accumulate(_) => self.vex(opcode, operand(0), operand(0), vector(operand(1))),
                Action::Convert(_) if line.lane == BasicType::Int => self.op(opcode, operand(0), vector(own)),
                Action::Convert(_) | Action::Sqrt => self.op(opcode, own, vector(operand(0))),
            }
        }
        self.alu_with(run.either(Alu::Add, Alu::Sub), true, Rm::Register(run.index), lanes as i32);
    }

    /// Combines the two halves of the kernel's total, if it has one, which leaves this many lanes.
    fn fold_total(&mut self, kernel: &Kernel, lanes: usize) {
        let Some((line, &spare)) = kernel.total().zip(kernel.registers.last()) else { return };
        let (total, half) = (kernel.registers[line.operands[0]], lanes * line.lane.size());
        if half >= XMM_BYTES {
            self.instruction(extract_half(kernel.isa, 2 * half), total, 0, vector(spare), Immediate::Byte(1));
        } else {
            let order = if 2 * half == XMM_BYTES { SECOND_LONG } else { SECOND_INT };
            self.instruction(VPSHUFD, spare, 0, vector(total), Immediate::Byte(order));
        }
        self.vex(encode(kernel.isa, line.action, line.lane, lanes), total, total, vector(spare));
    }
}
