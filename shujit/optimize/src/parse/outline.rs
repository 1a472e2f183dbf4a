//! What the parser must know of a method before it starts: its loops, and which locals are live where.

use std::ops::Range;

use jvm_classfile::{Code, Handler, Instruction, instructions};
use jvm_runtime::Method;

const WORD_BITS: usize = u64::BITS as usize;
/// A loop's first test is compiled twice if it is no longer than this.
const LONGEST_REPEATED_TEST: usize = 32;
/// The handlers that can catch the failure of an allocation.
const CATCHERS_OF_ERRORS: [&[u8]; 4] =
    [b"java/lang/Throwable", b"java/lang/Error", b"java/lang/VirtualMachineError", b"java/lang/OutOfMemoryError"];

/// The bytecode between the target of backward jumps and the last of them. Two such ranges nest or are apart.
#[derive(Clone)]
pub struct LoopRange {
    pub range: Range<usize>,
    /// If it starts with a short test that leaves it, what follows that.
    pub body: Option<usize>,
}

#[derive(Clone, Copy, Default)]
struct Marks {
    /// Control may come here from elsewhere than the instruction before, or that one branches.
    starts_block: bool,
    /// A handler here could catch an `OutOfMemoryError`.
    is_protected: bool,
}

/// A method's shape.
pub struct Outline {
    /// By their starts.
    pub loops: Vec<LoopRange>,
    marks: Vec<Marks>,
    /// For each bci, a bit for each local that may be read before it is written.
    live: Vec<u64>,
    words: usize,
}

impl Outline {
    pub fn of(method: &Method) -> Self {
        let code = method.code();
        let (length, words) = (code.bytecode.len() + 1, usize::from(code.max_locals).div_ceil(WORD_BITS));
        let mut outline =
            Self { loops: Vec::new(), marks: vec![Marks::default(); length], live: vec![0; length * words], words };
        let (listing, handlers): (Vec<_>, Vec<_>) = (instructions(code.bytecode).collect(), code.handlers().collect());
        for handler in &handlers {
            let covered = usize::from(handler.start)..handler.end.into();
            outline.add_jump(covered.end - 1..covered.end, handler.target.into());
            if handler.catch_type == 0 || CATCHERS_OF_ERRORS.contains(&method.pool().class_name(handler.catch_type)) {
                outline.marks[covered].iter_mut().for_each(|marks| marks.is_protected = true);
            }
        }
        for (position, &(bci, instruction)) in listing.iter().enumerate() {
            let next = listing.get(position + 1).map_or(code.bytecode.len(), |&(next, _)| next);
            instruction.targets().for_each(|target| outline.add_jump(bci..next, target));
        }
        outline.nest_loops(&code);
        while outline.spread_liveness(&listing, &handlers) && !outline.loops.is_empty() {}
        outline
    }

    fn add_jump(&mut self, source: Range<usize>, target: usize) {
        self.marks[target].starts_block = true;
        self.marks[source.end].starts_block = true;
        if target <= source.start {
            self.loops.push(LoopRange { range: target..source.end, body: None });
        }
    }

    fn nest_loops(&mut self, code: &Code<'_>) {
        self.loops.sort_by_key(|cycle| (cycle.range.start, usize::MAX - cycle.range.end));
        self.loops.dedup_by_key(|cycle| cycle.range.start);
        for outer in (0..self.loops.len()).rev() {
            let Range { start, mut end } = self.loops[outer].range;
            for inner in &self.loops[outer + 1..] {
                if inner.range.start >= end {
                    break;
                }
                end = end.max(inner.range.end);
            }
            let starts_inner = |body: usize| self.loops.get(outer + 1).is_some_and(|inner| inner.range.start == body);
            // An exception from a test in front of the loop would enter it from the side.
            let is_caught_within = |body: usize| {
                let mut own = code.handlers().filter(|handler| (start..end).contains(&handler.target.into()));
                own.any(|handler| (start..body).any(|bci| handler.covers(bci)))
            };
            let is_fit = |&body: &usize| body < end && !starts_inner(body) && !is_caught_within(body);
            let body = self.after_first_test(code, start..end).filter(is_fit);
            self.loops[outer] = LoopRange { range: start..end, body };
        }
    }

    fn after_first_test(&self, code: &Code<'_>, range: Range<usize>) -> Option<usize> {
        let mut bci = range.start;
        loop {
            let (instruction, next) = Instruction::decode(code.bytecode, bci);
            match instruction {
                Instruction::If(_, target) => return (!range.contains(&target)).then_some(next),
                _ if self.starts_block(next) || next - range.start > LONGEST_REPEATED_TEST => return None,
                _ if !instruction.falls_through() => return None,
                _ => bci = next,
            }
        }
    }

    /// One pass backwards. Returns whether it learnt anything.
    fn spread_liveness(&mut self, listing: &[(usize, Instruction<'_>)], handlers: &[Handler]) -> bool {
        let (mut has_grown, mut next) = (false, self.marks.len() - 1);
        for &(bci, instruction) in listing.iter().rev() {
            for word in 0..self.words {
                let bit =
                    |slot: u16| u64::from(usize::from(slot) / WORD_BITS == word) << (usize::from(slot) % WORD_BITS);
                let at = |bci: usize| self.live[bci * self.words + word];
                let mut live = if instruction.falls_through() { at(next) } else { 0 };
                match instruction {
                    Instruction::Store(_, slot) => live &= !bit(slot),
                    Instruction::Load(_, slot) | Instruction::Increment(slot, _) => live |= bit(slot),
                    _ => instruction.targets().for_each(|target| live |= at(target)),
                }
                handlers
                    .iter()
                    .filter(|handler| handler.covers(bci))
                    .for_each(|handler| live |= at(handler.target.into()));
                has_grown |= std::mem::replace(&mut self.live[bci * self.words + word], live) != live;
            }
            next = bci;
        }
        has_grown
    }

    pub fn starts_block(&self, bci: usize) -> bool {
        self.marks[bci].starts_block
    }

    pub fn is_protected(&self, bci: usize) -> bool {
        self.marks[bci].is_protected
    }

    /// Whether the code from `bci` on may read this local before writing it.
    pub fn is_live(&self, bci: usize, slot: usize) -> bool {
        self.live[bci * self.words + slot / WORD_BITS] >> (slot % WORD_BITS) & 1 != 0
    }

    /// The outermost loop that holds `bci` and does not start before `from`.
    pub fn loop_around(&self, bci: usize, from: usize) -> Option<&LoopRange> {
        let later = &self.loops[self.loops.partition_point(|cycle| cycle.range.start < from)..];
        later.iter().take_while(|cycle| cycle.range.start <= bci).find(|cycle| bci < cycle.range.end)
    }
}
