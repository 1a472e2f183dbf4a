//! Encoding instructions. Slow paths go to a cold part, which follows the hot one.

use shujit_x64::pad_with_nops;

use super::opcodes::{Flag, Immediate, Map, Opcode, Prefix, RBP, RSP, Register, STORE_IMMEDIATE, Shape};

const REX: u8 = 0x40;

/// `base + (index << shift) + offset`.
#[derive(Clone, Copy)]
pub struct Address<R> {
    pub base: Option<R>,
    pub index: Option<R>,
    pub shift: u8,
    pub offset: i32,
}

impl<R> Address<R> {
    /// `[base + offset]`.
    pub fn at(base: impl Into<R>, offset: i32) -> Self {
        Self { base: Some(base.into()), index: None, shift: 0, offset }
    }

    /// `[address]`, below 2 GB.
    pub fn absolute(address: i32) -> Self {
        Self { base: None, index: None, shift: 0, offset: address }
    }
}

/// A register or memory.
#[derive(Clone, Copy)]
pub enum Rm<R> {
    Register(R),
    Memory(Address<R>),
    /// What is at a label. The instruction has no immediate.
    At(Label),
}

/// Names a place in the code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(pub u32);

/// A place in one of the two parts.
#[derive(Clone, Copy)]
pub struct Position {
    pub is_cold: bool,
    offset: u32,
}

#[derive(Clone, Copy)]
enum Fixup {
    /// 32 bits, from their end to the label.
    Relative(Label),
    /// The same, from the end of an immediate of this many bytes that follows them.
    RelativePast(Label, usize),
    /// From their end to a fixed address.
    RelativeToAddress(usize),
    /// The label's address in 64 bits.
    Absolute(Label),
}

/// Code in the making.
#[derive(Default)]
pub struct Assembler {
    /// The part that is being written, and the other.
    bytes: Vec<u8>,
    other: Vec<u8>,
    is_cold: bool,
    labels: Vec<Option<Position>>,
    fixups: Vec<(Position, Fixup)>,
}

impl Assembler {
    /// With this many labels.
    pub fn new(labels: usize) -> Self {
        Self { labels: vec![None; labels], ..Self::default() }
    }

    /// Goes on in the cold part, or in the hot one.
    pub fn set_cold(&mut self, is_cold: bool) {
        if std::mem::replace(&mut self.is_cold, is_cold) != is_cold {
            std::mem::swap(&mut self.bytes, &mut self.other);
        }
    }

    /// Where the next byte goes.
    pub fn position(&self) -> Position {
        Position { is_cold: self.is_cold, offset: self.bytes.len() as u32 }
    }

    /// Where a position is in the whole, once all is written.
    pub fn offset_of(&self, position: Position) -> usize {
        let hot = if self.is_cold { &self.other } else { &self.bytes };
        position.offset as usize + if position.is_cold { hot.len() } else { 0 }
    }

    /// Where a label is in the whole, once all is written.
    pub fn offset_of_label(&self, label: Label) -> usize {
        self.offset_of(self.labels[label.0 as usize].expect("the label is bound"))
    }

    /// The size of the whole.
    pub fn size(&self) -> usize {
        self.bytes.len() + self.other.len()
    }

