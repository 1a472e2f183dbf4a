//! Single instructions: their encodings, operands and effects.

pub mod constraints;
pub mod decode;
pub mod effect;
pub mod instruction;
pub mod opcode;
