//! The static constraints on code (JVMS 4.9.1): what can be checked of each instruction without following control.

use super::instruction::{Instruction, InvokeKind, Switch};
use super::opcode;
use crate::class::code::Code;
use crate::class::error::CodeError;
use crate::class::pool::ConstantPool;
use crate::class::{tag, version};
use crate::names::descriptor::{dimensions, parameter_slots};
use crate::names::known::CONSTRUCTOR;
use crate::names::legal::MAX_DIMENSIONS;
use crate::names::types::Kind;

type Verdict = Result<(), &'static str>;

/// Where a method's instructions start. It is reused from method to method.
#[derive(Default)]
pub struct Boundaries {
    is_start: Vec<bool>,
    /// Each branch and one of its targets.
    branches: Vec<(usize, usize)>,
}

impl Boundaries {
    /// Finds the instructions of `code`, and checks their operands and targets.
    pub fn check(&mut self, pool: ConstantPool<'_>, code: &Code<'_>) -> Result<(), CodeError> {
        self.is_start.clear();
        self.is_start.resize(code.bytecode.len(), false);
        self.branches.clear();
        let mut bci = 0;
        while bci < code.bytecode.len() {
            let fail = |reason| CodeError { bci, reason };
            let (instruction, next) = Instruction::try_decode(code.bytecode, bci).ok_or(fail("Bad instruction"))?;
            check_operands(pool, code, bci, instruction).map_err(fail)?;
            self.is_start[bci] = true;
            instruction.targets().for_each(|target| self.branches.push((bci, target)));
            bci = next;
        }
        match self.branches.iter().find(|&&(_, target)| !self.is_start(target)) {
            Some(&(bci, _)) => Err(CodeError { bci, reason: "Illegal target of jump or branch" }),
            None => Ok(()),
        }
    }

    /// Whether an instruction starts at `bci`.
    pub fn is_start(&self, bci: usize) -> bool {
        self.is_start.get(bci) == Some(&true)
    }

    /// Whether the exception table names only whole instructions.
    pub fn fits_handlers(&self, code: &Code<'_>) -> bool {
        code.handlers().all(|handler| {
            self.is_range(handler.start.into(), handler.end.into()) && self.is_start(handler.target.into())
        })
    }

    /// Whether `start..end` holds whole instructions.
    pub fn is_range(&self, start: usize, end: usize) -> bool {
        self.is_start(start) && (self.is_start(end) || end == self.is_start.len())
    }
}

#[inline]
fn check_operands(pool: ConstantPool<'_>, code: &Code<'_>, bci: usize, instruction: Instruction<'_>) -> Verdict {
    use Instruction::*;
    let encoding = &code.bytecode[bci..];
    let local = |slot: u16, kind: Kind| {
        ensure(usize::from(slot) + kind.slots() <= code.max_locals.into(), "Illegal local variable number")
    };
    let class_dimensions = |index: u16| pool.get_class_name(index).map(dimensions).ok_or(ILLEGAL_CONSTANT);
    match instruction {
        Load(kind, slot) | Store(kind, slot) => local(slot, kind),
        Increment(slot, _) | Ret(slot) => local(slot, Kind::Int),
        LoadConstant(index) => {
            let kind = pool.loadable_kind(index).ok_or(ILLEGAL_CONSTANT)?;
            ensure(pool.tag(index) != tag::CLASS || pool.major_version() >= version::JAVA_5, ILLEGAL_CONSTANT)?;
            ensure(kind.is_wide() == (encoding[0] == opcode::LDC2_W), ILLEGAL_CONSTANT)
        }
        Switch(switch) => check_switch(pool, code, bci, switch),
        GetStatic(index) | PutStatic(index) | GetField(index) | PutField(index) => {
            ensure(pool.tag(index) == tag::FIELD, ILLEGAL_CONSTANT)
        }
        Invoke(kind, index) => check_call(pool, kind, index, encoding),
        InvokeDynamic(index) => {
            ensure(pool.tag(index) == tag::INVOKE_DYNAMIC, ILLEGAL_CONSTANT)?;
            ensure(!pool.dynamic(index).name.starts_with(b"<"), INTERNAL_METHOD)
        }
        New(index) => ensure(class_dimensions(index)? == 0, "Illegal new instruction"),
        NewObjectArray(index) => ensure(class_dimensions(index)? < MAX_DIMENSIONS, "Array with too many dimensions"),
        NewMultiArray(index, lengths) => ensure(
            (1..=class_dimensions(index)?).contains(&lengths.into()),
            "Illegal dimension in multianewarray instruction",
        ),
        CheckCast(index) | InstanceOf(index) => ensure(pool.tag(index) == tag::CLASS, ILLEGAL_CONSTANT),
        _ => Ok(()),
    }
}

const ILLEGAL_CONSTANT: &str = "Illegal type at constant pool entry";
const INTERNAL_METHOD: &str = "Illegal call to internal method";

fn check_call(pool: ConstantPool<'_>, kind: InvokeKind, index: u16, encoding: &[u8]) -> Verdict {
    let fits = match (kind, pool.tag(index)) {
        (InvokeKind::Interface, entry) => entry == tag::INTERFACE_METHOD,
        (InvokeKind::Special | InvokeKind::Static, tag::INTERFACE_METHOD) => pool.major_version() >= version::JAVA_8,
        (_, entry) => entry == tag::METHOD,
    };
    ensure(fits, ILLEGAL_CONSTANT)?;
    let method = pool.member(index);
    ensure(
        !method.name.starts_with(b"<") || kind == InvokeKind::Special && method.name == CONSTRUCTOR,
        INTERNAL_METHOD,
    )?;
    match *encoding {
        [opcode::INVOKEINTERFACE, _, _, count, ..] => ensure(
            usize::from(count) == 1 + parameter_slots(method.descriptor),
            "Inconsistent args count operand in invokeinterface",
        ),
        _ => Ok(()),
    }
}

fn check_switch(pool: ConstantPool<'_>, code: &Code<'_>, bci: usize, switch: Switch<'_>) -> Verdict {
    let padding = &code.bytecode[bci + 1..Switch::operands_start(bci)];
    ensure(
        pool.major_version() >= version::JAVA_7 || padding.iter().all(|&byte| byte == 0),
        "Nonzero padding byte in lookupswitch or tableswitch",
    )?;
    ensure(switch.cases().is_sorted_by(|(key, _), (next, _)| key < next), "Bad lookupswitch instruction")
}

fn ensure(condition: bool, reason: &'static str) -> Verdict {
    if condition { Ok(()) } else { Err(reason) }
}
