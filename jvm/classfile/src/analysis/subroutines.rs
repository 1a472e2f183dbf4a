//! Inlining `jsr` subroutines, so that no engine meets a return address and each slot has one kind at each bci.
//!
//! An instruction is copied once for each set of [`ReturnAddresses`] that reaches it. In a copy, `jsr` pushes null
//! and jumps, and `ret` jumps to the one place that it can return to. Unreachable code is dropped.

use rustc_hash::FxHashMap;

use super::return_addresses::{Budget, Liveness, ReturnAddresses, TOO_COMPLEX};
use crate::builder::{CodeBuilder, Label};
use crate::bytecode::constraints::Boundaries;
use crate::bytecode::decode::instructions;
use crate::bytecode::instruction::Instruction;
use crate::bytecode::opcode;
use crate::class::code::Code;
use crate::class::error::CodeError;
use crate::class::pool::ConstantPool;

/// A method without subroutines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inlined {
    /// The body of a `Code` attribute, with no attributes of its own.
    pub body: Vec<u8>,
    /// For each byte of the new code, the bci of the original instruction.
    pub origins: Vec<u16>,
}

/// Inlines the subroutines of a method in a checked class; `None` if it calls none.
pub fn inline_subroutines(pool: ConstantPool<'_>, code: Code<'_>) -> Result<Option<Inlined>, CodeError> {
    if memchr::memchr2(opcode::JSR, opcode::JSR_W, code.bytecode).is_none() {
        return Ok(None);
    }
    let mut boundaries = Boundaries::default();
    boundaries.check(pool, &code)?;
    if !instructions(code.bytecode).any(|(_, instruction)| matches!(instruction, Instruction::Jsr(_))) {
        return Ok(None);
    }
    let at_entry = |reason| CodeError { bci: 0, reason };
    if !boundaries.fits_handlers(&code) {
        return Err(at_entry("Illegal exception table range"));
    }
    let mut budget = Budget::new();
    let liveness = Liveness::analyze(&code, &mut budget).map_err(at_entry)?;
    let mut graph =
        Graph { pool, code, liveness, copies: Vec::new(), known: FxHashMap::default(), contexts: FxHashMap::default() };
    graph.reach(0, ReturnAddresses::default()).map_err(at_entry)?;
    let mut explored = 0;
    while let Some(&Copied { bci, .. }) = graph.copies.get(explored) {
        let cost = code.handlers().map(|handler| if handler.covers(bci) { HANDLER_COST } else { 1 }).sum::<usize>() + 1;
        budget.spend(cost).and_then(|()| graph.explore(explored)).map_err(|reason| CodeError { bci, reason })?;
        explored += 1;
    }
    let inlined = graph.emit(CodeBuilder::new()).or_else(|| graph.emit(CodeBuilder::with_far_jumps()));
    inlined.map(Some).ok_or(at_entry("Code is too large once its subroutines are inlined"))
}

/// Following a handler costs a few look-ups, and memory.
const HANDLER_COST: usize = 8;

/// One copy of an instruction. Its edges are indices of other copies.
#[derive(Default)]
struct Copied {
    bci: usize,
    /// Numbers the distinct `addresses`, in the order in which they were met.
    context: usize,
    addresses: ReturnAddresses,
    next: Option<usize>,
    /// In the order of [`Instruction::targets`]; for `ret`, where it returns to.
    targets: Vec<usize>,
    /// A row of the exception table, and the copy of its handler.
    handlers: Vec<(u16, u16)>,
}

struct Graph<'a> {
    pool: ConstantPool<'a>,
    code: Code<'a>,
    liveness: Liveness,
    copies: Vec<Copied>,
    /// The copy for each context and bci.
    known: FxHashMap<(usize, usize), usize>,
    contexts: FxHashMap<ReturnAddresses, usize>,
}

