//! A rule that the verifier leaves to run time, and that compilers of Java never break: a method pairs its own
//! monitor instructions (JVMS 2.11.10).
//!
//! It reads code that is not verified yet. What it says of code that the verifier will refuse does not matter.

use std::collections::{BTreeMap, BTreeSet};

use super::subroutines::inline_subroutines;
use crate::bytecode::constraints::Boundaries;
use crate::bytecode::decode::instructions;
use crate::bytecode::instruction::{BinaryOp, Instruction};
use crate::bytecode::opcode::{MONITORENTER, MONITOREXIT};
use crate::class::code::{Code, Handler};
use crate::class::pool::ConstantPool;
use crate::class::tag;
use crate::names::known::THROWABLE;
use crate::names::types::Kind;

/// Where a value came from. Values with the same origin are the same, but only until control next joins.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// It was in this local at the last join.
    Local(u16),
    /// It was in this slot of the operand stack at the last join.
    Operand(usize),
    /// The instruction at this bci made it.
    Instruction(usize),
}

#[derive(Clone, Copy)]
struct Value {
    origin: Origin,
    /// A bit for each depth of monitor that it is known to be the object of.
    marks: u64,
}

#[derive(Clone, Default)]
struct State {
    /// How many monitors the method holds.
    monitors: u32,
    /// By slot.
    operands: Vec<Value>,
    /// Those of which anything is known. Verified code reads none that a primitive has overwritten.
    locals: BTreeMap<u16, Value>,
}

impl State {
    /// What is left of it, with these `operands`, where control joins.
    fn at_join(&self, operands: &[Value]) -> State {
        let operands =
            operands.iter().enumerate().map(|(slot, &value)| Value { origin: Origin::Operand(slot), ..value });
        let marked = self.locals.iter().filter(|(_, value)| value.marks != 0);
        let locals = marked.map(|(&slot, &value)| (slot, Value { origin: Origin::Local(slot), ..value }));
        State { monitors: self.monitors, operands: operands.collect(), locals: locals.collect() }
    }

    fn values(&mut self) -> impl Iterator<Item = &mut Value> {
        self.operands.iter_mut().chain(self.locals.values_mut())
    }

    fn enter(&mut self, object: Value) -> Option<()> {
        let mark = 1u64.checked_shl(self.monitors)?;
        self.monitors += 1;
        self.values().filter(|value| value.origin == object.origin).for_each(|value| value.marks |= mark);
        Some(())
    }

    /// The object must be the one that was entered last.
    fn exit(&mut self, object: Value) -> Option<()> {
        self.monitors = self.monitors.checked_sub(1)?;
        let mark = 1 << self.monitors;
        self.values().for_each(|value| value.marks &= !mark);
        (object.marks & mark != 0).then_some(())
    }
}

struct Walk<'a> {
    pool: ConstantPool<'a>,
    code: &'a Code<'a>,
    /// The places where control joins, with their states once they are reached.
    joins: BTreeMap<usize, Option<State>>,
    pending: BTreeSet<usize>,
}

/// Whether the code may break the rule, and so must be checked as it runs.
pub fn may_unpair_monitors(pool: ConstantPool<'_>, code: &Code<'_>) -> bool {
    let is_concerned = |opcode: u8| (opcode == MONITORENTER) | (opcode == MONITOREXIT);
    let mut boundaries = Boundaries::default();
    // Nearly all methods leave at the first test, which has no branch and so becomes vector code.
    if !code.bytecode.iter().fold(false, |found, &byte| found | is_concerned(byte))
        || boundaries.check(pool, code).is_err()
        || !boundaries.fits_handlers(code)
    {
        return false;
    }
    if !instructions(code.bytecode).any(|(bci, _)| is_concerned(code.bytecode[bci])) {
        return false;
    }
    match inline_subroutines(pool, *code) {
        Ok(None) => {}
        Ok(Some(flat)) => {
            return Code::parse(&flat.body).is_ok_and(|code| may_unpair_monitors(pool, &code));
        }
        Err(_) => return false,
    }
    let targets = instructions(code.bytecode).flat_map(|(_, instruction)| instruction.targets());
    let joins = targets.chain(code.handlers().map(|handler| handler.target.into())).map(|bci| (bci, None)).collect();
    Walk { pool, code, joins, pending: BTreeSet::new() }.prove().is_none()
}

