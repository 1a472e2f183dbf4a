//! A snippet while it is assembled: its instructions, and the jumps between them.
//!
//! | register | role in a snippet |
//! | --- | --- |
//! | `rax`, `rbx`, `xmm0`, `xmm1` | the stack cache |
//! | `rcx`, `xmm2` | an operand that comes from a [`Source`](crate::op::Source) |
//! | `rdx` | a third operand from the stack; else scratch |
//! | `r10`, `r11` | scratch |

use jvm_classfile::Kind;

use crate::finite::Finite;
use crate::op::{Flags, Width};
use crate::row::{Arguments, Filling};
use crate::state::{Home, State};

/// A general register, by its number.
pub type Gpr = u8;
pub const RAX: Gpr = 0;
pub const RCX: Gpr = 1;
pub const RDX: Gpr = 2;
pub const RBX: Gpr = 3;
pub const RSI: Gpr = 6;
pub const RDI: Gpr = 7;
pub const R8: Gpr = 8;
pub const R9: Gpr = 9;
pub const R10: Gpr = 10;

/// Assembles one instruction. After `kind =>` it is written for longs or doubles, and narrowed to suit `kind`.
macro_rules! asm {
    ($snippet:ident; $($instruction:tt)*) => { asm!($snippet, jvm_classfile::Kind::Long => $($instruction)*) };
    ($snippet:ident, $kind:expr => $($instruction:tt)*) => {{
        #[allow(unused_imports, reason = "only instructions with variables need it")]
        use dynasmrt::DynasmApi;
        let mut assembler = dynasmrt::VecAssembler::<dynasmrt::x64::X64Relocation>::new(0);
        dynasmrt::dynasm!(assembler; .arch x64; $($instruction)*);
        $snippet.instruction($kind, assembler.finalize().expect("it has no labels"));
    }};
}

/// Calls a `Stub` or a `Service`. The script only knows its name, which the table's compilation checks.
macro_rules! call {
    ($snippet:ident, $routine:path) => {{
        asm!($snippet; call 0);
        $snippet.refer($crate::snippet::Reference::Routine(stringify!($routine)));
    }};
}

/// What a 32-bit displacement leads to.
#[derive(Clone, Copy)]
pub enum Reference {
    Routine(&'static str),
    Filled(Filling),
}

#[derive(Default)]
struct Part {
    bytes: Vec<u8>,
    references: Vec<(usize, Reference)>,
}

/// A short jump that has yet to land.
#[must_use]
pub struct Skip(usize);

pub struct Snippet {
    /// The part being written, and the other.
    part: Part,
    other_part: Part,
    /// Where in `part` the last instruction's opcode is.
    last_opcode: usize,
    arguments: Arguments,
    /// The cached operands, the deepest first.
    pub(crate) cached: Vec<Home>,
    /// The registers of operands that it has popped.
    pub(crate) held: Vec<Gpr>,
}

impl Snippet {
    pub fn new(entry: State, arguments: Arguments) -> Self {
        Self {
            part: Part::default(),
            other_part: Part::default(),
            last_opcode: 0,
            arguments,
            cached: entry.homes().into(),
            held: vec![],
        }
    }

    /// An argument, for an 8-bit hole.
    pub fn byte(&self, argument: usize) -> i8 {
        self.arguments[argument] as i8
    }

    /// An argument, for a 32-bit hole.
    pub fn word(&self, argument: usize) -> i32 {
        self.arguments[argument] as i32
    }

    /// An argument, for a 64-bit hole.
    pub fn wide(&self, argument: usize) -> i64 {
        self.arguments[argument]
    }

    /// Adds an instruction, narrowed to `kind`.
    pub fn instruction(&mut self, kind: Kind, mut bytes: Vec<u8>) {
        const PACKED_DOUBLE: u8 = 0x66;
        const SCALAR_DOUBLE: u8 = 0xf2;
        const SCALAR_FLOAT: u8 = 0xf3;
        const LOCK: u8 = 0xf0;
        const REX: u8 = 0x40;
        const REX_WIDE: u8 = 0x08;
        match (kind, bytes[0]) {
            (Kind::Float, SCALAR_DOUBLE) => bytes[0] = SCALAR_FLOAT,
            (Kind::Float, PACKED_DOUBLE) => drop(bytes.remove(0)),
            _ => {}
        }
        let rex =
            bytes.iter().take_while(|byte| [PACKED_DOUBLE, SCALAR_DOUBLE, SCALAR_FLOAT, LOCK].contains(byte)).count();
        if bytes[rex] & 0xf0 == REX && !kind.is_wide() {
            bytes[rex] &= !REX_WIDE;
        }
        // dynasm adds a REX for every register that is a variable. Only `spl` to `dil` need an empty one.
        if bytes[rex] == REX {
            bytes.remove(rex);
        }
        self.last_opcode = self.part.bytes.len() + rex + usize::from(bytes[rex] & 0xf0 == REX);
        self.part.bytes.extend(bytes);
    }

