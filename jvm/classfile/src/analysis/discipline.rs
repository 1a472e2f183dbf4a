//! Two rules that the verifier leaves to run time, and that compilers of Java never break: a method pairs its own
//! monitor instructions (JVMS 2.11.10), and `invokespecial` in an interface has a receiver of that interface.
//!
//! It reads code that is not verified yet. What it says of code that the verifier will refuse does not matter.

use std::collections::{BTreeMap, BTreeSet};

use super::subroutines::inline_subroutines;
use crate::bytecode::constraints::Boundaries;
use crate::bytecode::decode::instructions;
use crate::bytecode::instruction::{BinaryOp, Instruction, InvokeKind};
use crate::bytecode::opcode::{INVOKESPECIAL, MONITORENTER, MONITOREXIT};
use crate::class::code::{Code, Handler};
use crate::class::pool::ConstantPool;
use crate::class::tag;
use crate::names::known::{CONSTRUCTOR, THROWABLE};
use crate::names::types::Kind;

/// Where a method is declared.
#[derive(Clone, Copy)]
pub struct Declaration {
    pub is_in_interface: bool,
    pub is_static: bool,
}

#[derive(Clone, Default)]
struct State {
    monitors: usize,
    /// For each slot of the operand stack, whether it is known to hold `this`.
    is_this: Vec<bool>,
}

struct Walk<'a> {
    pool: ConstantPool<'a>,
    code: &'a Code<'a>,
    is_in_interface: bool,
    /// Whether local 0 is `this` throughout.
    keeps_this: bool,
    /// The places where control joins, with their states once they are reached.
    joins: BTreeMap<usize, Option<State>>,
    pending: BTreeSet<usize>,
}

/// Whether the code may break either rule, and so must be checked as it runs.
pub fn needs_run_time_checks(pool: ConstantPool<'_>, code: &Code<'_>, declared: Declaration) -> bool {
    let is_concerned = |opcode: u8| {
        (opcode == MONITORENTER) | (opcode == MONITOREXIT) | (declared.is_in_interface & (opcode == INVOKESPECIAL))
    };
    let mut boundaries = Boundaries::default();
    // Nearly all methods leave at the first test, which has no branch and so becomes vector code.
    if !code.bytecode.iter().fold(false, |found, &byte| found | is_concerned(byte))
        || boundaries.check(pool, code).is_err()
        || !boundaries.fits_handlers(code)
    {
        return false;
    }
    let all = || instructions(code.bytecode).map(|(_, instruction)| instruction);
    if !instructions(code.bytecode).any(|(bci, _)| is_concerned(code.bytecode[bci])) {
        return false;
    }
    match inline_subroutines(pool, *code) {
        Ok(None) => {}
        Ok(Some(flat)) => {
            return Code::parse(&flat.body).is_ok_and(|code| needs_run_time_checks(pool, &code, declared));
        }
        Err(_) => return false,
    }
    let keeps_this = !declared.is_static && !all().any(|instruction| matches!(instruction, Instruction::Store(_, 0)));
    let targets = all().flat_map(|instruction| instruction.targets());
    let joins = targets.chain(code.handlers().map(|handler| handler.target.into())).map(|bci| (bci, None)).collect();
    let is_in_interface = declared.is_in_interface;
    Walk { pool, code, is_in_interface, keeps_this, joins, pending: BTreeSet::new() }.prove().is_none()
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

/// Each method gives `None` if a rule may be broken.
impl Walk<'_> {
    fn prove(&mut self) -> Option<()> {
        self.flow(&State::default(), 0)?;
        while let Some(mut bci) = self.pending.pop_first() {
            let mut state = self.joins[&bci].clone()?;
            loop {
                let (instruction, next) = Instruction::try_decode(self.code.bytecode, bci)?;
                if can_throw(instruction) {
                    self.throw(state.monitors, bci)?;
                }
                self.step(&mut state, instruction)?;
                instruction.targets().try_for_each(|target| self.flow(&state, target))?;
                if !instruction.falls_through() {
                    break;
                } else if self.joins.contains_key(&next) {
                    break self.flow(&state, next)?;
                }
                bci = next;
            }
        }
        Some(())
    }

    fn flow(&mut self, incoming: &State, target: usize) -> Option<()> {
        let known = self.joins.entry(target).or_default();
        let mut has_changed = known.is_none();
        let known = known.get_or_insert_with(|| incoming.clone());
        for (known, &incoming) in known.is_this.iter_mut().zip(&incoming.is_this) {
            has_changed |= *known && !incoming;
            *known &= incoming;
        }
        self.pending.extend(has_changed.then_some(target));
        (known.monitors == incoming.monitors).then_some(())
    }

    fn throw(&mut self, monitors: usize, bci: usize) -> Option<()> {
        let (pool, caught) = (self.pool, State { monitors, is_this: vec![false] });
        let names_throwable = |index| matches!(pool.tag(index), tag::CLASS if pool.class_name(index) == THROWABLE);
        let catches_all = |handler: Handler| handler.catch_type == 0 || names_throwable(handler.catch_type);
        for handler in self.code.handlers().filter(|handler| handler.covers(bci)) {
            self.flow(&caught, handler.target.into())?;
            if catches_all(handler) {
                return Some(());
            }
        }
        (monitors == 0).then_some(())
    }

    fn step(&self, state: &mut State, instruction: Instruction<'_>) -> Option<()> {
        let effect = instruction.stack_effect(self.pool);
        let kept = state.is_this.len().checked_sub(effect.popped)?;
        match instruction {
            Instruction::Shuffle(shuffle) => return shuffle.apply(&mut state.is_this, |_| false),
            Instruction::MonitorEnter => state.monitors += 1,
            Instruction::MonitorExit => state.monitors = state.monitors.checked_sub(1)?,
            Instruction::Return(_) if state.monitors > 0 => return None,
            Instruction::Invoke(InvokeKind::Special, index) if self.is_in_interface => {
                (state.is_this[kept] || self.pool.member(index).name == CONSTRUCTOR).then_some(())?
            }
            _ => {}
        }
        let is_this = self.keeps_this && matches!(instruction, Instruction::Load(Kind::Ref, 0));
        state.is_this.truncate(kept);
        state.is_this.resize(kept + effect.pushed.map_or(0, Kind::slots), is_this);
        Some(())
    }
}
