//! Registers, condition codes, and the encodings of the instructions in use (Intel SDM, volume 2).

/// The number at the end of an instruction.
#[derive(Clone, Copy)]
pub enum Immediate {
    None,
    Byte(i8),
    Int(i32),
}

/// A general or a vector register, by its number.
pub type Register = u8;

pub const RAX: Register = 0;
pub const RCX: Register = 1;
pub const RDX: Register = 2;
pub const RBX: Register = 3;
pub const RSP: Register = 4;
pub const RBP: Register = 5;
pub const RSI: Register = 6;
pub const RDI: Register = 7;
pub const R8: Register = 8;
pub const R9: Register = 9;
pub const R10: Register = 10;
/// Never allocated, so any sequence may use it.
pub const SCRATCH: Register = 11;
pub const R12: Register = 12;
pub const R13: Register = 13;
pub const R14: Register = 14;
pub const THREAD: Register = 15;
/// The vector register that is never allocated.
pub const VECTOR_SCRATCH: Register = 15;
/// How many registers there are of each sort.
pub const REGISTER_COUNT: u8 = 16;
/// Where arguments travel, to Java and to C.
pub const ARGUMENT_REGISTERS: [Register; jvm_abi::REGISTER_ARGUMENTS] = [RDI, RSI, RDX, RCX, R8, R9];

/// A condition code. Its opposite differs in the lowest bit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Flag(pub u8);

impl Flag {
    pub const OVERFLOW: Flag = Flag(0x0);
    pub const BELOW: Flag = Flag(0x2);
    pub const ABOVE_EQUAL: Flag = Flag(0x3);
    pub const EQUAL: Flag = Flag(0x4);
    pub const NOT_EQUAL: Flag = Flag(0x5);
    pub const BELOW_EQUAL: Flag = Flag(0x6);
    pub const ABOVE: Flag = Flag(0x7);
    pub const NOT_SIGN: Flag = Flag(0x9);
    pub const PARITY: Flag = Flag(0xa);
    pub const LESS: Flag = Flag(0xc);
    pub const GREATER_EQUAL: Flag = Flag(0xd);
    pub const LESS_EQUAL: Flag = Flag(0xe);
    pub const GREATER: Flag = Flag(0xf);

    /// The opposite condition.
    pub fn negated(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// The prefix that is part of an opcode, numbered as in VEX.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prefix {
    None,
    X66,
    Xf3,
    Xf2,
}

/// The escape bytes before an opcode, numbered as in VEX.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Map {
    None,
    X0f,
    X0f38,
    X0f3a,
}

/// What VEX and EVEX add for whole vectors.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    /// 0, 1 or 2, for 128, 256 or 512 bits.
    pub length: u8,
    pub is_evex: bool,
}

/// An instruction that has a ModRM byte.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Opcode {
    pub prefix: Prefix,
    pub map: Map,
    pub byte: u8,
    /// What stands in the register field, if that is part of the opcode.
    pub digit: u8,
    pub is_wide: bool,
    pub is_vex: bool,
    /// Whether it names a register's lowest byte.
    pub uses_bytes: bool,
    pub is_locked: bool,
    pub shape: Shape,
}

const fn plain(byte: u8) -> Opcode {
    Opcode {
        prefix: Prefix::None,
        map: Map::None,
        byte,
        digit: 0,
        is_wide: false,
        is_vex: false,
        uses_bytes: false,
        is_locked: false,
        shape: Shape { length: 0, is_evex: false },
    }
}

const fn group(byte: u8, digit: u8) -> Opcode {
    Opcode { digit, ..plain(byte) }
}

const fn escaped(prefix: Prefix, byte: u8) -> Opcode {
    Opcode { prefix, map: Map::X0f, ..plain(byte) }
}

pub const fn vex(prefix: Prefix, map: Map, byte: u8) -> Opcode {
    Opcode { prefix, map, is_vex: true, ..plain(byte) }
}

const fn on_bytes(opcode: Opcode) -> Opcode {
    Opcode { uses_bytes: true, ..opcode }
}

const fn locked(opcode: Opcode) -> Opcode {
    Opcode { is_locked: true, ..opcode }
}

impl Opcode {
    /// The form for 64 bits, or that for 32.
    pub const fn wide(self, is_wide: bool) -> Self {
        Self { is_wide, ..self }
    }

    /// Of a scalar floating-point instruction, the form for doubles or that for floats.
    pub const fn double(self, is_double: bool) -> Self {
        Self { prefix: if is_double { Prefix::Xf2 } else { Prefix::Xf3 }, ..self }
    }

    /// Of `CMOV` or `SET`, the form for this condition.
    pub const fn when(self, flag: Flag) -> Self {
        Self { byte: self.byte | flag.0, ..self }
    }
}

/// The operations that share a pattern of opcodes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

impl Alu {
    /// `op register, r/m`.
    pub const fn opcode(self) -> Opcode {
        plain((self as u8) << 3 | 3)
    }

    /// `op r/m, number`.
    pub fn with(self, number: i32) -> (Opcode, Immediate) {
        match i8::try_from(number) {
            Ok(small) => (group(0x83, self as u8), Immediate::Byte(small)),
            Err(_) => (group(0x81, self as u8), Immediate::Int(number)),
        }
    }
}

