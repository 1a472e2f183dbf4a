//! Switches, as a tree of tests with jump tables where the keys are dense.

use jvm_classfile::{BinaryOp, Switch};

use super::parser::Parser;
use crate::ir::{Cond, Op, Reason, Value};

/// Fewer spans than this are quicker to test one by one.
const FEWEST_FOR_TABLE: usize = 5;
/// A table may have this many entries for each span.
const TABLE_SLACK: i64 = 8;
/// A key that has this share of a table's runs is tested for first.
const DOMINANT_SHARE: f32 = 0.6;

/// Keys that lead to one place.
#[derive(Clone, Copy)]
struct Span {
    low: i64,
    high: i64,
    /// `None` if they have never come.
    target: Option<usize>,
    weight: f32,
}

fn weight_of(spans: &[Span]) -> f32 {
    spans.iter().map(|span| span.weight).sum()
}

impl Parser<'_, '_> {
    pub fn parse_switch(&mut self, switch: Switch<'_>) {
        let key = self.frame.pop();
        if let Some(number) = self.build.graph.integer(key) {
            return self.jump(switch.target_of(number as i32));
        }
        let counts = self.frame.profile.map(|profile| profile.cases(self.frame.bci, switch)).unwrap_or_default();
        let count_of =
            |target: usize| counts.binary_search_by_key(&target, |case| case.0).map_or(0, |found| counts[found].1);
        let prunes = self.may_prune(counts.iter().fold(0, |sum: u32, case| sum.saturating_add(case.1)));
        let mut spans: Vec<Span> = Vec::new();
        let mut add = |high: i64, target: usize| {
            let low = spans.last().map_or(i32::MIN.into(), |last| last.high + 1);
            let (weight, target) =
                (count_of(target) as f32 + 0.5, Some(target).filter(|&at| !prunes || count_of(at) > 0));
            match spans.last_mut() {
                _ if high < low => {}
                Some(last) if last.target == target => last.high = high,
                _ => spans.push(Span { low, high, target, weight }),
            }
        };
        for (case, target) in switch.cases() {
            add(i64::from(case) - 1, switch.default());
            add(case.into(), target);
        }
        add(i32::MAX.into(), switch.default());
        // The profile counts by target, so spans that share one share its count.
        let mut targets: Vec<Option<usize>> = spans.iter().map(|span| span.target).collect();
        targets.sort_unstable();
        for span in &mut spans {
            span.weight /= (targets.partition_point(|&at| at <= span.target)
                - targets.partition_point(|&at| at < span.target)) as f32;
        }
        self.checkpoint();
        self.search(key, &mut spans);
    }

    fn leave_for(&mut self, target: Option<usize>) {
        match target {
            Some(target) => {
                let path = self.build.take();
                self.send(path, target, self.frame.stack.clone());
            }
            None => self.deoptimize(Reason::Untaken),
        }
    }

    /// Goes to `target` if the key is in `span`, and else goes on.
    fn leave_within(&mut self, key: Value, span: Span, share: f32) {
        let test = if span.low == span.high {
            self.build.test_with(Cond::Eq, key, span.low)
        } else {
            let offset = self.build.binary_with(BinaryOp::Sub, key, span.low);
            self.build.test_with(Cond::BelowEq, offset, span.high - span.low)
        };
        let [inside, outside] = self.build.branch(test, share);
        self.build.resume(inside);
        self.leave_for(span.target);
        self.build.resume(outside);
    }

    /// The key is in one of `spans`.
    fn search(&mut self, key: Value, spans: &mut [Span]) {
        let total = weight_of(spans);
        match spans {
            _ if !self.build.is_reachable() => {}
            [only] => self.leave_for(only.target),
            [first, middle, last] if first.target == last.target => {
                self.leave_within(key, *middle, middle.weight / total);
                self.leave_for(first.target);
            }
            [first, inner @ .., last]
                if first.target == last.target
                    && inner.len() >= FEWEST_FOR_TABLE
                    && last.low - first.high <= TABLE_SLACK * inner.len() as i64 =>
            {
                if let Some(dominant) = inner.iter_mut().find(|span| span.weight > DOMINANT_SHARE * total) {
                    self.leave_within(key, *dominant, dominant.weight / total);
                    dominant.weight = 1.0;
                }
                let index = self.build.binary_with(BinaryOp::Sub, key, first.high + 1);
                let test = self.build.test_with(Cond::Below, index, last.low - first.high - 1);
                let [inside, outside] = self.build.branch(test, 1.0 - (first.weight + last.weight) / total);
                self.build.resume(outside);
                self.leave_for(first.target);
                self.build.resume(inside);
                self.jump_through_table(index, inner);
            }
            _ => {
                let imbalance = |&split: &usize| (2.0 * weight_of(&spans[..split]) - total).abs() as u64;
                let is_small = spans.len() <= TABLE_SLACK as usize * FEWEST_FOR_TABLE;
                let split = (1..spans.len()).filter(|_| is_small).min_by_key(imbalance).unwrap_or(spans.len() / 2);
                let (below, above) = spans.split_at_mut(split);
                let test = self.build.test_with(Cond::Lt, key, above[0].low);
                let [lower, higher] = self.build.branch(test, weight_of(below) / total);
                for (path, half) in [(lower, below), (higher, above)] {
                    self.build.resume(path);
                    self.search(key, half);
                }
            }
        }
    }

    fn jump_through_table(&mut self, index: Value, spans: &[Span]) {
        let table = self.build.graph.tables.len();
        let Some(ended) = self.build.end(Op::Switch(table as u32), &[index], Value::NONE) else { return };
        let (mut entries, mut targets, total) = (Vec::new(), Vec::<(Option<usize>, f32)>::new(), weight_of(spans));
        for span in spans {
            let position = targets.iter().position(|&(target, _)| target == span.target).unwrap_or(targets.len());
            if position == targets.len() {
                targets.push((span.target, 0.0));
            }
            targets[position].1 += span.weight;
            entries.extend((span.low..=span.high).map(|_| position as u16));
        }
        self.build.graph.tables.push(entries);
        for (target, weight) in targets {
            let path = self.build.fork(&ended, weight / total);
            self.build.resume(path);
            self.leave_for(target);
        }
    }
}
