//! Parsing loops. One of a few known turns is parsed once for each, so that its counter is a constant.

use std::ops::Range;

use jvm_classfile::{Instruction, Kind};
use jvm_runtime::Resume;

use super::inline::NODE_BUDGET;
use super::outline::LoopRange;
use super::parser::Parser;
use crate::ir::{Op, Reason, Value, Writes};

/// The length of a conditional branch.
const BRANCH_BYTES: usize = 3;
/// The turns that a loop without a profile is taken to make.
pub const GUESSED_TURNS: f32 = 8.0;
/// How far a loop's counter may start from its limit, and how large all its turns may be, to be parsed one by one.
const MOST_PEELED_TURNS: u64 = 8;
const MOST_PEELED_BYTES: u64 = 600;
const MOST_PEELED_NODES: u64 = 500;
/// How often such a loop must have run.
const RUNS_BEFORE_PEELING: u64 = 100;

impl Parser<'_, '_> {
    /// A loop that tests first becomes a test and a loop that tests last, so that it is entered only to be run.
    pub fn parse_loop(&mut self, LoopRange { range, body }: &LoopRange) {
        self.sweep(range.start + 1, range.end);
        let header = body.unwrap_or(range.start);
        self.frame.last_gap = None;
        self.parse_from(range.start, header);
        body.inspect(|&body| self.peel(range, body));
        let entries = self.frame.take_pending(header);
        if !self.merge(entries) {
            return;
        }
        let [may_hoist, may_predicate] =
            [Reason::Hoisted, Reason::Predicate].map(|reason| !self.frame.has_trapped(reason));
        let state = self.state(Resume::At);
        self.build.append(Op::LoopEntry { may_hoist, may_predicate }, Kind::Int, &[], state);
        let turns = self.count_turns(range, *body);
        let entered = self.build.frequency();
        let frequency = turns.map_or(entered * GUESSED_TURNS, |turns| entered.max(turns as f32 * self.frame.scale));
        let block = self.build.open_loop(frequency, &Writes::everything());
        let phis = self.add_loop_phis(range.clone());
        self.poll();
        self.jump(header);
        self.parse_from(header, range.end);
        self.parse_from(range.start, header);
        let latches = self.frame.take_pending(header);
        if self.merge(latches) {
            for (position, phi) in phis {
                let values = self.frame.locals.iter().chain(&self.frame.stack);
                self.build.graph.inputs_mut(phi)[1] = values.copied().nth(position).expect("the frames are alike");
            }
        }
        self.build.close_loop(block);
    }

    /// After a loop's first test has compared two near constants, parses turn after turn while that stays so.
    fn peel(&mut self, range: &Range<usize>, body: usize) {
        let gap_at_test = |parser: &mut Self| Some(parser.frame.last_gap.take().filter(|&(end, _)| end == body)?.1);
        let Some(mut gap) = gap_at_test(self).filter(|&gap| self.suits_peeling(range, body, gap)) else { return };
        while self.frame.first_pending(body, body + 1).is_some() {
            let before = self.build.graph.node_count();
            self.parse_from(body, range.end);
            self.frame.last_gap = None;
            self.parse_from(range.start, body);
            let nodes_per_turn = (self.build.graph.node_count() - before) as u64;
            match gap_at_test(self) {
                Some(left) if left < gap && left * nodes_per_turn <= MOST_PEELED_NODES => gap = left,
                _ => return,
            }
        }
    }

    /// Whether the loop is short and hot, and so are those in it.
    fn suits_peeling(&self, range: &Range<usize>, body: usize, gap: u64) -> bool {
        let turns = u64::from(self.count_turns(range, Some(body)).unwrap_or(0));
        let mut inner = self.frame.outline.loops.iter().filter(|inner| (body..range.end).contains(&inner.range.start));
        let is_short = |inner: &LoopRange| {
            self.count_turns(&inner.range, inner.body).is_some_and(|own| u64::from(own) <= MOST_PEELED_TURNS * turns)
        };
        gap <= MOST_PEELED_TURNS
            && gap * range.len() as u64 <= MOST_PEELED_BYTES
            && turns >= gap * RUNS_BEFORE_PEELING
            && self.build.graph.node_count() < NODE_BUDGET
            && inner.all(is_short)
    }

    /// How often a loop's body has run: as often as its test has let it, or else as its first branch outside inner loops.
    fn count_turns(&self, range: &Range<usize>, body: Option<usize>) -> Option<u32> {
        let (profile, mut from) = (self.frame.profile?, range.start);
        if let Some(body) = body {
            return Some(profile.branch(body - BRANCH_BYTES)[1]);
        }
        loop {
            let (bci, runs) = profile.runs_from(from).filter(|(bci, _)| range.contains(bci))?;
            match self.frame.outline.loop_around(bci, range.start + 1) {
                Some(inner) => from = inner.range.end,
                None => return Some(runs),
            }
        }
    }

    /// Gives the operands, and the locals that the loop writes, a phi. Returns those with their positions.
    fn add_loop_phis(&mut self, range: Range<usize>) -> Vec<(usize, Value)> {
        let (mut is_written, mut bci) = (vec![false; self.frame.locals.len()], range.start);
        while bci < range.end {
            let instruction;
            (instruction, bci) = Instruction::decode(self.frame.code.bytecode, bci);
            if let Instruction::Store(_, slot) | Instruction::Increment(slot, _) = instruction {
                is_written[usize::from(slot)] = true;
            }
        }
        let values = self.frame.locals.iter_mut().chain(&mut self.frame.stack).enumerate();
        let changing = values.filter(|(position, value)| value.exists() && is_written.get(*position) != Some(&false));
        let phis = changing.map(|(position, value)| {
            *value = self.build.loop_phi(*value);
            (position, *value)
        });
        phis.collect()
    }
}
