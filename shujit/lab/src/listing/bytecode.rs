//! Bytecode as text.

use jvm_classfile::{Constant, ConstantPool, Instruction, Switch, descriptor, mutf8, opcode};
use jvm_runtime::Method;

/// The instruction at `bci`, much as `javap` has it, but with names for constants.
pub fn text(method: &Method, bci: usize, instruction: Instruction<'_>) -> String {
    use Instruction::*;
    let bytes = &method.bytecode()[bci..];
    let mnemonic = opcode::name(if bytes[0] == opcode::WIDE { bytes[1] } else { bytes[0] });
    let operands = match instruction {
        PushInt(_) | Load(..) | Store(..) if mnemonic.contains('_') => return mnemonic.to_owned(),
        PushInt(value) => value.to_string(),
        Load(_, slot) | Store(_, slot) => slot.to_string(),
        Increment(slot, amount) => format!("{slot}, {amount}"),
        If(_, target) | Goto(target) => target.to_string(),
        Switch(switch) => cases(switch),
        NewArray(element) => format!("{element:?}").to_lowercase(),
        LoadConstant(index)
        | GetStatic(index)
        | PutStatic(index)
        | GetField(index)
        | PutField(index)
        | Invoke(_, index)
        | InvokeDynamic(index)
        | New(index)
        | NewObjectArray(index)
        | NewMultiArray(index, _)
        | CheckCast(index)
        | InstanceOf(index) => constant(method.pool(), index),
        _ => return mnemonic.to_owned(),
    };
    format!("{mnemonic} {operands}")
}

/// A class's name without its package.
pub fn simple_name(class: &[u8]) -> String {
    let name = if class.starts_with(b"[") { descriptor::java_name(class) } else { descriptor::dotted(class) };
    name.rsplit('.').next().unwrap_or_default().to_owned()
}

/// `Class.member`, without the package.
pub fn member_name(class: &[u8], member: &[u8]) -> String {
    format!("{}.{}", simple_name(class), mutf8::to_string(member))
}

/// The first keys, each with its target, and the default.
fn cases(switch: Switch<'_>) -> String {
    const SHOWN_CASES: usize = 4;
    let shown: String = switch.cases().take(SHOWN_CASES).map(|(key, target)| format!("{key}:{target} ")).collect();
    format!("{shown}{}else {}", if switch.cases().len() > SHOWN_CASES { "... " } else { "" }, switch.default())
}

fn constant(pool: ConstantPool<'_>, index: u16) -> String {
    /// Longer strings would push the machine code out of sight.
    const SHOWN_LETTERS: usize = 24;
    match pool.get(index) {
        Some(Constant::Integer(value)) => value.to_string(),
        Some(Constant::Long(value)) => value.to_string(),
        Some(Constant::Float(value)) => format!("{value:?}"),
        Some(Constant::Double(value)) => format!("{value:?}"),
        Some(Constant::Class(name)) => simple_name(name),
        Some(Constant::String(text)) => {
            let text = mutf8::to_string(text);
            let shown: String = text.chars().take(SHOWN_LETTERS).collect();
            format!("{shown:?}{}", if shown.len() < text.len() { "..." } else { "" })
        }
        Some(Constant::Field(member) | Constant::Method(member) | Constant::InterfaceMethod(member)) => {
            member_name(pool.class_name(member.class), member.name)
        }
        Some(Constant::Dynamic(site) | Constant::InvokeDynamic(site)) => mutf8::to_string(site.name).into_owned(),
        _ => format!("#{index}"),
    }
}