/// A `monitorexit` that has its pair cannot.
fn can_throw(instruction: Instruction<'_>) -> bool {
    use Instruction::*;
    match instruction {
        Binary(Kind::Int | Kind::Long, BinaryOp::Div | BinaryOp::Rem) => true,
        Nop | PushNull | PushInt(_) | PushLong(_) | PushFloat(_) | PushDouble(_) | Load(..) | Store(..) => false,
        Increment(..) | Shuffle(_) | Binary(..) | Negate(_) | Convert(..) | Compare(..) => false,
        If(..) | Goto(_) | Switch(_) | MonitorExit => false,
        _ => true,
    }
}

/// Each method gives `None` if the rule may be broken.
impl Walk<'_> {
    fn prove(&mut self) -> Option<()> {
        self.flow(&State::default(), &[], 0)?;
        while let Some(mut bci) = self.pending.pop_first() {
            let mut state = self.joins[&bci].clone()?;
            loop {
                let (instruction, next) = Instruction::try_decode(self.code.bytecode, bci)?;
                if can_throw(instruction) {
                    self.throw(&state, bci)?;
                }
                self.step(&mut state, bci, instruction)?;
                instruction.targets().try_for_each(|target| self.flow(&state, &state.operands, target))?;
                if !instruction.falls_through() {
                    break;
                } else if self.joins.contains_key(&next) {
                    break self.flow(&state, &state.operands, next)?;
                }
                bci = next;
            }
        }
        Some(())
    }

    /// Goes to `target` with the monitors and locals of `state`, and with `operands`.
    fn flow(&mut self, state: &State, operands: &[Value], target: usize) -> Option<()> {
        let known = self.joins.entry(target).or_default();
        let mut has_changed = known.is_none();
        let known = known.get_or_insert_with(|| state.at_join(operands));
        let operands = known.operands.iter_mut().zip(operands.iter().map(Some));
        let locals = known.locals.iter_mut().map(|(slot, value)| (value, state.locals.get(slot)));
        for (value, incoming) in operands.chain(locals) {
            let common = value.marks & incoming.map_or(0, |incoming| incoming.marks);
            has_changed |= std::mem::replace(&mut value.marks, common) != common;
        }
        self.pending.extend(has_changed.then_some(target));
        (known.monitors == state.monitors).then_some(())
    }

    fn throw(&mut self, state: &State, bci: usize) -> Option<()> {
        let (pool, exception) = (self.pool, Value { origin: Origin::Instruction(bci), marks: 0 });
        let names_throwable = |index| matches!(pool.tag(index), tag::CLASS if pool.class_name(index) == THROWABLE);
        let catches_all = |handler: Handler| handler.catch_type == 0 || names_throwable(handler.catch_type);
        for handler in self.code.handlers().filter(|handler| handler.covers(bci)) {
            self.flow(state, &[exception], handler.target.into())?;
            if catches_all(handler) {
                return Some(());
            }
        }
        (state.monitors == 0).then_some(())
    }

    fn step(&self, state: &mut State, bci: usize, instruction: Instruction<'_>) -> Option<()> {
        let effect = instruction.stack_effect(self.pool);
        let kept = state.operands.len().checked_sub(effect.popped)?;
        let first_operand = state.operands.get(kept).copied();
        let mut result = Value { origin: Origin::Instruction(bci), marks: 0 };
        match instruction {
            Instruction::Shuffle(shuffle) => return shuffle.apply(&mut state.operands, |_| false),
            Instruction::CheckCast(_) => result = first_operand?,
            Instruction::Load(Kind::Ref, slot) => {
                result = *state.locals.entry(slot).or_insert(Value { origin: Origin::Local(slot), marks: 0 })
            }
            Instruction::Store(Kind::Ref, slot) => _ = state.locals.insert(slot, first_operand?),
            Instruction::MonitorEnter => state.enter(first_operand?)?,
            Instruction::MonitorExit => state.exit(first_operand?)?,
            Instruction::Return(_) if state.monitors > 0 => return None,
            _ => {}
        }
        state.operands.truncate(kept);
        state.operands.resize(kept + effect.pushed.map_or(0, Kind::slots), result);
        Some(())
    }
}
