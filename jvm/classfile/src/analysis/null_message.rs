//! The messages of `NullPointerException`s (JEP 358): what failed, and which expression was null.

use std::convert::Infallible;

use super::dataflow::{Analysis, Solution};
use crate::bytecode::instruction::{Instruction, InvokeKind};
use crate::class::code::{Code, Handler};
use crate::class::pool::ConstantPool;
use crate::names::known::{CONSTRUCTOR, OBJECT, STRING};
use crate::names::types::{BasicType, Kind};
use crate::names::{descriptor, mutf8};

/// How many fields and elements deep an expression is spelt out.
const MAX_DETAIL: usize = 5;
/// Subscripts cost no detail, but `a[a[a[...]]]` must not overflow the stack.
const MAX_NESTING: usize = 64;

/// Describes a null dereference at `bci` of verified code. `None` if that instruction dereferences nothing,
/// as when the program constructed the exception itself.
pub fn null_pointer_message(
    pool: ConstantPool<'_>,
    code: Code<'_>,
    descriptor: &[u8],
    is_static: bool,
    bci: usize,
) -> Option<String> {
    let (instruction, _) = Instruction::try_decode(code.bytecode, bci)?;
    let action = failed_action(pool, instruction)?;
    let mut analysis = SourceAnalysis { pool, failed_bci: bci };
    let Ok(blocks) = Solution::solve(&mut analysis, &code, Sources::default());
    let method = Method { pool, code, descriptor, is_static, analysis, blocks };
    let depth = instruction.stack_effect(pool).popped - 1;
    let Some(expression) = method.expression(bci, depth, MAX_DETAIL, MAX_NESTING) else {
        return Some(format!("Cannot {action}"));
    };
    let role = if expression.is_call { "the return value of " } else { "" };
    Some(format!("Cannot {action} because {role}\"{}\" is null", expression.text))
}

fn failed_action(pool: ConstantPool<'_>, instruction: Instruction<'_>) -> Option<String> {
    let array = |element: BasicType| if element == BasicType::Byte { "byte/boolean" } else { element.name() };
    let field = |index: u16| mutf8::to_string(pool.member(index).name);
    Some(match instruction {
        Instruction::ArrayLoad(element) => format!("load from {} array", array(element)),
        Instruction::ArrayStore(element) => format!("store to {} array", array(element)),
        Instruction::ArrayLength => "read the array length".to_owned(),
        Instruction::Throw => "throw exception".to_owned(),
        Instruction::MonitorEnter => "enter synchronized block".to_owned(),
        Instruction::MonitorExit => "exit synchronized block".to_owned(),
        Instruction::GetField(index) => format!("read field \"{}\"", field(index)),
        Instruction::PutField(index) => format!("assign field \"{}\"", field(index)),
        Instruction::Invoke(kind, index) if kind != InvokeKind::Static && pool.member(index).name != CONSTRUCTOR => {
            format!("invoke \"{}\"", method_name(pool, index))
        }
        _ => return None,
    })
}

/// `Class.member`, with the two best-known classes unqualified.
fn member_name(pool: ConstantPool<'_>, index: u16) -> String {
    let member = pool.member(index);
    let class = match pool.class_name(member.class) {
        OBJECT => "Object".to_owned(),
        STRING => "String".to_owned(),
        other => descriptor::dotted(other),
    };
    format!("{class}.{}", mutf8::to_string(member.name))
}

fn method_name(pool: ConstantPool<'_>, index: u16) -> String {
    // HotSpot goes by prefix here, so `StringBuilder` loses its package too.
    let shorten = |name: String| match name.strip_prefix("java.lang.") {
        Some(short) if short.starts_with("Object") || short.starts_with("String") => short.to_owned(),
        _ => name,
    };
    let parameters: Vec<_> =
        descriptor::parameters(pool.descriptor(index)).map(descriptor::java_name).map(shorten).collect();
    format!("{}({})", member_name(pool, index), parameters.join(", "))
}

/// Where the values in a frame came from.
#[derive(Clone, Default)]
struct Sources {
    /// For each slot of the stack, the one instruction that can have pushed it.
    stack: Vec<Option<u16>>,
    /// A bit for each of the first locals that may no longer hold its argument.
    written: u64,
    is_past_failure: bool,
}

