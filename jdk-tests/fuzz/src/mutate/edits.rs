//! Random edits of a method. Many leave it verifiable, but unlike anything that `javac` writes.

use std::ops::Range;

use fastrand::Rng;
use jvm_classfile::opcode::*;
use jvm_classfile::{ConstantPool, tag, version};

use super::frames::{Frame, Item};
use super::method::{Guard, Method, Step};

const LONGEST_RUN: usize = 8;
const SIMPLE_TYPES: u8 = 7;

/// Makes one edit, or a few.
pub fn edit(method: &mut Method, pool: ConstantPool<'_>, random: &mut Rng) {
    let mut editor = Editor { method, pool, random };
    loop {
        editor.edit();
        if editor.random.u8(..4) != 0 {
            return;
        }
    }
}

struct Editor<'a> {
    method: &'a mut Method,
    pool: ConstantPool<'a>,
    random: &'a mut Rng,
}

impl Editor<'_> {
    fn edit(&mut self) -> Option<()> {
        let (step, run) = (self.step(), self.run());
        match self.random.u8(..20) {
            0 => self.method.splice(run, Vec::new()),
            1 | 2 => {
                let copies = self.method.steps[run].iter().map(|step| Step { frame: None, ..step.clone() });
                self.method.splice(step..step, copies.collect());
            }
            3 | 4 => {
                let steps = (0..self.random.u8(1..4)).map(|_| self.instruction()).collect();
                self.insert(step, steps);
            }
            5 => {
                let shuffles = (0..self.random.u8(1..4)).map(|_| Step::plain(&[self.random.u8(POP..=SWAP)])).collect();
                self.insert(step, shuffles);
            }
            6..=9 => self.alter(step)?,
            10 => self.branch(step),
            11 | 12 => self.carry(step),
            13 => self.add_handler(run),
            14 => self.alter_handler(run)?,
            15 | 16 if matches!(self.pool.major_version(), 0..=version::JAVA_1_4 | version::JAVA_6) => {
                self.outline(run)
            }
            15..=17 => self.alter_frame(step)?,
            18 => self.method.max_stack = self.method.max_stack.saturating_add_signed(self.random.i16(-1..3)),
            _ => self.method.max_locals = self.method.max_locals.saturating_add_signed(self.random.i16(-1..3)),
        }
        Some(())
    }

    fn step(&mut self) -> usize {
        self.random.usize(..self.method.steps.len())
    }

    fn run(&mut self) -> Range<usize> {
        let start = self.step();
        start..(start + self.random.usize(1..=LONGEST_RUN)).min(self.method.steps.len())
    }

    fn local(&mut self) -> u8 {
        self.random.u16(..self.method.max_locals.max(1)) as u8
    }

    fn constant(&mut self, wanted: u8) -> Option<u16> {
        let candidates: Vec<u16> =
            (0..self.pool.len() as u16).filter(|&index| self.pool.tag(index) == wanted).collect();
        self.random.choice(candidates)
    }

    fn insert(&mut self, step: usize, steps: Vec<Step>) {
        self.method.max_stack = self.method.max_stack.saturating_add(self.random.u16(..=2));
        self.method.splice(step..step, steps);
    }

    /// Any instruction that names no constant and does not jump.
    fn instruction(&mut self) -> Step {
        match self.random.u8(..=MONITOREXIT) {
            opcode @ (ILOAD..=ALOAD | ISTORE..=ASTORE | RET) if self.random.bool() => {
                Step::plain(&[WIDE, opcode, 0, self.local()])
            }
            opcode @ (ILOAD..=ALOAD | ISTORE..=ASTORE | RET) => Step::plain(&[opcode, self.local()]),
            BIPUSH..=LDC2_W => Step::plain(&[SIPUSH, self.random.u8(..), self.random.u8(..)]),
            IINC => Step::plain(&[IINC, self.local(), self.random.u8(..)]),
            IFEQ..=LOOKUPSWITCH | GETSTATIC..=ANEWARRAY | CHECKCAST | INSTANCEOF => {
                Step::plain(&[self.random.u8(POP..=SWAP)])
            }
            opcode => Step::plain(&[opcode]),
        }
    }

    /// Changes a step's opcode for a similar one, or changes its operand.
    fn alter(&mut self, number: usize) -> Option<()> {
        let mut step = self.method.steps[number].clone();
        match step.bytes[..] {
            [IFEQ..=JSR] if self.random.bool() => step.bytes[0] = self.random.u8(IFEQ..=GOTO),
            _ if !step.targets.is_empty() => {
                let position = self.random.usize(..step.targets.len());
                step.targets[position] = self.step();
            }
            [ILOAD..=ALOAD | ISTORE..=ASTORE | RET, _] => step.bytes[1] = self.local(),
            [GETSTATIC..=INVOKESTATIC, ..] if self.random.u8(..4) == 0 => {
                step.bytes[0] = self.random.u8(GETSTATIC..=INVOKESTATIC)
            }
            [LDC_W | LDC2_W | GETSTATIC..=NEW | ANEWARRAY | CHECKCAST | INSTANCEOF | MULTIANEWARRAY, high, low, ..] => {
                let index = self.constant(self.pool.tag(u16::from_be_bytes([high, low])))?;
                step.bytes[1..3].copy_from_slice(&index.to_be_bytes());
            }
            [opcode @ IADD..=DREM] => step.bytes[0] = IADD + (opcode - IADD) % 4 + 4 * self.random.u8(..5),
            [opcode] => step.bytes[0] = opcode.wrapping_add_signed(self.random.i8(-4..=4)),
            _ => {
                let last = step.bytes.last_mut()?;
                *last = last.wrapping_add_signed(self.random.i8(-4..=4));
            }
        }
        self.method.steps[number] = step;
        Some(())
    }

    fn branch(&mut self, step: usize) {
        let (target, load) = (self.step(), Step::plain(&[ILOAD, self.local()]));
        if self.random.bool() {
            self.method.steps[target].frame.get_or_insert(Frame::same(None));
        }
        let jump = Step::jump(self.random.u8(IFEQ..=IFLE), target);
        self.insert(step, vec![load, jump]);
    }

    /// Keeps a local's value on the operand stack from one step to a later one, and stores it there.
    fn carry(&mut self, from: usize) {
        let (to, kind) = (self.random.usize(from..self.method.steps.len()), self.random.u8(..=ALOAD - ILOAD));
        let [load, store] = [ILOAD, ISTORE].map(|opcode| Step::plain(&[opcode + kind, self.local()]));
        self.insert(to, vec![store]);
        self.insert(from, vec![load]);
    }

    /// Guards `steps` with a handler that drops the exception and goes on somewhere.
    fn add_handler(&mut self, steps: Range<usize>) {
        let (resume, target) = (self.step(), self.method.steps.len());
        let caught = self.constant(tag::CLASS);
        let pop = Step { frame: Some(Frame::same(caught.map(Item::Object))), ..Step::plain(&[POP]) };
        self.method.steps.extend([pop, Step::jump(GOTO, resume)]);
        let catch_type = caught.filter(|_| self.random.bool()).unwrap_or(0);
        self.method.guards.insert(0, Guard { steps, target, catch_type });
    }

    fn alter_handler(&mut self, run: Range<usize>) -> Option<()> {
        let row = self.random.choice(0..self.method.guards.len())?;
        let mut guard = self.method.guards.remove(row);
        match self.random.u8(..5) {
            0 => guard.steps = guard.steps.start.min(run.start)..guard.steps.end.max(run.end),
            1 => guard.steps = run,
            2 => guard.target = run.start,
            3 => guard.catch_type = self.constant(tag::CLASS).filter(|_| self.random.bool()).unwrap_or(0),
            _ => return None,
        }
        self.method.guards.insert(self.random.usize(..=self.method.guards.len()), guard);
        Some(())
    }

    /// Moves `run` into a subroutine, which a second place may call too.
    fn outline(&mut self, run: Range<usize>) {
        let (address, entry) = (self.method.max_locals as u8, self.method.steps.len());
        self.method.max_locals = self.method.max_locals.saturating_add(1);
        self.method.steps.push(Step::plain(&[ASTORE, address]));
        self.method.steps.extend_from_within(run.clone());
        self.method.steps.push(Step::plain(&[RET, address]));
        self.method.splice(run.clone(), vec![Step::jump(JSR, entry)]);
        let (caller, call) = (self.step(), self.method.steps[run.start].targets.clone());
        if self.random.bool() {
            self.insert(caller, vec![Step::jump(JSR, call[0])]);
        }
    }

    fn alter_frame(&mut self, step: usize) -> Option<()> {
        let item = match self.random.u8(..4) {
            0 => Item::Object(self.constant(tag::CLASS)?),
            1 => Item::Uninitialized(self.method.steps.iter().rposition(|step| step.bytes[0] == NEW)?),
            _ => Item::Simple(self.random.u8(..SIMPLE_TYPES)),
        };
        match self.method.steps[step..]
            .iter_mut()
            .find(|step| step.frame.is_some())
            .filter(|_| self.random.u8(..4) != 0)
        {
            Some(framed) if self.random.u8(..8) == 0 => framed.frame = None,
            Some(framed) => framed.frame.as_mut()?.change(item, self.random),
            None => self.method.steps[step].frame = Some(Frame::same(self.random.bool().then_some(item))),
        }
        Some(())
    }
}
