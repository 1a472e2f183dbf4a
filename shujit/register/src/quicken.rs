//! Rewriting a slow instruction into a quick one, once its site is resolved and its class initialised.

use std::sync::atomic::Ordering::{Relaxed, Release};

use jvm_classfile::{BasicType, Instruction as Bytecode, InvokeKind, opcode};
use jvm_runtime::meta::address_of;
use jvm_runtime::resolve::{Callee, FieldAccess, Loadable};
use jvm_runtime::{Body, CallLink, Method};

use crate::code::{CallSite, Instruction};
use crate::operation::{OPERATIONS, Operation, storage_type};

/// Quickens `instruction`, which stands for the bytecode at `bci`, if it can be. Returns whether it was.
pub(crate) fn quicken(
    method: &'static Method,
    bci: usize,
    instruction: &Instruction,
    handler_of: fn(u8) -> usize,
) -> bool {
    // SAFETY: `bci` is within the code. Decoding it in full would slow the bytecodes that are never quickened.
    let is_named = matches!(unsafe { *method.bytecode_start().add(bci) }, opcode::LDC..=opcode::LDC2_W | opcode::GETSTATIC..=opcode::NEW | opcode::CHECKCAST | opcode::INSTANCEOF);
    let is_slow = OPERATIONS[usize::from(instruction.opcode.load(Relaxed))] == Operation::Slow;
    let Some((operation, immediate)) = (is_named && is_slow).then(|| quick_form(method, bci, instruction)).flatten()
    else {
        return false;
    };
    instruction.immediate.store(immediate, Relaxed);
    instruction.opcode.store(operation.opcode(), Release);
    instruction.handler.store(handler_of(operation.opcode()), Release);
    true
}

fn quick_form(method: &'static Method, bci: usize, instruction: &Instruction) -> Option<(Operation, u64)> {
    let class = method.class();
    let field = |index: u16, is_static: bool, is_write: bool, operation: fn(BasicType) -> Operation| {
        let field = method.resolved_field(index, FieldAccess { is_static, is_write })?;
        let is_plain = !(is_write && field.is_volatile()) && (!is_static || field.class().is_initialized());
        is_plain.then(|| (operation(storage_type(field.basic_type)), field.offset.into()))
    };
    let call = |(operation, callee): (Operation, &Method)| {
        let site = instruction.immediate.load(Relaxed);
        // SAFETY: a call's immediate is its site.
        unsafe { &*(site as *const CallSite) }.method.store(callee.address(), Relaxed);
        (operation, site)
    };
    match Bytecode::decode(method.code().bytecode, bci).0 {
        Bytecode::GetField(index) => field(index, false, false, Operation::GetField),
        Bytecode::PutField(index) => field(index, false, true, Operation::PutField),
        Bytecode::GetStatic(index) => field(index, true, false, Operation::GetStatic),
        Bytecode::PutStatic(index) => field(index, true, true, Operation::PutStatic),
        Bytecode::LoadConstant(index) => Some(match class.resolved_constant(index)? {
            Loadable::Bits(bits) => (Operation::Constant, bits),
            Loadable::Root(root) => (Operation::GetStatic(BasicType::Object), address_of(root).into()),
        }),
        Bytecode::New(index) => {
            let made = class.resolved_class(index).filter(|made| made.is_instantiable() && made.is_initialized())?;
            Some((Operation::New, made.id().into()))
        }
        Bytecode::CheckCast(index) => Some((Operation::CheckCast, class.resolved_class(index)?.id().into())),
        Bytecode::InstanceOf(index) => Some((Operation::InstanceOf, class.resolved_class(index)?.id().into())),
        Bytecode::Invoke(kind, index) => quick_call(kind, class.resolved_callee(kind, index)?).map(call),
        Bytecode::InvokeDynamic(index) => match method.resolved_dynamic(index, bci)? {
            CallLink { method, appendix: None } => Some(call((Operation::Call(InvokeKind::Static), method))),
            _ => None,
        },
        _ => None,
    }
}

fn quick_call(kind: InvokeKind, callee: Callee) -> Option<(Operation, &'static Method)> {
    match callee {
        Callee::Direct(method) if method.is_static() => {
            method.class().is_initialized().then_some((Operation::Call(kind), method))
        }
        Callee::Direct(method) if method.body == Body::ObjectInit => Some((Operation::Construct, method)),
        Callee::Direct(method) => Some((Operation::Call(InvokeKind::Special), method)),
        Callee::Virtual(method) => Some((Operation::Call(InvokeKind::Virtual), method)),
        Callee::Interface { method, .. } => Some((Operation::Call(InvokeKind::Interface), method)),
        Callee::Linked(_) => None,
    }
}
