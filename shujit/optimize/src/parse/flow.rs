//! Following control flow.
//!
//! Code is parsed in the order of its bytes. A jump leaves an [`Edge`] that waits until the parser comes to its
//! target. A path that enters a loop from the side, as one from mid-loop entry does, is first parsed on its own as
//! far as the loop's start, so that every loop in the graph has one entry.

use std::mem::take;

use jvm_classfile::{Condition, Instruction, Kind};
use jvm_runtime::Resume;

use super::frame::{Arm, Edge};
use super::parser::Parser;
use crate::build::{Path, Test};
use crate::ir::{Op, Reason, Value};

/// A branch must have run this often before its untaken side is left out.
const RUNS_BEFORE_PRUNING: u32 = 24;

impl Parser<'_, '_> {
    /// Parses the current method from the current instruction on.
    pub fn parse_body(&mut self) {
        self.jump(self.frame.bci);
        self.sweep(0, self.frame.code.bytecode.len());
        debug_assert!(self.frame.pending.is_empty() || self.is_too_large());
    }

    /// Parses what can be reached in `from..end`, where no loop that starts in there is open.
    pub fn sweep(&mut self, mut from: usize, end: usize) {
        while let Some(bci) = self.frame.first_pending(from, end).filter(|_| !self.is_too_large()) {
            if let Some(cycle) = self.frame.outline.loop_around(bci, from).cloned() {
                self.parse_loop(&cycle);
                from = cycle.range.end;
            } else {
                self.parse_at(bci);
                from = bci + 1;
            }
        }
    }

    /// As [`Parser::sweep`], but takes no loop to start at `start`.
    pub fn parse_from(&mut self, start: usize, end: usize) {
        if start < end {
            self.parse_at(start);
            self.sweep(start + 1, end);
        }
    }

    /// Goes on from the paths that wait for `bci`. One that knows how a test there ends does not meet the others.
    fn parse_at(&mut self, bci: usize) {
        let mut edges = self.frame.take_pending(bci);
        if edges.len() > 1 {
            let instruction = Instruction::decode(self.frame.code.bytecode, bci).0;
            let apart: Vec<Edge> =
                edges.extract_if(.., |edge| self.stays_apart(instruction, edge.stack.last())).collect();
            for edge in apart {
                self.merge(vec![edge]);
                self.parse_block(true);
            }
        }
        if self.merge(edges) {
            self.parse_block(false);
        }
    }

    fn stays_apart(&self, instruction: Instruction<'_>, top: Option<&Value>) -> bool {
        let is_constant = top.is_some_and(|&top| self.build.graph[top].op.is_constant());
        match instruction {
            Instruction::Return(_) => !self.frame.lock.exists(),
            Instruction::If(condition, _) => condition.operands().1 == 1 && is_constant,
            _ => false,
        }
    }

    fn parse_block(&mut self, is_apart: bool) {
        while self.build.is_reachable() {
            let instruction;
            (instruction, self.frame.next_bci) = Instruction::decode(self.frame.code.bytecode, self.frame.bci);
            match instruction {
                Instruction::If(condition, target) => self.parse_if(condition, target, is_apart),
                _ => self.parse_instruction(instruction),
            }
            if self.frame.outline.starts_block(self.frame.next_bci) {
                return self.jump(self.frame.next_bci);
            }
            self.move_to(self.frame.next_bci);
        }
    }

    /// Goes on where the edges meet. Returns whether there are any.
    pub fn merge(&mut self, edges: Vec<Edge>) -> bool {
        let Some(bci) = edges.first().map(|edge| edge.target) else { return false };
        self.move_to(bci);
        let (paths, mut frames): (Vec<Path>, Vec<_>) =
            edges.into_iter().map(|edge| (edge.path, [edge.locals, edge.stack])).unzip();
        self.build.merge(paths);
        let mut inputs = Vec::new();
        for part in 0..2 {
            for position in 0..frames[0][part].len() {
                if part == 0 && !self.frame.outline.is_live(bci, position) {
                    frames[0][part][position] = Value::NONE;
                } else if frames.iter().any(|frame| frame[part][position] != frames[0][part][position]) {
                    inputs.splice(.., frames.iter().map(|frame| frame[part][position]));
                    frames[0][part][position] = self.build.phi(&inputs);
                }
            }
        }
        [self.frame.locals, self.frame.stack] = frames.swap_remove(0);
        true
    }

