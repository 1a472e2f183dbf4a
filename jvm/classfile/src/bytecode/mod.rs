//! Instructions, and the analyses of them that need no class but their own.

pub mod decode;
pub mod instruction;
pub mod opcode;
