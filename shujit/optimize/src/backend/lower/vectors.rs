//! A kernel's loop, as one instruction. The allocator only learns which vector registers it destroys.

use jvm_classfile::{BasicType, Kind};
use regalloc2::{Operand, PReg, RegClass};

use super::Lowering;
use crate::backend::assembler::{Address, Rm};
use crate::backend::lir::{Reg, Step};
use crate::backend::opcodes::*;
use crate::backend::packed::*;
use crate::ir::{Action, Combine, Isa, Kernel, Stream, Value, XMM_BYTES};

/// `vpshufd`'s orders that bring down the second long, and the second int.
const SECOND_LONG: i8 = 0b1110;
const SECOND_INT: i8 = 0b01;
/// Aligning takes masks. A masked access waits for any recent store near it, which a shorter run cannot afford.
const VECTORS_WORTH_ALIGNING: i32 = 20;

/// A kernel with its general registers.
struct Run<'a> {
    kernel: &'a Kernel,
    /// By input, where it is if it is a pointer.
    pointers: Vec<Option<Reg>>,
    /// The turn in the first lane.
    index: Reg,
    limit: Reg,
}

impl Run<'_> {
    fn address(&self, Stream { pointer, offset, stored }: Stream) -> Address<Reg> {
        Address { base: self.pointers[pointer], index: Some(self.index), shift: stored.size().ilog2() as u8, offset }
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

        let (turns, done) = (self.read_any(inputs[inputs.len() - 1]), self.new_label());
        self.op(LOAD.wide(true), limit, turns);
        self.op(TEST.wide(true), limit, Rm::Register(limit));
        self.step(Step::Jump(Some(Flag::EQUAL), done));
        match kernel.isa {
            Isa::Avx2 => self.shrinking_vectors(&run),
            Isa::Avx512 if kernel.accumulates() => self.aligned_vectors(&run),
            Isa::Avx512 => {
                let long = self.new_label();
                self.alu_with(Alu::Cmp, true, Rm::Register(limit), VECTORS_WORTH_ALIGNING * kernel.lanes as i32);
                self.step(Step::Jump(Some(Flag::GREATER_EQUAL), long));
                self.shrinking_vectors(&run);
                self.step(Step::Jump(None, done));
                self.step(Step::Bind(long));
                self.aligned_vectors(&run);
            }
        }
        self.step(Step::Bind(done));
        if let Some(last) = kernel.lines.last()
            && let Action::Accumulate(how) = last.action
        {
            let registers = [0, 1].map(|side| kernel.registers[last.operands[side]]);
            self.combine_lanes(node, kernel, how, last.lane, registers);
        }
        self.step(Step::ClearUpperLanes);
    }

    /// Does whole vectors, and then at most one of each shorter size.
    fn shrinking_vectors(&mut self, run: &Run<'_>) {
        let Run { kernel, index, limit, .. } = *run;
        let (again, rest) = (self.new_label(), self.new_label());
        self.step(Step::Constant(index, 0));
        self.alu_with(Alu::Sub, true, Rm::Register(limit), kernel.lanes as i32);
        self.step(Step::Jump(Some(Flag::LESS), rest));
        self.step(Step::Bind(again));
        self.one_vector(run, kernel.lanes, false);
        self.advance(run);
        self.step(Step::Jump(Some(Flag::LESS_EQUAL), again));
        self.step(Step::Bind(rest));
        for lanes in (1..).map(|halvings| kernel.lanes >> halvings).take_while(|&lanes| lanes >= kernel.fewest_lanes()) {
            let past = self.new_label();
            self.with_number(TEST_IMMEDIATE, Rm::Register(limit), Immediate::Int(lanes as i32));
            self.step(Step::Jump(Some(Flag::EQUAL), past));
            self.one_vector(run, lanes, false);
            self.alu_with(Alu::Add, true, Rm::Register(index), lanes as i32);
            self.step(Step::Bind(past));
        }
    }

    /// Starts before the first turn, so that the first store is aligned, and masks the lanes outside at both ends.
    fn aligned_vectors(&mut self, run: &Run<'_>) {
        let Run { kernel, index, limit, .. } = *run;
        let (again, last, lanes) = (self.new_label(), self.new_label(), kernel.lanes as i32);
        let streams = kernel.lines.iter().filter_map(|line| match line.action {
            Action::Store(stream) => Some((0, stream)),
            Action::Load(stream) => Some((1, stream)),
            _ => None,
        });
        let (_, leader) = streams.min_by_key(|&(rank, _)| rank).expect("a kernel has a stream");
        let start = run.address(leader);
        self.op(LEA, index, Rm::Memory(Address { index: None, shift: 0, ..start }));
        self.shift_by(SHR_IMMEDIATE, index, start.shift.into());
        self.alu_with(Alu::And, false, Rm::Register(index), lanes - 1);
        self.step(Step::Constant(SCRATCH.into(), u64::MAX));
        self.vex(SHLX.wide(true), SCRATCH, index, Rm::Register(SCRATCH.into()));
        self.unary(NEG.wide(true), Rm::Register(index));
        self.alu_with(Alu::Sub, true, Rm::Register(limit), lanes);
        self.op(Alu::Cmp.opcode().wide(true), index, Rm::Register(limit));
        self.step(Step::Jump(Some(Flag::GREATER_EQUAL), last));

        self.one_vector(run, kernel.lanes, true);
        self.step(Step::Constant(SCRATCH.into(), u64::MAX));
        self.advance(run);
        self.step(Step::Jump(Some(Flag::GREATER_EQUAL), last));
        self.step(Step::Bind(again));
        self.one_vector(run, kernel.lanes, false);
        self.advance(run);
        self.step(Step::Jump(Some(Flag::LESS), again));

        self.step(Step::Bind(last));
        self.alu_with(Alu::Add, true, Rm::Register(limit), lanes);
        self.op(Alu::Sub.opcode().wide(true), limit, Rm::Register(index));
        self.vex(BZHI, SCRATCH, limit, Rm::Register(SCRATCH.into()));
        self.one_vector(run, kernel.lanes, true);
    }

    /// Moves to the next vector, and compares with the limit.
    fn advance(&mut self, run: &Run<'_>) {
        self.alu_with(Alu::Add, true, Rm::Register(run.index), run.kernel.lanes as i32);
        self.op(Alu::Cmp.opcode().wide(true), run.index, Rm::Register(run.limit));
    }

    /// If it `is_masked`, only the lanes whose bits are set in the scratch register touch memory or the total.
    fn one_vector(&mut self, run: &Run<'_>, lanes: usize, is_masked: bool) {
        let kernel = run.kernel;
        if is_masked {
            self.op(KMOVQ_IN, MASK, Rm::Register(SCRATCH.into()));
        }
        for (line, &own) in kernel.lines.iter().zip(&kernel.registers) {
            let opcode = encode(kernel.isa, line.action, line.lane, lanes);
            let masked = |clears: bool| if is_masked { opcode.masked(clears) } else { opcode };
            let operand = |side: usize| kernel.registers[line.operands[side]];
            match line.action {
                Action::Broadcast(_) => {}
                Action::Load(stream) => self.op(masked(true), own, Rm::Memory(run.address(stream))),
                Action::Store(stream) => self.op(masked(false), own, Rm::Memory(run.address(stream))),
                Action::Combine(_) => self.vex(opcode, own, operand(0), vector(operand(1))),
                Action::Accumulate(_) => self.vex(masked(false), own, own, vector(operand(1))),
                Action::Convert(_) if line.lane == BasicType::Int => self.op(opcode, operand(0), vector(own)),
                Action::Convert(_) | Action::Sqrt => self.op(opcode, own, vector(operand(0))),
            }
        }
    }

    /// Folds the total in half until one lane is left, which is the node's result.
    fn combine_lanes(&mut self, node: Value, kernel: &Kernel, how: Combine, lane: BasicType, registers: [Register; 2]) {
        let ([total, spare], isa, mut bytes) = (registers, kernel.isa, kernel.lanes * lane.size());
        while bytes > lane.size() {
            if bytes > XMM_BYTES {
                self.instruction(extract_half(isa, bytes), total, 0, vector(spare), Immediate::Byte(1));
            } else {
                let order = if bytes == XMM_BYTES { SECOND_LONG } else { SECOND_INT };
                self.instruction(VPSHUFD, spare, 0, vector(total), Immediate::Byte(order));
            }
            bytes /= 2;
            let opcode = encode(isa, Action::Combine(how), lane, bytes.max(XMM_BYTES) / lane.size());
            self.vex(opcode, total, total, vector(spare));
        }
        let result = self.write(node);
        self.op(VMOVD_OUT.wide(lane.is_wide()), total, Rm::Register(result));
    }
}
