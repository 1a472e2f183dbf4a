//! Putting one instruction together: its operands and its steps.

use jvm_classfile::Kind;
use regalloc2::{Operand, OperandConstraint, OperandKind, OperandPos, PRegSet, RegClass, VReg};

use super::Lowering;
use crate::backend::assembler::{Address, Label, Rm};
use crate::backend::lir::{Ending, Inst, Reg, Step, general};
use crate::backend::opcodes::*;
use crate::backend::points::{Role, Source};
use crate::ir::{Op, Value};

impl Lowering<'_> {
    pub(super) fn is_wide(&self, value: Value) -> bool {
        self.graph[value].kind.is_wide()
    }

    pub(super) fn new_register(&mut self, kind: Kind) -> VReg {
        let class = if matches!(kind, Kind::Float | Kind::Double) { RegClass::Float } else { RegClass::Int };
        self.lir.is_reference.push(kind == Kind::Ref);
        VReg::new(self.lir.is_reference.len() - 1, class)
    }

    pub(super) fn new_label(&mut self) -> Label {
        self.lir.label_count += 1;
        Label(self.lir.label_count - 1)
    }

    /// The virtual register of a node's result.
    pub(super) fn register_of(&mut self, value: Value) -> VReg {
        let register = self.registers[value.index()].unwrap_or_else(|| self.new_register(self.graph[value].kind));
        *self.registers[value.index()].insert(register)
    }

    /// Makes instructions that go before the one that is being put together.
    fn beforehand<R>(&mut self, make: impl FnOnce(&mut Self) -> R) -> R {
        let waiting = std::mem::replace(&mut self.draft, self.spare.pop().unwrap_or_default());
        let result = make(self);
        self.spare.push(std::mem::replace(&mut self.draft, waiting));
        result
    }

    /// A virtual register that holds a value now. A constant gets a new one each time.
    pub(super) fn register_for(&mut self, value: Value) -> VReg {
        if self.graph[value].op.is_constant() {
            return self.beforehand(|this| this.load_constant(value));
        } else if self.deferred.take_if(|deferred| *deferred == value).is_some() {
            self.beforehand(|this| this.lower_node(value));
        }
        self.register_of(value)
    }

    fn load_constant(&mut self, value: Value) -> VReg {
        let (kind, register) = (self.graph[value].kind, self.new_register(self.graph[value].kind));
        let to = self.operand(Operand::reg_def(register));
        match (self.number(value), register.class()) {
            (Some(bits), RegClass::Int) => self.step(Step::Constant(to, bits)),
            (Some(0), _) => self.vex(VXORPS, to, to, Rm::Register(to)),
            (_, class) => {
                let from = self.read_any(value);
                self.op(if class == RegClass::Int { LOAD } else { VLOAD.double(kind.is_wide()) }, to, from);
            }
        }
        self.finish(None);
        register
    }

    /// The bits of a constant that never changes.
    pub(super) fn number(&self, value: Value) -> Option<u64> {
        if let Op::Class(class) = self.graph[value].op { Some(class.id().into()) } else { self.graph.bits(value) }
    }

    /// A constant that fits an instruction of its own width.
    pub(super) fn immediate(&self, value: Value) -> Option<i32> {
        let bits = self.number(value)?;
        if self.is_wide(value) { i32::try_from(bits as i64).ok() } else { Some(bits as i32) }
    }

    /// A constant in memory.
    pub(super) fn pooled(&mut self, bits: u64) -> Rm<Reg> {
        let known = self.lir.pool.iter().find(|&&(_, pooled)| pooled == bits).map(|&(label, _)| label);
        Rm::At(known.unwrap_or_else(|| {
            let label = self.new_label();
            self.lir.pool.push((label, bits));
            label
        }))
    }

    pub(super) fn operand(&mut self, operand: Operand) -> Reg {
        self.draft.operands.push(operand);
        Reg::Operand(self.draft.operands.len() as u16 - 1)
    }

    pub(super) fn use_with(&mut self, value: Value, how: impl FnOnce(VReg) -> Operand) -> Reg {
        let register = self.register_for(value);
        self.operand(how(register))
    }

    /// A value in a register, which the result may take over.
    pub(super) fn read(&mut self, value: Value) -> Reg {
        self.use_with(value, Operand::reg_use)
    }

    /// A value in a register that stays so throughout.
    pub(super) fn read_late(&mut self, value: Value) -> Reg {
        self.use_with(value, Operand::reg_use_at_end)
    }

    pub(super) fn read_in(&mut self, value: Value, register: Register) -> Reg {
        self.use_with(value, |own| Operand::reg_fixed_use(own, general(register)))
    }

    /// A value in a register or in memory.
    pub(super) fn read_any(&mut self, value: Value) -> Rm<Reg> {
        match (self.graph[value].op, self.number(value)) {
            (Op::Object(root), _) => Rm::Memory(Address::absolute(root.address as i32)),
            (_, Some(bits)) => self.pooled(bits),
            _ => self.take_deferred_load(value).unwrap_or_else(|| Rm::Register(self.use_with(value, Operand::any_use))),
        }
    }

    pub(super) fn define_with(&mut self, value: Value, how: impl FnOnce(VReg) -> Operand) -> Reg {
        let register = self.register_of(value);
        self.operand(how(register))
    }

    /// The result, which is written after the inputs are read.
    pub(super) fn write(&mut self, value: Value) -> Reg {
        self.define_with(value, Operand::reg_def)
    }

    /// The result, in a register that no input has.
    pub(super) fn write_early(&mut self, value: Value) -> Reg {
        self.define_with(value, Operand::reg_def_at_start)
    }

    pub(super) fn write_in(&mut self, value: Value, register: Register) -> Reg {
        self.define_with(value, |own| Operand::reg_fixed_def(own, general(register)))
    }

    /// The result, in a register that starts out with `input`.
    pub(super) fn update(&mut self, value: Value, input: Value) -> Reg {
        self.read(input);
        let position = self.draft.operands.len() - 1;
        self.define_with(value, |own| Operand::reg_reuse_def(own, position))
    }

    pub(super) fn clobber(&mut self, register: Register) {
        self.draft.clobbers.add(general(register));
    }

    pub(super) fn step(&mut self, step: Step) {
        self.draft.steps.push(step);
    }

    pub(super) fn instruction(
        &mut self,
        opcode: Opcode,
        register: impl Into<Reg>,
        extra: impl Into<Reg>,
        rm: Rm<Reg>,
        immediate: Immediate,
    ) {
        self.step(Step::Instruction { opcode, register: register.into(), extra: extra.into(), rm, immediate });
    }

    pub(super) fn op(&mut self, opcode: Opcode, register: impl Into<Reg>, rm: Rm<Reg>) {
        self.instruction(opcode, register, 0, rm, Immediate::None);
    }

    pub(super) fn vex(&mut self, opcode: Opcode, register: impl Into<Reg>, extra: impl Into<Reg>, rm: Rm<Reg>) {
        self.instruction(opcode, register, extra, rm, Immediate::None);
    }

    pub(super) fn unary(&mut self, opcode: Opcode, rm: Rm<Reg>) {
        self.op(opcode, 0, rm);
    }

    pub(super) fn with_number(&mut self, opcode: Opcode, rm: Rm<Reg>, immediate: Immediate) {
        self.instruction(opcode, 0, 0, rm, immediate);
    }

    pub(super) fn alu_with(&mut self, alu: Alu, is_wide: bool, rm: Rm<Reg>, number: i32) {
        let (opcode, immediate) = alu.with(number);
        self.with_number(opcode.wide(is_wide), rm, immediate);
    }

    pub(super) fn shift_by(&mut self, opcode: Opcode, register: impl Into<Reg>, count: u32) {
        self.with_number(opcode, Rm::Register(register.into()), Immediate::Byte(count as i8));
    }

    pub(super) fn copy(&mut self, to: impl Into<Reg>, from: impl Into<Reg>) {
        self.op(LOAD.wide(true), to, Rm::Register(from.into()));
    }

    /// Adds steps to the cold part, at a label.
    pub(super) fn out_of_line(&mut self, label: Label, steps: impl FnOnce(&mut Self)) {
        self.step(Step::Cold(true));
        self.step(Step::Bind(label));
        steps(self);
        self.step(Step::Cold(false));
    }

    /// On a condition, runs steps out of line and comes back to the label that is returned.
    pub(super) fn detour(&mut self, flag: Flag, steps: impl FnOnce(&mut Self, Label)) -> Label {
        let (away, back) = (self.new_label(), self.new_label());
        self.step(Step::Jump(Some(flag), away));
        self.out_of_line(away, |this| {
            steps(this, back);
            this.step(Step::Jump(None, back));
        });
        back
    }

    /// Notes that the code has just called out for a node.
    pub(super) fn point(&mut self, node: Value, role: Role, handler: Option<Label>) {
        self.note(node, role, handler, false);
    }

    pub(super) fn note(&mut self, node: Value, role: Role, handler: Option<Label>, is_fault: bool) {
        self.draft.state = self.graph[node].state;
        self.draft.is_safepoint |= matches!(role, Role::Call(_));
        self.step(Step::Point { site: self.graph[node].site, role, handler, is_fault });
    }

    /// Adds the instruction to the code.
    pub(super) fn finish(&mut self, ends: Option<Ending>) {
        let (own, is_safepoint) = (self.draft.operands.len(), std::mem::take(&mut self.draft.is_safepoint));
        let clobbers = std::mem::take(&mut self.draft.clobbers);
        let state = match std::mem::take(&mut self.draft.state) {
            Value::NONE => Source::Dead,
            state => self.use_state(state, is_safepoint || clobbers != PRegSet::empty()),
        };
        if self.draft.steps.is_empty() && self.draft.operands.is_empty() {
            return;
        } else if is_safepoint {
            self.fresh = None;
        }
        let (lir, state_operands) = (&mut self.lir, (self.draft.operands.len() - own) as u16);
        let (first_step, first_operand) = (lir.steps.len() as u32, lir.operands.len() as u32);
        lir.steps.append(&mut self.draft.steps);
        lir.operands.append(&mut self.draft.operands);
        let (steps, operands) = (first_step..lir.steps.len() as u32, first_operand..lir.operands.len() as u32);
        lir.insts.push(Inst { steps, operands, clobbers, state, state_operands, ends, is_safepoint, node: self.node });
    }

    /// Adds a state's values to the operands. If `is_late`, they outlast what the instruction writes.
    fn use_state(&mut self, state: Value, is_late: bool) -> Source {
        self.use_values(state, if is_late { OperandPos::Late } else { OperandPos::Early });
        self.states.describe(self.graph, &mut self.lir.points, state)
    }

    fn use_values(&mut self, value: Value, position: OperandPos) {
        let (graph, user) = (self.graph, self.lir.insts.len() as u32);
        if graph[value].op.floats() {
            graph
                .inputs(value)
                .iter()
                .filter(|input| input.exists())
                .for_each(|&input| self.use_values(input, position));
        } else if self.states.is_first_use(value, user) {
            let register = self.register_of(value);
            self.operand(Operand::new(register, OperandConstraint::Any, OperandKind::Use, position));
        }
    }
}
