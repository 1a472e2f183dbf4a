//! What stitched code counts for an optimiser: calls, branches, cases, classes and exceptions.
//!
//! Threads update the counts without locks, so they are only roughly right.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use jvm_abi::TWIN_BIT;
use jvm_classfile::{BasicType, Instruction, InvokeKind, Switch, instructions};
use jvm_runtime::{Class, Method};
use shujit_x64::{CodeCache, Data};

/// A method calls its [`Watcher`](crate::Watcher) after this many calls, and after this many turns of its loops.
pub const CALLS_PER_TICK: u32 = 1 << 9;
/// See [`CALLS_PER_TICK`].
pub const TURNS_PER_TICK: u32 = 1 << 12;

/// The cells that every method has. The first two carry when a tick is due.
pub(crate) const CALLS: usize = 0;
pub(crate) const TURNS: usize = 1;
const CALL_TICKS: usize = 2;
const THROWN: std::ops::Range<usize> = 3..6;

/// What an instruction records, and in how many cells.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Record {
    /// Its runs, and how often it fell through.
    Branch,
    /// A count for each of its targets, in ascending order.
    Cases,
    /// Its runs. Its inline cache has the rest.
    Call,
    /// The bits that were ever set in a class id, those that were ever clear, and the nulls.
    Classes,
}

impl Record {
    pub fn of(instruction: Instruction<'_>) -> Option<Self> {
        use Instruction::*;
        Some(match instruction {
            If(..) => Record::Branch,
            Switch(_) => Record::Cases,
            Invoke(InvokeKind::Virtual | InvokeKind::Interface, _) => Record::Call,
            CheckCast(_) | InstanceOf(_) | ArrayStore(BasicType::Object) => Record::Classes,
            _ => return None,
        })
    }
}

/// A switch's distinct targets, in ascending order.
pub(crate) fn targets_of(switch: Switch<'_>) -> Vec<usize> {
    let mut targets: Vec<usize> = Instruction::Switch(switch).targets().collect();
    targets.sort_unstable();
    targets.dedup();
    targets
}

struct Entry {
    bci: u16,
    record: Record,
    first_cell: u32,
}

/// The classes of the objects that an instruction has met.
#[derive(Default)]
pub struct Seen {
    /// Some of them, each with its share of the runs.
    pub classes: Vec<(&'static Class, f32)>,
    /// The share of all others.
    pub others: f32,
}

/// The counts of one method.
pub struct Profile {
    cells: Data<AtomicU32>,
    /// By bci.
    entries: Box<[Entry]>,
}

impl Profile {
    /// `None` if there is no room.
    pub(crate) fn new(cache: &CodeCache, method: &Method) -> Option<Self> {
        let mut count = THROWN.end;
        let entries = instructions(method.code().bytecode).filter_map(|(bci, instruction)| {
            let entry = Entry { bci: bci as u16, record: Record::of(instruction)?, first_cell: count as u32 };
            count += match (entry.record, instruction) {
                (_, Instruction::Switch(switch)) => targets_of(switch).len(),
                (Record::Call, _) => 1,
                (Record::Branch, _) => 2,
                _ => 3,
            };
            Some(entry)
        });
        let entries = entries.collect();
        Some(Self { cells: cache.data(count, |_| AtomicU32::new(0))?, entries })
    }

    fn entries_from(&self, bci: usize) -> &[Entry] {
        &self.entries[self.entries.partition_point(|entry| usize::from(entry.bci) < bci)..]
    }

    /// The first cell of the instruction at `bci`, if it keeps this record.
    pub(crate) fn cell_of(&self, bci: usize, record: Record) -> Option<usize> {
        let entry = self.entries_from(bci).first().filter(|entry| (entry.bci.into(), entry.record) == (bci, record));
        entry.map(|entry| entry.first_cell as usize)
    }

    pub(crate) fn address(&self, cell: usize) -> i64 {
        self.cells.address(cell).into()
    }

    fn read<const N: usize>(&self, bci: usize, record: Record) -> [u32; N] {
        self.cell_of(bci, record).map_or([0; N], |first| std::array::from_fn(|at| self.cells[first + at].load(Relaxed)))
    }

