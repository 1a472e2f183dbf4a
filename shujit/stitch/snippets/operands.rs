//! Operands in memory and in holes, and typed loads and stores.

use jvm_classfile::{BasicType, Kind};
use jvm_heap::layout::ARRAY_BASE;

use crate::cache::twin;
use crate::op::{Source, Width};
use crate::snippet::{Gpr, RCX, Snippet};

/// A place in memory.
#[derive(Clone, Copy)]
pub enum Place {
    /// At an offset from `rbp`.
    Local(Width, i32),
    Absolute(i32),
    /// At an offset in the object that a reference names.
    Field(Gpr, i32),
    /// In the array at an address, at an index, among elements of a size.
    Element(Gpr, Gpr, usize),
}

/// What an instruction can take on its right.
#[derive(Clone, Copy)]
pub enum Operand {
    Register(Gpr),
    Memory(Place),
    Immediate(Width, i32),
}

/// The offset of the first element of an array.
pub const FIRST_ELEMENT: i8 = ARRAY_BASE as i8;

/// Assembles an instruction that has a [`Place`] between the two groups of words.
macro_rules! asm_at {
    ($snippet:ident, $kind:expr => ($($before:tt)*) $place:expr $(, $($after:tt)*)?) => {{
        use $crate::operands::{FIRST_ELEMENT, Place};
        use $crate::op::Width;
        match $place {
            Place::Local(Width::Byte, offset) => {
                asm!($snippet, $kind => $($before)* [BYTE rbp + offset as i8] $(, $($after)*)?)
            }
            Place::Local(Width::Word, offset) => asm!($snippet, $kind => $($before)* [rbp + offset] $(, $($after)*)?),
            Place::Absolute(address) => asm!($snippet, $kind => $($before)* [DWORD address] $(, $($after)*)?),
            Place::Field(object, offset) => {
                asm!($snippet, $kind => $($before)* [Rq(object) * 8 + offset] $(, $($after)*)?)
            }
            Place::Element(array, index, 1) => {
                asm!($snippet, $kind => $($before)* [BYTE Rq(array) + Rq(index) + FIRST_ELEMENT] $(, $($after)*)?)
            }
            Place::Element(array, index, 2) => {
                asm!($snippet, $kind => $($before)* [BYTE Rq(array) + Rq(index) * 2 + FIRST_ELEMENT] $(, $($after)*)?)
            }
            Place::Element(array, index, 4) => {
                asm!($snippet, $kind => $($before)* [BYTE Rq(array) + Rq(index) * 4 + FIRST_ELEMENT] $(, $($after)*)?)
            }
            Place::Element(array, index, _) => {
                asm!($snippet, $kind => $($before)* [BYTE Rq(array) + Rq(index) * 8 + FIRST_ELEMENT] $(, $($after)*)?)
            }
        }
    }};
}

/// Assembles `mnemonic register, operand`.
macro_rules! asm_with {
    ($snippet:ident, $kind:expr => $mnemonic:ident $register:expr, $operand:expr) => {{
        use $crate::op::Width;
        use $crate::operands::Operand;
        match $operand {
            Operand::Register(right) => asm!($snippet, $kind => $mnemonic Rq($register), Rq(right)),
            Operand::Memory(place) => asm_at!($snippet, $kind => ($mnemonic Rq($register),) place),
            Operand::Immediate(width, value) => {
                asm!($snippet, $kind => $mnemonic Rq($register), DWORD value);
                if width == Width::Byte {
                    $snippet.shorten_immediate();
                }
            }
        }
    }};
}

pub fn is_floating(kind: Kind) -> bool {
    matches!(kind, Kind::Float | Kind::Double)
}

/// The kind that moves the same bits through general registers.
pub fn integral(kind: Kind) -> Kind {
    if kind.is_wide() { Kind::Long } else { Kind::Int }
}

/// The type that holds any value of a kind.
pub fn full_type(kind: Kind) -> BasicType {
    [BasicType::Int, BasicType::Long, BasicType::Float, BasicType::Double, BasicType::Object][kind as usize]
}

impl Snippet {
    /// Where a source is, if in memory.
    pub fn place_of(&self, source: Source) -> Option<Place> {
        match source {
            Source::NearLocal => Some(Place::Local(Width::Byte, self.word(0))),
            Source::FarLocal => Some(Place::Local(Width::Word, self.word(0))),
            Source::Root => Some(Place::Absolute(self.word(0))),
            _ => None,
        }
    }

    /// Takes the topmost operand into `register`.
    pub fn take_into(&mut self, register: Gpr, kind: Kind, source: Source) {
        match (source, self.place_of(source)) {
            (_, Some(place)) => asm_at!(self, integral(kind) => (mov Rq(register),) place),
            (Source::Stack, _) => self.pop_into(register),
            (Source::Wide, _) => asm!(self; mov Rq(register), QWORD self.wide(0)),
            _ if kind.is_wide() => asm!(self; mov Rq(register), DWORD self.word(0)),
            _ => asm!(self; mov Rd(register), self.word(0)),
        }
    }