    /// Puts a label here.
    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = Some(self.position());
    }

    /// Adds bytes as they are.
    pub fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    fn reserve(&mut self, fixup: Fixup) {
        self.fixups.push((self.position(), fixup));
        self.raw(if let Fixup::Absolute(_) = fixup { &[0; 8] } else { &[0; 4] });
    }

    /// Adds a label's address.
    pub fn address_of(&mut self, label: Label) {
        self.reserve(Fixup::Absolute(label));
    }

    /// Fills the hot part up to a multiple of `alignment` with instructions that do nothing.
    pub fn align(&mut self, alignment: usize) {
        let length = self.bytes.len().next_multiple_of(alignment);
        pad_with_nops(&mut self.bytes, length);
    }

    /// Adds an instruction. `register` is ignored if the opcode has a digit; `extra` is VEX's further register.
    pub fn instruction(
        &mut self,
        opcode: Opcode,
        register: Register,
        extra: Register,
        rm: Rm<Register>,
        immediate: Immediate,
    ) {
        let register = register | opcode.digit;
        let (base, index) = match rm {
            Rm::Register(base) => (base, 0),
            Rm::Memory(address) => (address.base.unwrap_or(0), address.index.unwrap_or(0)),
            Rm::At(_) => (0, 0),
        };
        let (extensions, wide) = ((register >> 3) << 2 | (index >> 3) << 1 | base >> 3, u8::from(opcode.is_wide));
        let Shape { length, is_evex } = opcode.shape;
        // Where VEX has the length, EVEX has a bit that is always set.
        let vex_tail = (!extra & 0xf) << 3 | if is_evex { 1 } else { length } << 2 | opcode.prefix as u8;
        if !opcode.is_vex {
            let names_new_byte = opcode.uses_bytes && (register >= RSP || matches!(rm, Rm::Register(RSP..)));
            self.legacy_prefixes(
                opcode,
                (wide << 3 | extensions != 0 || names_new_byte).then_some(REX | wide << 3 | extensions),
            );
        } else if is_evex {
            // The inverted bits that would name registers from 16 on are set.
            let lanes = length << 5 | 0x08;
            self.raw(&[0x62, !extensions << 5 | 0x10 | opcode.map as u8, wide << 7 | vex_tail, lanes]);
        } else if opcode.map == Map::X0f && wide == 0 && extensions & 3 == 0 {
            self.raw(&[0xc5, (!extensions & 4) << 5 | vex_tail]);
        } else {
            self.raw(&[0xc4, !extensions << 5 | opcode.map as u8, wide << 7 | vex_tail]);
        }
        self.bytes.push(opcode.byte);
        let immediate: &[u8] = match immediate {
            Immediate::None => &[],
            Immediate::Byte(number) => &number.to_le_bytes(),
            Immediate::Int(number) => &number.to_le_bytes(),
        };
        self.operands((register & 7) << 3, rm, immediate.len(), is_evex);
        self.raw(immediate);
    }

    fn legacy_prefixes(&mut self, opcode: Opcode, rex: Option<u8>) {
        self.bytes.extend(opcode.is_locked.then_some(0xf0));
        self.bytes.extend((opcode.prefix != Prefix::None).then(|| [0, 0x66, 0xf3, 0xf2][opcode.prefix as usize]));
        self.bytes.extend(rex);
        self.raw([&[][..], &[0x0f], &[0x0f, 0x38], &[0x0f, 0x3a]][opcode.map as usize]);
    }

    /// The ModRM byte, whose middle field is given, and what it implies. EVEX would scale a one-byte offset.
    fn operands(&mut self, middle: u8, rm: Rm<Register>, immediate_bytes: usize, is_evex: bool) {
        // In these fields `rsp` stands for "a SIB byte follows" or "no index", and `rbp` for "no base".
        let Address { base, index, shift, offset } = match rm {
            Rm::Register(register) => return self.bytes.push(0xc0 | middle | register & 7),
            Rm::At(label) => {
                self.bytes.push(middle | RBP);
                return self.reserve(Fixup::RelativePast(label, immediate_bytes));
            }
            Rm::Memory(address) => address,
        };
        let (mode, offset_bytes) = match base {
            None => (0x00, 4),
            Some(base) if offset == 0 && base & 7 != RBP => (0x00, 0),
            _ if !is_evex && i8::try_from(offset).is_ok() => (0x40, 1),
            _ => (0x80, 4),
        };
        match base.map(|base| base & 7).filter(|&base| base != RSP && index.is_none()) {
            Some(base) => self.bytes.push(mode | middle | base),
            None => {
                self.raw(&[mode | middle | RSP, shift << 6 | (index.unwrap_or(RSP) & 7) << 3 | base.unwrap_or(RBP) & 7])
            }
        }
        self.raw(&offset.to_le_bytes()[..offset_bytes]);
    }

    /// Adds an instruction with a register and a further operand.
    pub fn simple(&mut self, opcode: Opcode, register: Register, rm: Rm<Register>) {
        self.instruction(opcode, register, 0, rm, Immediate::None);
    }

    /// An instruction whose last opcode byte holds its register.
    fn short(&mut self, is_wide: bool, escape: &[u8], byte: u8, register: Register) {
        self.bytes.extend((is_wide || register >= 8).then_some(REX | u8::from(is_wide) << 3 | register >> 3));
        self.raw(escape);
        self.bytes.push(byte | register & 7);
    }

    /// `mov register, bits`. It keeps the flags.
    pub fn constant(&mut self, register: Register, bits: u64) {
        match (u32::try_from(bits), i32::try_from(bits as i64)) {
            (Err(_), Ok(negative)) => {
                self.instruction(STORE_IMMEDIATE.wide(true), 0, 0, Rm::Register(register), Immediate::Int(negative))
            }
            (narrow, _) => {
                self.short(narrow.is_err(), &[], 0xb8, register);
                self.raw(&bits.to_le_bytes()[..if narrow.is_ok() { 4 } else { 8 }]);
            }
        }
    }

    /// `push register`.
    pub fn push(&mut self, register: Register) {
        self.short(false, &[], 0x50, register);
    }

    /// `pop register`.
    pub fn pop(&mut self, register: Register) {
        self.short(false, &[], 0x58, register);
    }

    /// `bswap register`.
    pub fn swap_bytes(&mut self, is_wide: bool, register: Register) {
        self.short(is_wide, &[0x0f], 0xc8, register);
    }

    /// `cdq` or `cqo`.
    pub fn extend_sign(&mut self, is_wide: bool) {
        self.short(is_wide, &[], 0x99, 0);
    }

    /// `ret`, after `leave` if there is a frame.
    pub fn leave(&mut self, has_frame: bool) {
        self.raw(if has_frame { &[0xc9, 0xc3] } else { &[0xc3] });
    }

    /// `ud2`.
    pub fn trap(&mut self) {
        self.raw(&[0x0f, 0x0b]);
    }

    /// Jumps to a label, always or on a condition.
    pub fn jump(&mut self, flag: Option<Flag>, label: Label) {
        let behind = self.labels[label.0 as usize].filter(|target| target.is_cold == self.is_cold);
        let distance =
            behind.and_then(|target| i8::try_from(i64::from(target.offset) - self.bytes.len() as i64 - 2).ok());
        match (distance, flag) {
            (Some(distance), _) => return self.raw(&[flag.map_or(0xeb, |flag| 0x70 | flag.0), distance as u8]),
            (None, Some(flag)) => self.raw(&[0x0f, 0x80 | flag.0]),
            (None, None) => self.raw(&[0xe9]),
        }
        self.reserve(Fixup::Relative(label));
    }

    /// Calls a label.
    pub fn call_label(&mut self, label: Label) {
        self.raw(&[0xe8]);
        self.reserve(Fixup::Relative(label));
    }

    /// Calls, or jumps to, an address below 2 GB.
    pub fn go_to(&mut self, address: usize, is_call: bool) {
        self.raw(&[if is_call { 0xe8 } else { 0xe9 }]);
        self.reserve(Fixup::RelativeToAddress(address));
    }

    /// The whole, to run at `start`.
    pub fn finish(&self, start: usize) -> Vec<u8> {
        let mut code =
            if self.is_cold { [&self.other[..], &self.bytes] } else { [&self.bytes[..], &self.other] }.concat();
        for &(position, fixup) in &self.fixups {
            let at = self.offset_of(position);
            let from_end = |target: usize| target.wrapping_sub(start + at + size_of::<u32>());
            let (number, size) = match fixup {
                Fixup::Relative(label) => (from_end(start + self.offset_of_label(label)), size_of::<u32>()),
                Fixup::RelativePast(label, bytes) => {
                    (from_end(start + self.offset_of_label(label) - bytes), size_of::<u32>())
                }
                Fixup::RelativeToAddress(address) => (from_end(address), size_of::<u32>()),
                Fixup::Absolute(label) => (start + self.offset_of_label(label), size_of::<u64>()),
            };
            code[at..at + size].copy_from_slice(&number.to_le_bytes()[..size]);
        }
        code
    }
}

