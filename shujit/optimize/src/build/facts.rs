//! What tests have shown of values. A fact holds in the block where it was learnt, and in those that it dominates.

use crate::ir::{Block, Cond, Type, Value};

/// How many of a value's facts are looked at, the newest first.
const LONGEST_SEARCH: usize = 24;

#[derive(Clone, Copy)]
pub(super) enum Fact {
    /// The value compares like this with another.
    Compares(Cond, Value),
    /// All that is known of its type.
    Is(Type),
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub fact: Fact,
    pub block: Block,
    older: Option<u32>,
}

/// A list of facts for each value.
#[derive(Default)]
pub(super) struct Facts {
    newest: Vec<Option<u32>>,
    entries: Vec<Entry>,
}

impl Facts {
    pub fn add(&mut self, value: Value, block: Block, fact: Fact) {
        if self.newest.len() <= value.index() {
            self.newest.resize(2 * value.index() + 1, None);
        }
        let older = self.newest[value.index()].replace(self.entries.len() as u32);
        self.entries.push(Entry { fact, block, older });
    }

    pub fn about(&self, value: Value) -> impl Iterator<Item = &Entry> {
        let entry = |position: Option<u32>| position.map(|position| &self.entries[position as usize]);
        let newest = entry(self.newest.get(value.index()).copied().flatten());
        std::iter::successors(newest, move |newer| entry(newer.older)).take(LONGEST_SEARCH)
    }
}