    /// Takes the topmost operand into a register that the snippet may change.
    pub fn take(&mut self, kind: Kind, source: Source) -> Gpr {
        if source == Source::Stack {
            return self.pop();
        }
        self.take_into(RCX, kind, source);
        RCX
    }

    /// Takes the topmost operand into a register that can be pushed.
    pub fn take_cached(&mut self, kind: Kind, source: Source) -> Gpr {
        if source == Source::Stack {
            return self.pop();
        }
        let register = self.fresh();
        self.take_into(register, kind, source);
        register
    }

    /// Takes the topmost operand, leaving it where it is if an instruction can use it there.
    pub fn take_operand(&mut self, kind: Kind, source: Source) -> Operand {
        match (source, self.place_of(source)) {
            (_, Some(place)) => Operand::Memory(place),
            (Source::Small, _) => Operand::Immediate(Width::Byte, self.word(0)),
            (Source::Constant, _) => Operand::Immediate(Width::Word, self.word(0)),
            _ => Operand::Register(self.take(kind, source)),
        }
    }

    /// Takes the topmost operand into the twin of the register that it returns.
    pub fn take_floating(&mut self, kind: Kind, source: Source) -> Gpr {
        if source == Source::Stack {
            return self.pop_floating();
        } else if let Some(place) = self.place_of(source) {
            asm_at!(self, kind => (movsd Rx(twin(RCX)), QWORD) place);
        } else {
            self.take_into(RCX, kind, source);
            asm!(self; movq Rx(twin(RCX)), rcx);
        }
        RCX
    }

    /// Pushes what `place` holds, in the cache register `register` or its twin.
    pub fn push_loaded(&mut self, register: Gpr, content: BasicType, place: Place) {
        let kind = content.kind().expect("nothing holds void");
        match content {
            BasicType::Boolean => asm_at!(self, kind => (movzx Rd(register), BYTE) place),
            BasicType::Byte => asm_at!(self, kind => (movsx Rd(register), BYTE) place),
            BasicType::Char => asm_at!(self, kind => (movzx Rd(register), WORD) place),
            BasicType::Short => asm_at!(self, kind => (movsx Rd(register), WORD) place),
            BasicType::Float | BasicType::Double => asm_at!(self, kind => (movsd Rx(twin(register)), QWORD) place),
            _ => asm_at!(self, kind => (mov Rq(register),) place),
        }
        if is_floating(kind) { self.push_floating(register) } else { self.push(register) }
    }

    /// Takes the topmost operand, to be stored as `content`.
    pub fn take_stored(&mut self, content: BasicType, source: Source) -> Stored {
        let kind = content.kind().expect("nothing holds void");
        match source {
            Source::Small | Source::Constant if content.size() >= size_of::<i32>() => Stored::Immediate(self.word(0)),
            Source::Stack if is_floating(kind) => {
                let home = self.pop_either();
                if home.is_floating() { Stored::Twin(home.general()) } else { Stored::Register(home.general()) }
            }
            _ => Stored::Register(self.take(kind, source)),
        }
    }

    /// Stores a value, narrowed, with no barrier.
    pub fn store(&mut self, content: BasicType, place: Place, value: Stored) {
        let kind = content.kind().expect("nothing holds void");
        match value {
            Stored::Immediate(value) => asm_at!(self, integral(kind) => (mov QWORD) place, value),
            Stored::Twin(register) => asm_at!(self, kind => (movsd QWORD) place, Rx(twin(register))),
            Stored::Register(register) => {
                if content == BasicType::Boolean {
                    self.narrow(content, register);
                }
                match content.size() {
                    1 => asm_at!(self, kind => (mov) place, Rb(register)),
                    2 => asm_at!(self, kind => (mov) place, Rw(register)),
                    _ => asm_at!(self, integral(kind) => (mov) place, Rq(register)),
                }
            }
        }
    }

    /// Makes an int what it is as a `content`.
    pub fn narrow(&mut self, content: BasicType, register: Gpr) {
        match content {
            BasicType::Boolean => asm!(self; and Rd(register), BYTE 1),
            BasicType::Byte => asm!(self; movsx Rd(register), Rb(register)),
            BasicType::Char => asm!(self; movzx Rd(register), Rw(register)),
            BasicType::Short => asm!(self; movsx Rd(register), Rw(register)),
            _ => {}
        }
    }
}

/// A value on its way to memory.
#[derive(Clone, Copy)]
pub enum Stored {
    Register(Gpr),
    /// In the twin of this register.
    Twin(Gpr),
    Immediate(i32),
}
