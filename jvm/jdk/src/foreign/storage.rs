//! From the library's `VMStorage`, which names a register or a place on the stack, to a word of a [`CFrame`].

use jvm_classfile::{BasicType, descriptor};
use jvm_runtime::{KnownClass, KnownField, Obj};

use crate::bridge::{CFrame, INTEGER_REGISTERS};
use crate::invoke::descriptor_of;

static STORAGE: KnownClass = KnownClass::new("jdk/internal/foreign/abi/VMStorage");
static TYPE: KnownField = KnownField::new(&STORAGE, "type");
static INDEX: KnownField = KnownField::new(&STORAGE, "indexOrOffset");

// `X86_64Architecture.StorageType`.
const INTEGER: i8 = 0;
const VECTOR: i8 = 1;
const STACK: i8 = 3;
const PLACEHOLDER: i8 = 4;

/// The processor's numbers for the registers of a frame's first words: `rdi`, `rsi`, `rdx`, `rcx`, `r8`, `r9`, `rax`.
const REGISTER_NUMBERS: [usize; INTEGER_REGISTERS + 1] = [7, 6, 2, 1, 8, 9, 0];

/// The word for the address of the buffer that takes a result of several registers.
pub const RETURN_BUFFER: usize = CFrame::SPARE;
/// The word for the address at which `errno` is wanted.
pub const CAPTURED_STATE: usize = CFrame::SPARE + 1;
/// In the order of `StubLocations`.
const PLACEHOLDERS: [usize; 3] = [CFrame::FUNCTION, RETURN_BUFFER, CAPTURED_STATE];

/// The word that a `VMStorage` names.
pub fn word_of(storage: Obj<'_>) -> usize {
    let index = storage.get::<i32>(&INDEX) as usize;
    match storage.get::<i8>(&TYPE) {
        INTEGER => REGISTER_NUMBERS.iter().position(|&number| number == index).expect("C passes values in it"),
        VECTOR => CFrame::XMM + index,
        STACK => CFrame::STACK + index / size_of::<u64>(),
        PLACEHOLDER => PLACEHOLDERS[index],
        other => panic!("no value travels in storage of type {other}"),
    }
}

/// Where a result travels.
#[derive(Clone, Copy)]
pub enum Returned {
    /// There is none.
    Nothing,
    /// In this word.
    Word(usize),
    /// In these two words, each with its position among the words of the return buffer.
    Pieces([(usize, usize); 2]),
}

impl Returned {
    /// The most words that a return buffer has.
    pub const BUFFER_WORDS: usize = 4;

    /// Reads a `VMStorage[]`.
    pub fn new(storages: Obj<'_>) -> Self {
        let words: Vec<usize> = storages.references().flatten().map(word_of).collect();
        match words[..] {
            [] => Self::Nothing,
            [word] => Self::Word(word),
            // The buffer has room for the whole of a vector register.
            [first, second] => Self::Pieces([(first, 0), (second, if first >= CFrame::XMM { 2 } else { 1 })]),
            _ => panic!("C returns at most two registers"),
        }
    }
}

/// For each parameter of a `MethodType`, and its result, the bits of a word that count. C leaves the rest undefined.
pub fn masks_of(method_type: Obj<'_>) -> (Vec<u64>, u64) {
    let signature = descriptor_of(method_type).expect("a method type has a descriptor");
    let mask = |field: &[u8]| if BasicType::of(field).is_wide() { u64::MAX } else { u32::MAX.into() };
    (descriptor::parameters(&signature).map(mask).collect(), mask(descriptor::return_type(&signature)))
}
