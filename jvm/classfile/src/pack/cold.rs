//! Guessing which constants a run will not read. A wrong guess costs only memory.

use super::usage;
use crate::bytecode::instruction::Instruction;
use crate::class::code::{Code, LocalVariable};
use crate::class::file::ClassFile;
use crate::class::{attribute, tag};

/// By constant, whether it is text that only methods that did not run, or their debugging tables, refer to.
pub fn cold_constants(file: &ClassFile<'_>, usage: &[u8]) -> Vec<bool> {
    let pool = file.pool();
    let mut marks = Marks { file, is_cold: vec![false; pool.len()], is_reached: vec![false; pool.len()] };
    for index in 0..pool.len() as u16 {
        match pool.tag(index) {
            tag::STRING | tag::METHOD_TYPE => marks.cool(pool.operand(index, 0)),
            tag::NAME_AND_TYPE => (0..2).for_each(|position| marks.cool(pool.operand(index, position))),
            _ => {}
        }
    }
    let mut roots = Vec::new();
    for (method, &usage) in file.methods.iter().zip(usage) {
        let Some(code) = method.attributes.find(pool, b"Code").and_then(|body| Code::parse(body).ok()) else {
            continue;
        };
        let tables = code.attributes.iter(pool).filter(|(name, _)| name.starts_with(b"LocalVariable"));
        for variable in tables.flat_map(|(_, table)| LocalVariable::table(table)) {
            marks.cool(variable.name);
            marks.cool(variable.descriptor);
        }
        if usage != usage::UNUSED {
            roots.extend(named_constants(code.bytecode));
        }
    }
    for member in file.fields.iter().chain(&file.methods) {
        roots.extend([member.name, member.descriptor]);
    }
    let values = file.fields.iter().filter_map(|field| field.attributes.find(pool, b"ConstantValue"));
    roots.extend(values.filter(|body| body.len() == size_of::<u16>()).map(attribute::index));
    roots.extend((0..pool.len() as u16).filter(|&index| pool.tag(index) == tag::CLASS));
    marks.warm(roots);
    marks.is_cold
}

/// The constants that instructions name, but for classes. The code need not be verified.
fn named_constants(bytecode: &[u8]) -> impl Iterator<Item = u16> {
    use Instruction::{GetField, GetStatic, Invoke, InvokeDynamic, LoadConstant, PutField, PutStatic};
    let decode = |bci| Instruction::try_decode(bytecode, bci);
    std::iter::successors(decode(0), move |&(_, next)| decode(next)).filter_map(|(instruction, _)| match instruction {
        LoadConstant(index) | Invoke(_, index) | InvokeDynamic(index) => Some(index),
        GetStatic(index) | PutStatic(index) | GetField(index) | PutField(index) => Some(index),
        _ => None,
    })
}

struct Marks<'a> {
    file: &'a ClassFile<'a>,
    is_cold: Vec<bool>,
    is_reached: Vec<bool>,
}

impl Marks<'_> {
    fn cool(&mut self, index: u16) {
        if self.file.pool().tag(index) == tag::UTF8 {
            self.is_cold[usize::from(index)] = true;
        }
    }

    /// Clears the marks of these constants, and of all that they lead to.
    fn warm(&mut self, mut pending: Vec<u16>) {
        let pool = self.file.pool();
        let table = self.file.attributes.find(pool, b"BootstrapMethods").unwrap_or_default();
        let bootstraps: Vec<_> = attribute::bootstrap_methods(table).collect();
        while let Some(index) = pending.pop() {
            if pool.tag(index) == tag::UNUSABLE || std::mem::replace(&mut self.is_reached[usize::from(index)], true) {
                continue;
            }
            self.is_cold[usize::from(index)] = false;
            let operand = |position| pool.operand(index, position);
            match pool.tag(index) {
                tag::CLASS | tag::STRING | tag::METHOD_TYPE => pending.push(operand(0)),
                tag::FIELD..=tag::NAME_AND_TYPE => pending.extend([operand(0), operand(1)]),
                tag::METHOD_HANDLE => pending.push(pool.handle_reference(index)),
                tag::DYNAMIC | tag::INVOKE_DYNAMIC => {
                    pending.push(operand(1));
                    if let Some(bootstrap) = bootstraps.get(usize::from(operand(0))) {
                        pending.push(bootstrap.handle);
                        pending.extend(&bootstrap.arguments);
                    }
                }
                _ => {}
            }
        }
    }
}