    /// Ends the path with a jump, and gives the frame's values to that.
    pub fn jump(&mut self, target: usize) {
        if let Some(path) = self.build.take() {
            let (locals, stack) = (take(&mut self.frame.locals), take(&mut self.frame.stack));
            self.frame.pending.push(Edge { target, path, locals, stack });
        }
    }

    /// Lets `path` jump, with a copy of the frame's locals and these operands.
    pub fn send(&mut self, path: Option<Path>, target: usize, stack: Vec<Value>) {
        let locals = &self.frame.locals;
        self.frame.pending.extend(path.map(|path| Edge { target, path, locals: locals.clone(), stack }));
    }

    /// Ends an instruction that has gone several ways, and pushes its result if it has one.
    pub fn finish(&mut self, arms: Vec<Arm>) {
        let next = self.frame.next_bci;
        let following = Instruction::decode(self.frame.code.bytecode, next).0;
        if arms.len() > 1 && arms.iter().any(|(_, result)| result.exists() && self.stays_apart(following, Some(result)))
        {
            for (path, result) in arms {
                self.send(Some(path), next, [&self.frame.stack[..], &[result]].concat());
            }
        } else {
            let result = self.build.merge_values(arms);
            self.frame.stack.extend(Some(result).filter(|result| result.exists()));
        }
    }

    /// Sets the path aside with its result.
    pub fn arm(&mut self, result: Value) -> Option<Arm> {
        self.build.take().map(|path| (path, result))
    }

    /// Whether what has not happened in `runs` runs of the current instruction may be left out.
    pub fn may_prune(&self, runs: u32) -> bool {
        runs >= RUNS_BEFORE_PRUNING && !self.is_cautious && !self.frame.has_trapped(Reason::Untaken)
    }

    /// Guards the test of the current branch. If that looks at another's result, the state need not: the outcome is known.
    fn prune(&mut self, test: Test) {
        let is_outcome = matches!(self.build.graph[test.left].op, Op::Select(_) | Op::Compare(_))
            && self.build.kind(test.left) == Kind::Int
            && self.frame.popped == [test.left];
        if !is_outcome || self.build.checkpoint().exists() {
            return self.guard(test, Reason::Untaken);
        }
        let failing = [0, 1, -1].into_iter().find(|&number: &i32| !test.cond.accepts(number.cmp(&0)));
        self.frame.popped[0] = self.build.int(failing.expect("some number fails the test"));
        let state = self.state(Resume::At);
        self.build.graph.mark_one_way(state);
        self.build.guard(test, Reason::Untaken, state);
    }

    fn parse_if(&mut self, condition: Condition, target: usize, is_apart: bool) {
        let (kind, count) = condition.operands();
        let right = if count == 1 { self.build.constant(kind, 0) } else { self.frame.pop() };
        let test = Test::new(condition.comparison().into(), self.frame.pop(), right);
        let [first, second] = [test.left, right].map(|operand| self.build.graph.integer(operand));
        self.frame.last_gap = first.zip(second).map(|(first, second)| (self.frame.next_bci, first.abs_diff(second)));
        let [taken, fallen] = self.frame.profile.map_or([0; 2], |profile| profile.branch(self.frame.bci));
        // What is certain here outweighs the profile, unless it is only certain on one of the ways here.
        let is_open = is_apart || self.build.simplify(test).is_ok();
        if is_open && taken.min(fallen) == 0 && self.may_prune(taken.max(fallen)) {
            self.prune(if taken == 0 { self.build.negated(test) } else { test });
            return self.jump(if taken == 0 { self.frame.next_bci } else { target });
        }
        let [jumping, falling] = self.build.branch(test, (taken as f32 + 0.5) / (taken as f32 + fallen as f32 + 1.0));
        self.send(jumping, target, self.frame.stack.clone());
        self.build.resume(falling);
    }
}