impl Sources {
    fn step(&mut self, pool: ConstantPool<'_>, bci: usize, instruction: Instruction<'_>) {
        match instruction {
            Instruction::CheckCast(_) => return,
            Instruction::Shuffle(shuffle) => shuffle.apply(&mut self.stack, |_| false).expect("the code was verified"),
            Instruction::Store(_, slot) => self.written |= 1u64.unbounded_shl(slot.into()),
            _ => {}
        }
        let effect = instruction.stack_effect(pool);
        self.stack.truncate(self.stack.len() - effect.popped);
        self.stack.extend(std::iter::repeat_n(Some(bci as u16), effect.pushed.map_or(0, Kind::slots)));
    }

    fn holds_argument(&self, slot: u16) -> bool {
        (!self.written).unbounded_shr(slot.into()) & 1 != 0
    }
}

#[derive(Clone)]
struct SourceAnalysis<'a> {
    pool: ConstantPool<'a>,
    failed_bci: usize,
}

impl Analysis for SourceAnalysis<'_> {
    type State = Sources;
    type Error = Infallible;

    fn step(&mut self, sources: &mut Sources, bci: usize, instruction: Instruction<'_>) -> Result<(), Infallible> {
        sources.step(self.pool, bci, instruction);
        sources.is_past_failure = bci >= self.failed_bci;
        Ok(())
    }

    /// HotSpot starts each handler afresh, as if nothing had been written.
    fn caught(&mut self, _: &Sources, _: Handler) -> Result<Sources, Infallible> {
        Ok(Sources { stack: vec![None], ..Sources::default() })
    }

    /// HotSpot stops when it first reaches the failing instruction, so what a loop writes later does not count.
    fn merge(&mut self, known: &mut Sources, incoming: &Sources) -> Result<bool, Infallible> {
        if incoming.is_past_failure {
            return Ok(false);
        }
        known.written |= incoming.written;
        for (source, other) in known.stack.iter_mut().zip(&incoming.stack) {
            source.take_if(|source| Some(*source) != *other);
        }
        Ok(false)
    }
}

struct Expression {
    text: String,
    is_call: bool,
}

struct Method<'a> {
    pool: ConstantPool<'a>,
    code: Code<'a>,
    descriptor: &'a [u8],
    is_static: bool,
    analysis: SourceAnalysis<'a>,
    blocks: Solution<Sources>,
}

impl Method<'_> {
    /// Spells the value that is `depth` slots down the stack before `bci`.
    fn expression(&self, bci: usize, depth: usize, detail: usize, nesting: usize) -> Option<Expression> {
        let (inner_detail, nesting) = (detail.checked_sub(1)?, nesting.checked_sub(1)?);
        let sources = self.blocks.replay(&mut self.analysis.clone(), &self.code, bci)?;
        let source = usize::from((*sources.stack.iter().nth_back(depth)?)?);
        let operand = |depth, detail| self.expression(source, depth, detail, nesting).map(|operand| operand.text);
        let (instruction, _) = Instruction::decode(self.code.bytecode, source);
        let text = match instruction {
            Instruction::PushNull => "null".to_owned(),
            Instruction::PushInt(value) => value.to_string(),
            Instruction::Load(_, slot) => self.local_name(slot, source, sources.holds_argument(slot)),
            Instruction::ArrayLoad(BasicType::Int | BasicType::Object) => {
                let (array, index) = (operand(1, inner_detail), operand(0, detail));
                format!("{}[{}]", array.as_deref().unwrap_or("<array>"), index.as_deref().unwrap_or("..."))
            }
            Instruction::GetStatic(index) => member_name(self.pool, index),
            Instruction::GetField(index) => {
                let owner = operand(0, inner_detail).map(|owner| owner + ".").unwrap_or_default();
                owner + &mutf8::to_string(self.pool.member(index).name)
            }
            Instruction::Invoke(_, index) => method_name(self.pool, index),
            _ => return None,
        };
        Some(Expression { text, is_call: matches!(instruction, Instruction::Invoke(..)) })
    }

    fn local_name(&self, slot: u16, bci: usize, holds_argument: bool) -> String {
        if let Some(name) = self.code.local_name(self.pool, slot, bci) {
            return mutf8::to_string(name).into_owned();
        }
        let mut end = usize::from(!self.is_static);
        if holds_argument && usize::from(slot) < end {
            return "this".to_owned();
        }
        let position = descriptor::parameters(self.descriptor).filter_map(Kind::of).position(|kind| {
            end += kind.slots();
            usize::from(slot) < end
        });
        match position {
            Some(position) if holds_argument => format!("<parameter{}>", position + 1),
            _ => format!("<local{slot}>"),
        }
    }
}
