//! The encodings of instructions on whole vectors (Intel SDM, volume 2).

use jvm_classfile::{BasicType, BinaryOp};

use super::opcodes::{Map, Opcode, Prefix, Shape, VLOAD, VSTORE, vex};
use crate::ir::{Action, Combine, Isa, XMM_BYTES};

pub const VPSHUFD: Opcode = vex(Prefix::X66, Map::X0f, 0x70);
pub const VZEROUPPER: [u8; 3] = [0xc5, 0xf8, 0x77];

impl Opcode {
    /// The form whose widest operand has this size. Below a whole register, the other lanes do not matter.
    pub fn sized(self, isa: Isa, bytes: usize) -> Self {
        let length = bytes.div_ceil(XMM_BYTES).ilog2() as u8;
        Self { shape: Shape { length, is_evex: isa == Isa::Avx512 }, ..self }
    }
}

/// Copies a half of a register of this size to the r/m operand.
pub fn extract_half(isa: Isa, bytes: usize) -> Opcode {
    vex(Prefix::X66, Map::X0f3a, if bytes == Isa::Avx2.bytes() { 0x39 } else { 0x3b }).sized(isa, bytes)
}

/// The instruction for an action that [`Isa::has`], on this many lanes.
pub fn encode(isa: Isa, action: Action, lane: BasicType, lanes: usize) -> Opcode {
    use BasicType::{Byte, Char, Double, Float, Int, Long};
    let by_size = lane.size().ilog2() as usize;
    let copy = |byte: u8| match isa {
        Isa::Avx2 => vex(Prefix::Xf3, Map::X0f, byte),
        Isa::Avx512 => {
            let prefix = if lane.size() < Int.size() { Prefix::Xf2 } else { Prefix::Xf3 };
            vex(prefix, Map::X0f, byte).wide(by_size % 2 == 1)
        }
    };
    let bytes = lanes * lane.size();
    let opcode = match action {
        Action::Load(_) if bytes < XMM_BYTES => return VLOAD.double(bytes == size_of::<f64>()),
        Action::Store(_) if bytes < XMM_BYTES => return VSTORE.double(bytes == size_of::<f64>()),
        Action::Broadcast(_) => {
            vex(Prefix::X66, Map::X0f38, [0x78, 0x79, 0x58, 0x59][by_size]).wide(lane.is_wide() && isa == Isa::Avx512)
        }
        Action::Load(stream) => match stream.stored {
            stored if stored.size() == lane.size() => copy(0x6f),
            Byte => vex(Prefix::X66, Map::X0f38, 0x21),
            BasicType::Boolean => vex(Prefix::X66, Map::X0f38, 0x31),
            Char => vex(Prefix::X66, Map::X0f38, 0x33),
            _ => vex(Prefix::X66, Map::X0f38, 0x23),
        },
        Action::Store(stream) if stream.stored.size() == lane.size() => copy(0x7f),
        Action::Store(stream) => vex(Prefix::Xf3, Map::X0f38, if stream.stored.size() == 1 { 0x31 } else { 0x33 }),
        Action::Combine(how) | Action::Accumulate(how) => combine(how, lane),
        Action::Sqrt => floating(0x51, lane),
        Action::Convert(from) => {
            let opcode = match (from, lane) {
                (Float | Double, _) => floating(0x5a, from),
                (_, Float) => vex(Prefix::None, Map::X0f, 0x5b).wide(from == Long),
                (_, Double) => vex(Prefix::Xf3, Map::X0f, 0xe6).wide(from == Long),
                (_, Long) => vex(Prefix::X66, Map::X0f38, 0x25),
                // This one writes to its r/m operand.
                _ => vex(Prefix::Xf3, Map::X0f38, 0x35),
            };
            return opcode.sized(isa, lanes * from.size().max(lane.size()));
        }
    };
    opcode.sized(isa, bytes)
}

fn floating(byte: u8, lane: BasicType) -> Opcode {
    vex(if lane.is_wide() { Prefix::X66 } else { Prefix::None }, Map::X0f, byte).wide(lane.is_wide())
}

fn combine(how: Combine, lane: BasicType) -> Opcode {
    use BinaryOp::*;
    let (by_size, is_floating) = (lane.size().ilog2() as usize, matches!(lane, BasicType::Float | BasicType::Double));
    let (map, byte) = match how {
        Combine::Binary(op @ (Add | Sub | Mul | Div)) if is_floating => {
            return floating([0x58, 0x5c, 0x59, 0x5e][op as usize], lane);
        }
        Combine::Binary(Add) => (Map::X0f, [0xfc, 0xfd, 0xfe, 0xd4][by_size]),
        Combine::Binary(Sub) => (Map::X0f, [0xf8, 0xf9, 0xfa, 0xfb][by_size]),
        Combine::Binary(Mul) if lane == BasicType::Short => (Map::X0f, 0xd5),
        Combine::Binary(Mul) => (Map::X0f38, 0x40),
        Combine::Binary(And) => (Map::X0f, 0xdb),
        Combine::Binary(Or) => (Map::X0f, 0xeb),
        Combine::Binary(Xor) => (Map::X0f, 0xef),
        Combine::Binary(Shl) => (Map::X0f38, 0x47),
        Combine::Binary(Shr) => (Map::X0f38, 0x46),
        Combine::Binary(Ushr) => (Map::X0f38, 0x45),
        Combine::Equal if lane.is_wide() => (Map::X0f38, 0x29),
        Combine::Equal => (Map::X0f, 0x76),
        Combine::Greater if lane.is_wide() => (Map::X0f38, 0x37),
        Combine::Greater => (Map::X0f, 0x66),
        Combine::Min => (Map::X0f38, 0x39),
        Combine::Max => (Map::X0f38, 0x3d),
        Combine::Binary(Div | Rem) => unreachable!("no instruction does {how:?} on {lane:?}"),
    };
    vex(Prefix::X66, map, byte).wide(lane.is_wide())
}

#[cfg(test)]
mod tests;