    /// Cuts the 32-bit immediate of the last instruction to 8 bits. dynasm ignores `BYTE` for several of them.
    pub fn shorten_immediate(&mut self) {
        const WITH_WORD: u8 = 0x81;
        const WITH_BYTE: u8 = 0x83;
        assert_eq!(std::mem::replace(&mut self.part.bytes[self.last_opcode], WITH_BYTE), WITH_WORD);
        self.part.bytes.truncate(self.part.bytes.len() - size_of::<i32>() + size_of::<i8>());
    }

    /// Says where the displacement that ends the last instruction leads.
    pub fn refer(&mut self, reference: Reference) {
        self.part.references.push((self.part.bytes.len() - size_of::<i32>(), reference));
    }

    /// A jump whose displacement is left to fill.
    pub fn branch(&mut self, flags: Flags, distance: Width) {
        match (flags, distance) {
            (Flags::Always, Width::Byte) => return asm!(self; jmp BYTE 0),
            (Flags::Always, Width::Word) => return asm!(self; jmp DWORD 0),
            (_, Width::Byte) => asm!(self; jo BYTE 0),
            (_, Width::Word) => asm!(self; jo DWORD 0),
        }
        let opcode =
            self.part.bytes.len() - 1 - if distance == Width::Byte { size_of::<i8>() } else { size_of::<i32>() };
        self.part.bytes[opcode] += flags.position() as u8;
    }

    /// Jumps to where [`Snippet::land`] says.
    pub fn skip(&mut self, flags: Flags) -> Skip {
        self.branch(flags, Width::Byte);
        Skip(self.part.bytes.len())
    }

    pub fn land(&mut self, Skip(from): Skip) {
        self.part.bytes[from - 1] = i8::try_from(self.part.bytes.len() - from).expect("the jump is short") as u8;
    }

    /// Runs `body` unless the flags hold.
    pub fn unless(&mut self, flags: Flags, body: impl FnOnce(&mut Self)) {
        let skip = self.skip(flags);
        body(self);
        self.land(skip);
    }

    /// Runs `body` once, and again while the flags hold.
    pub fn repeat(&mut self, body: impl FnOnce(&mut Self), flags: Flags) {
        let start = self.part.bytes.len();
        body(self);
        self.branch(flags, Width::Byte);
        let end = self.part.bytes.len();
        self.part.bytes[end - 1] = start.wrapping_sub(end) as u8;
    }

    /// If the flags hold, leaves for `throw`, in the cold part.
    pub fn fail_if(&mut self, flags: Flags, throw: impl FnOnce(&mut Self)) {
        self.branch(flags, Width::Word);
        self.refer(Reference::Filled(Filling::Cold(self.other_part.bytes.len() as u8)));
        self.in_cold_part(throw);
    }

    /// Runs `slow`, in the cold part, if the flags hold, and else `fast`.
    pub fn slow_if(&mut self, flags: Flags, slow: impl FnOnce(&mut Self), fast: impl FnOnce(&mut Self)) {
        self.fail_if(flags, slow);
        self.in_cold_part(|snippet| snippet.branch(Flags::Always, Width::Word));
        let way_back = self.other_part.bytes.len() - size_of::<i32>();
        fast(self);
        self.other_part.references.push((way_back, Reference::Filled(Filling::Hot(self.part.bytes.len() as u8))));
    }

    fn in_cold_part(&mut self, body: impl FnOnce(&mut Self)) {
        std::mem::swap(&mut self.part, &mut self.other_part);
        body(self);
        std::mem::swap(&mut self.part, &mut self.other_part);
    }

    /// The hot part, and then the cold.
    pub fn bytes(&self) -> Vec<u8> {
        [&self.part.bytes[..], &self.other_part.bytes].concat()
    }

    pub fn hot_length(&self) -> usize {
        self.part.bytes.len()
    }

    /// Its displacements, by their place in [`Snippet::bytes`].
    pub fn references(&self) -> impl Iterator<Item = (u8, Reference)> {
        let cold = self.other_part.references.iter().map(|&(at, reference)| (self.hot_length() + at, reference));
        self.part.references.iter().copied().chain(cold).map(|(at, reference)| (at as u8, reference))
    }

    /// The state that the cache is in.
    pub fn state(&self) -> State {
        *State::ALL.iter().find(|state| state.homes() == self.cached).expect("two operands share a register")
    }
}