#[cfg(test)]
mod tests {
    use iced_x86::{Decoder, DecoderOptions};

    use super::super::opcodes::*;
    use super::*;

    fn decode(write: impl FnOnce(&mut Assembler)) -> iced_x86::Instruction {
        let mut code = Assembler::new(0);
        write(&mut code);
        let bytes = code.finish(0);
        let instruction = Decoder::new(64, &bytes, DecoderOptions::NONE).decode();
        assert_eq!(instruction.len(), bytes.len(), "{instruction}");
        instruction
    }

    #[test]
    fn every_form_of_address_decodes_to_itself() {
        let registers = || (0..REGISTER_COUNT).map(Some).chain([None]);
        let number = |register: iced_x86::Register| register.is_gpr64().then(|| register.number() as Register);
        for (base, index) in registers().flat_map(|base| registers().map(move |index| (base, index))) {
            for (opcode, offset) in [(LOAD, 0), (VLOAD, -128), (STORE_8, 128), (SHLX.wide(true), 0x1234_5678)] {
                let address = Address { base, index: index.filter(|&index| index != RSP), shift: 2, offset };
                let decoded = decode(|code| code.simple(opcode, R9, Rm::Memory(address)));
                let found =
                    (number(decoded.memory_base()), number(decoded.memory_index()), decoded.memory_displacement32());
                assert_eq!(found, (base, address.index, offset as u32), "{decoded}");
            }
        }
    }

    #[test]
    fn opcodes_mean_what_their_names_say() {
        let cases = [
            (MOVSX_8, "movsx esi,dil"),
            (MOVSX_32, "movsxd rsi,edi"),
            (CMOV.when(Flag::LESS).wide(true), "cmovl rsi,rdi"),
            (Alu::Xor.opcode(), "xor esi,edi"),
            (TZCNT.wide(true), "tzcnt rsi,rdi"),
            (SARX, "sarx esi,edi,eax"),
            (VDIV.double(false), "vdivss xmm6,xmm0,xmm7"),
            (VCVT_TRUNCATE.double(true).wide(true), "vcvttsd2si rsi,xmm7"),
            (VFMADD213.wide(true), "vfmadd213sd xmm6,xmm0,xmm7"),
        ];
        for (opcode, text) in cases {
            assert_eq!(decode(|code| code.simple(opcode, RSI, Rm::Register(RDI))).to_string(), text);
        }
    }
}