    pub(crate) fn note_call_tick(&self) {
        self.cells[CALL_TICKS].fetch_add(1, Relaxed);
    }

    /// How often the stitched code has been called.
    pub fn invocations(&self) -> u32 {
        let since_tick = self.cells[CALLS].load(Relaxed) >> (u32::BITS - CALLS_PER_TICK.ilog2());
        self.cells[CALL_TICKS].load(Relaxed).saturating_mul(CALLS_PER_TICK).saturating_add(since_tick)
    }

    /// How often the branch at `bci` was taken, and how often not.
    pub fn branch(&self, bci: usize) -> [u32; 2] {
        let [runs, fallen] = self.read(bci, Record::Branch);
        [runs.saturating_sub(fallen), fallen]
    }

    /// How often the switch at `bci` went to each of its targets, in ascending order.
    pub fn cases(&self, bci: usize, switch: Switch<'_>) -> Vec<(usize, u32)> {
        let cells = self.cell_of(bci, Record::Cases).map_or(&[][..], |first| &self.cells[first..]);
        targets_of(switch).into_iter().zip(cells.iter().map(|cell| cell.load(Relaxed))).collect()
    }

    /// The first branch, switch or dispatched call from `bci` on, and how often it has run.
    pub fn runs_from(&self, bci: usize) -> Option<(usize, u32)> {
        let later = self.entries_from(bci);
        let position = later.iter().position(|entry| entry.record != Record::Classes)?;
        let first = later[position].first_cell as usize;
        let end = match later[position].record {
            Record::Cases => later.get(position + 1).map_or(self.cells.len(), |next| next.first_cell as usize),
            _ => first + 1,
        };
        let runs = self.cells[first..end].iter().fold(0, |sum, cell| cell.load(Relaxed).saturating_add(sum));
        Some((later[position].bci.into(), runs))
    }

    /// How often the virtual or interface call at `bci` has run.
    pub(crate) fn calls(&self, bci: usize) -> u32 {
        self.read::<1>(bci, Record::Call)[0]
    }

    /// What the cast or the store at `bci` has met; for a store, the arrays. No class may be unloaded meanwhile.
    pub(crate) fn classes(&self, bci: usize) -> Seen {
        match self.read(bci, Record::Classes) {
            [0, _] => Seen::default(),
            [set, clear] if set == !clear && set & TWIN_BIT == 0 => {
                // SAFETY: the cells agree on one class id, and `forget` clears that before the class goes.
                Seen { classes: vec![(unsafe { Class::at(set) }, 1.0)], others: 0.0 }
            }
            _ => Seen { classes: Vec::new(), others: 1.0 },
        }
    }

    /// Whether the cast at `bci` has met objects, and never null.
    pub fn has_met_only_objects(&self, bci: usize) -> bool {
        matches!(self.read(bci, Record::Classes), [(1..), _, 0])
    }

    /// Forgets the classes that are being unloaded.
    pub(crate) fn forget(&self, is_dead: &dyn Fn(&Class) -> bool) {
        for entry in self.entries.iter().filter(|entry| entry.record == Record::Classes) {
            if self.classes(entry.bci.into()).classes.iter().any(|(class, _)| is_dead(class)) {
                self.cells[entry.first_cell as usize].store(u32::MAX, Relaxed);
            }
        }
    }

    /// Exceptions set a bit each, which some instructions share.
    fn thrown_bit(&self, bci: usize) -> (&AtomicU32, u32) {
        let position = bci % (THROWN.len() * u32::BITS as usize);
        (&self.cells[THROWN.start + position / u32::BITS as usize], 1 << (position % u32::BITS as usize))
    }

    pub(crate) fn note_thrown(&self, bci: usize) {
        let (cell, bit) = self.thrown_bit(bci);
        cell.store(cell.load(Relaxed) | bit, Relaxed);
    }

    /// Whether an exception may have come out of the instruction at `bci`.
    pub fn has_thrown(&self, bci: usize) -> bool {
        let (cell, bit) = self.thrown_bit(bci);
        cell.load(Relaxed) & bit != 0
    }
}
