//! Machine code whose registers are not yet chosen.
//!
//! What the allocator sees as one instruction is a sequence of [`Step`]s, which may have a slow path. That saves
//! the live registers itself, so the allocator never has to make room for it.

use std::ops::Range;

use regalloc2::{Block, InstRange, MachineEnv, Operand, PReg, PRegSet, RegClass, VReg};
use smallvec::SmallVec;

use super::assembler::{Label, Rm};
use super::opcodes::*;
use super::points::{Points, Role, Source};
use crate::ir::{Site, Value};

/// A register in a step.
#[derive(Clone, Copy)]
pub enum Reg {
    Fixed(Register),
    /// What the instruction's operand at this position was given. As an `Rm`, that may be a spill slot.
    Operand(u16),
}

impl From<Register> for Reg {
    fn from(register: Register) -> Self {
        Reg::Fixed(register)
    }
}

/// A machine instruction, or a note for the emitter.
#[derive(Clone, Copy)]
pub enum Step {
    Instruction {
        opcode: Opcode,
        register: Reg,
        extra: Reg,
        rm: Rm<Reg>,
        immediate: Immediate,
    },
    Constant(Reg, u64),
    /// Puts the address of this object in the scratch register, unless that has it still.
    Locate(Reg),
    SwapBytes(Reg, bool),
    ExtendSign(bool),
    /// `vzeroupper`, without which the SSE instructions of other code would be slow.
    ClearUpperLanes,
    /// The first labels are those of the blocks.
    Jump(Option<Flag>, Label),
    /// Ends a block.
    Branch(Flag, [Label; 2]),
    /// Ends a block with a jump, unless its target comes next.
    Continue(Label),
    Bind(Label),
    /// A label's address, as data.
    Address(Label),
    Call(usize),
    CallSelf,
    Return,
    Trap,
    /// Whether what follows is out of line.
    Cold(bool),
    /// Pushes the live registers.
    Save,
    Restore,
    /// Sets `rsp` from `rbp`.
    ResetStack,
    /// A point here; or, if it `is_fault`, one byte on, for the next instruction's fault.
    Point {
        site: Site,
        role: Role,
        handler: Option<Label>,
        is_fault: bool,
    },
}

impl Step {
    /// Whether the scratch register is sure to be as it was, if the code goes on after this step of `inst`.
    pub fn keeps_scratch(self, inst: &Inst) -> bool {
        let is_scratch = |reg: Reg| matches!(reg, Reg::Fixed(SCRATCH));
        match self {
            Step::Instruction { register, rm, .. } => {
                !is_scratch(register) && !matches!(rm, Rm::Register(reg) if is_scratch(reg))
            }
            Step::Constant(to, _) => !is_scratch(to),
            // Any other call that is no safepoint has clobbers, or else deoptimises.
            _ => !inst.is_safepoint,
        }
    }
}

/// What the allocator sees as one instruction.
pub struct Inst {
    pub steps: Range<u32>,
    pub operands: Range<u32>,
    pub clobbers: PRegSet,
    /// Its state, whose values are its last operands.
    pub state: Source,
    pub state_operands: u16,
    pub ends: Option<Ending>,
    /// Whether it has a `Role::Call`.
    pub is_safepoint: bool,
    /// What it was made for.
    pub node: Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Branch,
    Exit,
}

#[derive(Clone)]
pub struct LirBlock {
    pub insts: Range<usize>,
    pub predecessors: SmallVec<[Block; 4]>,
    pub successors: SmallVec<[Block; 4]>,
    pub parameters: Vec<VReg>,
    /// For its one successor's parameters.
    pub arguments: Vec<VReg>,
    pub frequency: f32,
    pub is_cold: bool,
    /// What its address is a multiple of.
    pub alignment: usize,
}

/// One piece of code. Its blocks are in the graph's `Order`.
#[derive(Default)]
pub struct Lir {
    pub blocks: Vec<LirBlock>,
    pub insts: Vec<Inst>,
    pub steps: Vec<Step>,
    pub operands: Vec<Operand>,
    /// By virtual register.
    pub is_reference: Vec<bool>,
    pub label_count: u32,
    /// Constants, which follow the code.
    pub pool: Vec<(Label, u64)>,
    /// The states' pieces.
    pub points: Points,
}

pub fn general(register: Register) -> PReg {
    PReg::new(register.into(), RegClass::Int)
}

pub fn vector_registers() -> PRegSet {
    (0..VECTOR_SCRATCH).map(|register| PReg::new(register.into(), RegClass::Float)).collect()
}

/// The registers that C code may change, and the others that are allocated.
pub const VOLATILE: [Register; 8] = [RAX, RCX, RDX, RSI, RDI, R8, R9, R10];
pub const PRESERVED: [Register; 4] = [RBX, R12, R13, R14];

pub fn machine() -> MachineEnv {
    let generals = VOLATILE.into_iter().chain(PRESERVED).map(general).collect();
    MachineEnv {
        preferred_regs_by_class: [generals, vector_registers(), PRegSet::empty()],
        non_preferred_regs_by_class: [PRegSet::empty(); 3],
        scratch_by_class: [Some(general(SCRATCH)), Some(PReg::new(VECTOR_SCRATCH.into(), RegClass::Float)), None],
        fixed_stack_slots: Vec::new(),
    }
}

impl Lir {
    /// Empty code for this many blocks, with about enough room for this many nodes.
    pub fn with_room(blocks: usize, nodes: usize) -> Self {
        let (insts, steps, operands) =
            (Vec::with_capacity(nodes), Vec::with_capacity(3 * nodes), Vec::with_capacity(4 * nodes));
        Self {
            blocks: Vec::with_capacity(blocks),
            insts,
            steps,
            operands,
            label_count: blocks as u32,
            ..Self::default()
        }
    }

    pub fn steps_of(&self, inst: &Inst) -> &[Step] {
        &self.steps[inst.steps.start as usize..inst.steps.end as usize]
    }
}

impl regalloc2::Function for Lir {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let insts = &self.blocks[block.index()].insts;
        InstRange::new(regalloc2::Inst::new(insts.start), regalloc2::Inst::new(insts.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].parameters
    }

    fn is_ret(&self, inst: regalloc2::Inst) -> bool {
        self.insts[inst.index()].ends == Some(Ending::Exit)
    }

    fn is_branch(&self, inst: regalloc2::Inst) -> bool {
        self.insts[inst.index()].ends == Some(Ending::Branch)
    }

    fn branch_blockparams(&self, block: Block, _: regalloc2::Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].arguments
    }

    fn inst_operands(&self, inst: regalloc2::Inst) -> &[Operand] {
        let operands = &self.insts[inst.index()].operands;
        &self.operands[operands.start as usize..operands.end as usize]
    }

    fn inst_clobbers(&self, inst: regalloc2::Inst) -> PRegSet {
        self.insts[inst.index()].clobbers
    }

    fn num_vregs(&self) -> usize {
        self.is_reference.len()
    }

    fn spillslot_size(&self, _: RegClass) -> usize {
        1
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].is_cold
    }
}