pub const LOAD: Opcode = plain(0x8b);
pub const STORE: Opcode = plain(0x89);
pub const STORE_16: Opcode = Opcode { prefix: Prefix::X66, ..STORE };
pub const STORE_8: Opcode = on_bytes(plain(0x88));
pub const STORE_IMMEDIATE: Opcode = group(0xc7, 0);
pub const STORE_IMMEDIATE_8: Opcode = group(0xc6, 0);
pub const MOVZX_8: Opcode = on_bytes(escaped(Prefix::None, 0xb6));
pub const MOVZX_16: Opcode = escaped(Prefix::None, 0xb7);
pub const MOVSX_8: Opcode = on_bytes(escaped(Prefix::None, 0xbe));
pub const MOVSX_16: Opcode = escaped(Prefix::None, 0xbf);
pub const MOVSX_32: Opcode = plain(0x63).wide(true);
pub const LEA: Opcode = plain(0x8d);
pub const TEST: Opcode = plain(0x85);
pub const TEST_IMMEDIATE: Opcode = group(0xf7, 0);
pub const COMPARE_IMMEDIATE_8: Opcode = group(0x80, Alu::Cmp as u8);
pub const NOT: Opcode = group(0xf7, 2);
pub const NEG: Opcode = group(0xf7, 3);
pub const MUL_WIDENING: Opcode = group(0xf7, 4);
pub const IMUL_WIDENING: Opcode = group(0xf7, 5);
pub const IDIV: Opcode = group(0xf7, 7);
pub const IMUL: Opcode = escaped(Prefix::None, 0xaf);
pub const IMUL_IMMEDIATE: Opcode = plain(0x69);
pub const SHL_IMMEDIATE: Opcode = group(0xc1, 4);
pub const SHR_IMMEDIATE: Opcode = group(0xc1, 5);
pub const SAR_IMMEDIATE: Opcode = group(0xc1, 7);
pub const ROR_BY_CL: Opcode = group(0xd3, 1);
pub const ANDN: Opcode = vex(Prefix::None, Map::X0f38, 0xf2);
pub const SHLX: Opcode = vex(Prefix::X66, Map::X0f38, 0xf7);
pub const SHRX: Opcode = vex(Prefix::Xf2, Map::X0f38, 0xf7);
pub const SARX: Opcode = vex(Prefix::Xf3, Map::X0f38, 0xf7);
pub const RORX: Opcode = vex(Prefix::Xf2, Map::X0f3a, 0xf0);
pub const LZCNT: Opcode = escaped(Prefix::Xf3, 0xbd);
pub const TZCNT: Opcode = escaped(Prefix::Xf3, 0xbc);
pub const POPCNT: Opcode = escaped(Prefix::Xf3, 0xb8);
pub const CMOV: Opcode = escaped(Prefix::None, 0x40);
pub const SET: Opcode = on_bytes(escaped(Prefix::None, 0x90));
pub const XCHG: Opcode = plain(0x87);
pub const LOCK_XADD: Opcode = locked(escaped(Prefix::None, 0xc1));
pub const LOCK_CMPXCHG: Opcode = locked(escaped(Prefix::None, 0xb1));
pub const LOCK_ADD_IMMEDIATE_8: Opcode = locked(group(0x83, Alu::Add as u8));
pub const CALL_INDIRECT: Opcode = group(0xff, 2);
pub const JUMP_INDIRECT: Opcode = group(0xff, 4);

pub const VLOAD: Opcode = vex(Prefix::Xf2, Map::X0f, 0x10);
pub const VSTORE: Opcode = vex(Prefix::Xf2, Map::X0f, 0x11);
pub const VMOVAPS: Opcode = vex(Prefix::None, Map::X0f, 0x28);
pub const VMOVD_IN: Opcode = vex(Prefix::X66, Map::X0f, 0x6e);
pub const VMOVD_OUT: Opcode = vex(Prefix::X66, Map::X0f, 0x7e);
pub const VSQRT: Opcode = vex(Prefix::Xf2, Map::X0f, 0x51);
pub const VANDPS: Opcode = vex(Prefix::None, Map::X0f, 0x54);
pub const VORPS: Opcode = vex(Prefix::None, Map::X0f, 0x56);
pub const VXORPS: Opcode = vex(Prefix::None, Map::X0f, 0x57);
pub const VADD: Opcode = vex(Prefix::Xf2, Map::X0f, 0x58);
pub const VMUL: Opcode = vex(Prefix::Xf2, Map::X0f, 0x59);
pub const VSUB: Opcode = vex(Prefix::Xf2, Map::X0f, 0x5c);
pub const VMIN: Opcode = vex(Prefix::Xf2, Map::X0f, 0x5d);
pub const VMAX: Opcode = vex(Prefix::Xf2, Map::X0f, 0x5f);
pub const VDIV: Opcode = vex(Prefix::Xf2, Map::X0f, 0x5e);
pub const VUCOMISS: Opcode = vex(Prefix::None, Map::X0f, 0x2e);
pub const VUCOMISD: Opcode = vex(Prefix::X66, Map::X0f, 0x2e);
/// To the other precision.
pub const VCVT_PRECISION: Opcode = vex(Prefix::Xf2, Map::X0f, 0x5a);
pub const VCVT_FROM_INTEGER: Opcode = vex(Prefix::Xf2, Map::X0f, 0x2a);
pub const VCVT_TRUNCATE: Opcode = vex(Prefix::Xf2, Map::X0f, 0x2c);
pub const VROUNDSD: Opcode = vex(Prefix::X66, Map::X0f3a, 0x0b);
/// `first = second * first + third`; wide for doubles.
pub const VFMADD213: Opcode = vex(Prefix::X66, Map::X0f38, 0xa9);
