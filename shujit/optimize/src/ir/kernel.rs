//! The straight-line program that an [`Op::Vector`](super::Op::Vector) runs on several turns of a loop at once.

use jvm_classfile::{BasicType, BinaryOp};

/// The vector registers that both instruction sets can name.
const REGISTERS: u8 = 16;

/// The size of the shortest vector register.
pub const XMM_BYTES: usize = 16;
/// The fewest bytes that one instruction moves between a vector register and memory.
const SHORTEST_MOVE: usize = 4;

/// A set of vector instructions.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Isa {
    Avx2,
    /// With its BW, DQ and VL parts.
    Avx512,
}

impl Isa {
    /// The best that the processor has, within the limit of `-XX:UseAVX`.
    pub fn detect(highest_level: Option<u8>) -> Option<Self> {
        use std::arch::is_x86_feature_detected as has;
        match highest_level.unwrap_or(u8::MAX) {
            3.. if has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl") => Some(Isa::Avx512),
            2.. if has!("avx2") => Some(Isa::Avx2),
            _ => None,
        }
    }

    /// The size of a register.
    pub fn bytes(self) -> usize {
        match self {
            Isa::Avx2 => 32,
            Isa::Avx512 => 64,
        }
    }

    /// Whether one instruction does this to lanes of this type.
    pub fn has(self, action: Action, lane: BasicType) -> bool {
        use BasicType::{Byte, Double, Float, Int, Long};
        use BinaryOp::{Add, And, Div, Mul, Or, Rem, Shl, Shr, Sub, Ushr, Xor};
        let (is_floating, is_full) = (matches!(lane, Float | Double), self == Isa::Avx512);
        match action {
            Action::Broadcast(_) | Action::Load(_) | Action::Sqrt => true,
            Action::Store(stream) => is_full || stream.stored.size() == lane.size(),
            // Java saturates where the processor does not.
            Action::Convert(Float | Double) => is_floating,
            Action::Convert(from) => is_full || from == Int,
            Action::Combine(how) | Action::Accumulate(how) => match how {
                Combine::Binary(Add | Sub | And | Or | Xor) => true,
                Combine::Binary(Mul) => lane != Byte && (is_full || lane != Long),
                Combine::Binary(Div) => is_floating,
                Combine::Binary(Rem) => false,
                // AVX-512 compares into mask registers.
                Combine::Equal | Combine::Greater => !is_full && matches!(lane, Int | Long),
                Combine::Binary(Shl | Ushr) => matches!(lane, Int | Long),
                Combine::Binary(Shr) | Combine::Min | Combine::Max => lane == Int || (is_full && lane == Long),
            },
        }
    }
}

/// Consecutive elements, one for each turn.
#[derive(Clone, Copy, Debug)]
pub struct Stream {
    /// Which of the node's inputs is the address that `offset` counts from.
    pub pointer: usize,
    pub offset: i32,
    pub stored: BasicType,
}

/// An operation on two lanes. A shift's count is as wide as its value, and within range.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Combine {
    Binary(BinaryOp),
    Min,
    Max,
    /// All bits if so, else none.
    Equal,
    Greater,
}

/// What a line does. Its operands are listed in brackets.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// The bits of this input of the node, in every lane. It is done once, before the first turn.
    Broadcast(usize),
    Load(Stream),
    /// [value]
    Store(Stream),
    /// [left, right]
    Combine(Combine),
    /// [value]
    Sqrt,
    /// From this type. [value]
    Convert(BasicType),
    /// Updates a broadcast that nothing else uses, whose lanes are combined into the node's result. [total, value]
    Accumulate(Combine),
}

/// One step of a kernel.
pub struct Line {
    pub action: Action,
    pub lane: BasicType,
    /// The positions of earlier lines.
    pub operands: Vec<usize>,
}

/// A loop's body, for vectors.
pub struct Kernel {
    pub isa: Isa,
    /// How many turns it does at once.
    pub lanes: usize,
    /// Whether each turn takes the element below that of the last.
    pub descends: bool,
    pub lines: Vec<Line>,
    /// By line, where its value is.
    pub registers: Vec<u8>,
}

impl Kernel {
    /// `None` if the instructions or the registers do not suffice.
    pub fn new(isa: Isa, lines: Vec<Line>, descends: bool) -> Option<Self> {
        let widest = lines.iter().map(|line| line.lane.size()).max()?;
        let registers =
            assign_registers(&lines).filter(|_| lines.iter().all(|line| isa.has(line.action, line.lane)))?;
        Some(Self { isa, lanes: isa.bytes() / widest, descends, lines, registers })
    }

    /// The line that accumulates, if one does. It is the last, and its own register is a spare.
    pub fn total(&self) -> Option<&Line> {
        self.lines.last().filter(|line| matches!(line.action, Action::Accumulate(_)))
    }

    /// What the number of its turns must be a multiple of.
    pub fn fewest_lanes(&self) -> usize {
        let fewest = |line: &Line| match line.action {
            Action::Load(stream) | Action::Store(stream) if stream.stored.size() == line.lane.size() => {
                SHORTEST_MOVE.div_ceil(line.lane.size())
            }
            Action::Load(_) | Action::Store(_) | Action::Accumulate(_) => XMM_BYTES / line.lane.size(),
            _ => 1,
        };
        self.lines.iter().map(fewest).fold(1, usize::max)
    }

    /// The numbers of lanes that it can do beside all, from the most to the fewest.
    pub fn shorter_lanes(&self) -> impl DoubleEndedIterator<Item = usize> + use<> {
        (self.fewest_lanes().ilog2()..self.lanes.ilog2()).rev().map(|power| 1 << power)
    }
}

/// Takes the highest registers, which scalar code needs least. The broadcasts keep theirs throughout.
fn assign_registers(lines: &[Line]) -> Option<Vec<u8>> {
    let is_broadcast = |position: usize| matches!(lines[position].action, Action::Broadcast(_));
    let (mut free, mut registers) = (Vec::from_iter(0..REGISTERS), vec![0; lines.len()]);
    for position in (0..lines.len()).filter(|&position| is_broadcast(position)) {
        registers[position] = free.pop()?;
    }
    for (position, line) in lines.iter().enumerate().filter(|&(position, _)| !is_broadcast(position)) {
        for &operand in &line.operands {
            let is_needed = lines[position + 1..].iter().any(|later| later.operands.contains(&operand));
            if !is_needed && !is_broadcast(operand) && !free.contains(&registers[operand]) {
                free.push(registers[operand]);
            }
        }
        registers[position] = match line.action {
            Action::Store(_) => registers[line.operands[0]],
            _ => free.pop()?,
        };
    }
    Some(registers)
}
