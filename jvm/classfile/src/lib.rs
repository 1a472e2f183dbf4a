//! Bytes to classes: everything that can be known about a class from its file alone.
//!
//! Parsing is lazy and copies nothing. Names are modified UTF-8 slices of the class bytes (see [`mutf8`]).
//!
//! A class goes through these steps, and each relies on those before it:
//!
//! 1. [`JImage`] or [`Jar`] finds its bytes.
//! 2. [`ClassFile::parse`] finds its parts.
//! 3. [`check_format`] makes its constants and attributes safe to read.
//! 4. [`verify()`] makes its code safe to decode and run.
//! 5. [`inline_subroutines`] rids old code of `jsr`, after which [`SlotKinds`] can map its frames.
//!
//! Steps 3 and 4 change nothing, so a trusted class can skip them. A [`Pack`] keeps classes for later runs, which
//! then skip most of steps 1 to 4.

mod analysis;
mod archive;
pub mod builder;
mod bytecode;
mod class;
mod format;
mod names;
mod pack;
mod verify;

pub use analysis::discipline::may_unpair_monitors;
pub use analysis::null_message::null_pointer_message;
pub use analysis::slot_kinds::{FrameKinds, SlotKinds};
pub use analysis::subroutines::{Inlined, inline_subroutines};
pub use archive::jar::{Jar, Stored};
pub use archive::jimage::{JImage, Resource};
pub use archive::manifest::Manifest;
pub use bytecode::effect::StackEffect;
pub use bytecode::instruction::{BinaryOp, Comparison, Condition, Instruction, InvokeKind, Shuffle, Switch};
pub use bytecode::{decode::instructions, opcode};
pub use class::attributes::Attributes;
pub use class::code::{Code, Handler, LocalVariable};
pub use class::error::CodeError;
pub use class::error::FormatError;
pub use class::file::{ClassFile, Member};
pub use class::pool::{Constant, ConstantPool, DynamicRef, MemberRef};
pub use class::stack_map::has_dead_operands;
pub use class::{access, attribute, reference_kind, tag, version};
pub use format::check_format;
pub use names::types::{BasicType, Kind};
pub use names::{descriptor, known, legal, mutf8};
pub use pack::{ClassKey, Notes, Pack, PackedClass, usage, write_pack};
pub use verify::facts::{facts_hold, verify_noting};
pub use verify::hierarchy::{Hierarchy, VerifyFailure};
pub use verify::verify;