impl Graph<'_> {
    /// Finds or makes the copy of `bci` that suits `addresses`.
    fn reach(&mut self, bci: usize, mut addresses: ReturnAddresses) -> Result<usize, &'static str> {
        if bci >= self.code.bytecode.len() {
            return Err("Falling off the end of the code");
        }
        if self.copies.len() > u16::MAX.into() {
            return Err(TOO_COMPLEX);
        }
        addresses.forget_finished(&self.liveness, bci);
        let fresh = self.contexts.len();
        let context = *self.contexts.entry(addresses.clone()).or_insert(fresh);
        Ok(*self.known.entry((context, bci)).or_insert_with(|| {
            self.copies.push(Copied { bci, context, addresses, ..Copied::default() });
            self.copies.len() - 1
        }))
    }

    /// Fills in the edges of a copy.
    fn explore(&mut self, index: usize) -> Result<(), &'static str> {
        let bci = self.copies[index].bci;
        let mut addresses = std::mem::take(&mut self.copies[index].addresses);
        for (row, handler) in self.code.handlers().enumerate().filter(|(_, handler)| handler.covers(bci)) {
            let target = self.reach(handler.target.into(), addresses.caught())?;
            self.copies[index].handlers.push((row as u16, target as u16));
        }
        let (instruction, next) = Instruction::decode(self.code.bytecode, bci);
        let resume = if let Instruction::Ret(slot) = instruction { Some(addresses.resume_point(slot)?) } else { None };
        addresses.step(self.pool, instruction, next)?;
        for target in instruction.targets().chain(resume) {
            let target = self.reach(target, addresses.clone())?;
            self.copies[index].targets.push(target);
        }
        if instruction.falls_through() {
            self.copies[index].next = Some(self.reach(next, addresses)?);
        }
        Ok(())
    }

    /// Lays the copies out; `None` if they do not fit the builder's jumps or a method.
    fn emit(&self, mut out: CodeBuilder) -> Option<Inlined> {
        let mut order: Vec<usize> = (0..self.copies.len()).collect();
        order.sort_unstable_by_key(|&index| (self.copies[index].context, self.copies[index].bci));
        let labels: Vec<Label> = self.copies.iter().map(|_| out.label()).collect();
        let mut origins = Vec::new();
        // For each row of the exception table, the new ranges that it guards and the copy that handles each.
        let mut guarded: Vec<Vec<(usize, usize, u16)>> = vec![Vec::new(); self.code.handlers().len()];
        for (position, &index) in order.iter().enumerate() {
            let (copy, start) = (&self.copies[index], out.position());
            out.bind(labels[index]);
            self.emit_instruction(&mut out, copy, &labels);
            for &(row, target) in &copy.handlers {
                let ranges = &mut guarded[usize::from(row)];
                match ranges.last_mut() {
                    Some((_, end, same)) if (*end, *same) == (start, target) => *end = out.position(),
                    _ => ranges.push((start, out.position(), target)),
                }
            }
            // This jump stays unguarded: its locals are those after the instruction, which handlers need not expect.
            if let Some(next) = copy.next.filter(|next| order.get(position + 1) != Some(next)) {
                out.jump(opcode::GOTO, labels[next]);
            }
            origins.resize(u16::try_from(out.position()).ok()?.into(), copy.bci as u16);
        }
        for (handler, ranges) in self.code.handlers().zip(guarded) {
            for (start, end, target) in ranges {
                out.handler(start..end, labels[usize::from(target)], handler.catch_type);
            }
        }
        Some(Inlined { body: out.finish(self.code.max_stack, self.code.max_locals).ok()?, origins })
    }

    fn emit_instruction(&self, out: &mut CodeBuilder, copy: &Copied, labels: &[Label]) {
        let target = |position: usize| labels[copy.targets[position]];
        let (instruction, next) = Instruction::decode(self.code.bytecode, copy.bci);
        match instruction {
            Instruction::If(..) => out.jump(self.code.bytecode[copy.bci], target(0)),
            Instruction::Goto(_) | Instruction::Ret(_) => out.jump(opcode::GOTO, target(0)),
            Instruction::Jsr(_) => out.op(opcode::ACONST_NULL).jump(opcode::GOTO, target(0)),
            Instruction::Switch(switch) => {
                let cases: Vec<_> =
                    switch.cases().zip(1..).map(|((key, _), position)| (key, target(position))).collect();
                out.switch(&cases, target(0))
            }
            _ => out.bytes(&self.code.bytecode[copy.bci..next]),
        };
    }
}
