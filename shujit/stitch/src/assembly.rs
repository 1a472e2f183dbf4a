//! Code in the making: snippets are copied in, and their holes filled.

use shujit_x64::{CodeCache, Space, pad_with_nops};

use crate::journal::{Journal, Role};
use crate::table::{Arguments, Filling, Flags, Hole, Op, Row, State, Width, routine};

const DISPLACEMENT: usize = size_of::<i32>();

/// The usual path, and the slow paths that go after it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Hot,
    Cold,
}

/// A place in the hot part that jumps can name before it is reached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(pub u32);

#[derive(Clone, Copy)]
enum Destination {
    Address(u32),
    Within(Part, u32),
    Label(Label),
}

/// A displacement that waits for the code's address.
struct Relocation {
    part: Part,
    at: u32,
    destination: Destination,
}

/// A short jump forward, over code that leaves the state as it was.
#[must_use]
pub struct Skip(usize);

/// Its buffers are kept from one method to the next.
#[derive(Default)]
pub struct Assembly {
    parts: [Vec<u8>; 2],
    /// The state of the stack cache at the end of the hot part.
    pub state: State,
    relocations: Vec<Relocation>,
    labels: Vec<Option<u32>>,
    /// There is one only while a tool listens.
    pub(crate) journal: Option<Box<Journal>>,
}

impl Assembly {
    /// Starts afresh in `state`, with the labels below `label_count` made.
    pub fn restart(&mut self, state: State, label_count: usize) {
        self.parts.iter_mut().for_each(Vec::clear);
        self.relocations.clear();
        self.labels.clear();
        self.labels.resize(label_count, None);
        self.state = state;
        self.journal.iter_mut().for_each(|journal| journal.pieces.clear());
    }

    /// Tells the journal that the snippets from here on belong to `bci`.
    #[inline]
    pub fn attribute_to(&mut self, bci: usize) {
        self.journal.iter_mut().for_each(|journal| journal.bci = Some(bci));
    }

    /// Tells the journal what the snippets from `offset` in the hot part on are for.
    #[inline]
    pub fn mark(&mut self, offset: usize, role: Role) {
        self.journal.iter_mut().for_each(|journal| journal.mark(offset, role));
    }

    /// The bytes of a part.
    #[inline]
    pub fn part(&self, part: Part) -> &[u8] {
        &self.parts[part as usize]
    }

    /// The lengths of the hot part and of the cold.
    #[inline]
    pub fn lengths(&self) -> [usize; 2] {
        self.parts.each_ref().map(Vec::len)
    }

    /// Appends a snippet that has no arguments.
    #[inline(always)]
    pub fn add(&mut self, op: Op) {
        self.add_with(op, Arguments::default());
    }

    /// Appends the row that `op` has for the current state.
    #[inline(always)]
    pub fn add_with(&mut self, op: Op, arguments: Arguments) {
        let Some(row) = op.row(self.state) else { panic!("there is no snippet for {op:?}") };
        self.copy(op, row, &arguments);
    }

    #[inline(never)]
    fn copy(&mut self, op: Op, row: &Row, arguments: &Arguments) {
        let (starts, (hot, cold)) = (self.lengths(), row.parts());
        if let Some(journal) = &mut self.journal {
            journal.record(op, [self.state, row.exit], starts, [starts[0] + hot.len(), starts[1] + cold.len()]);
        }
        self.state = row.exit;
        self.parts[Part::Hot as usize].extend_from_slice(hot);
        if !cold.is_empty() {
            self.parts[Part::Cold as usize].extend_from_slice(cold);
        }
        for &Hole(offset, filling) in row.hole_list() {
            let (part, offset) = match usize::from(offset).checked_sub(hot.len()) {
                None => (Part::Hot, offset.into()),
                Some(offset) => (Part::Cold, offset),
            };
            let at = starts[part as usize] + offset;
            let bytes = &mut self.parts[part as usize][at..];
            let argument = |index: u8| arguments[usize::from(index)];
            let within = |part, offset: u8| Destination::Within(part, starts[part as usize] as u32 + u32::from(offset));
            let mut relocate = |destination| self.relocations.push(Relocation { part, at: at as u32, destination });
            match filling {
                Filling::Byte(index) => bytes[0] = argument(index) as u8,
                Filling::Word(index) => put(bytes, (argument(index) as u32).to_le_bytes()),
                Filling::Wide(index) => put(bytes, argument(index).to_le_bytes()),
                Filling::Address(index) => relocate(Destination::Address(argument(index) as u32)),
                Filling::Routine(number) => relocate(Destination::Address(routine(number) as u32)),
                Filling::Hot(offset) => relocate(within(Part::Hot, offset)),
                Filling::Cold(offset) => relocate(within(Part::Cold, offset)),
            }
        }
    }

    /// Appends the transition to `state`.
    #[inline]
    pub fn change_state(&mut self, state: State) {
        if self.state != state {
            self.add(Op::Become(state));
        }
    }

    pub fn new_label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    /// Puts `label` at the end of the hot part.
    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = Some(self.part(Part::Hot).len() as u32);
    }

    /// Where in the hot part `label` is, once it is bound.
    pub fn offset_of(&self, label: Label) -> Option<usize> {
        self.labels[label.0 as usize].map(|offset| offset as usize)
    }

    /// Jumps to `label` if the flags hold.
    pub fn branch(&mut self, flags: Flags, label: Label) {
        const SHORT_JUMP_BYTES: usize = 2;
        let end = self.part(Part::Hot).len() + SHORT_JUMP_BYTES;
        if let Some(Ok(distance)) = self.offset_of(label).map(|offset| i8::try_from(offset as isize - end as isize)) {
            self.add(Op::Branch(flags, Width::Byte));
            self.parts[Part::Hot as usize][end - 1] = distance as u8;
        } else {
            self.add(Op::Branch(flags, Width::Word));
            let at = (self.part(Part::Hot).len() - DISPLACEMENT) as u32;
            self.relocations.push(Relocation { part: Part::Hot, at, destination: Destination::Label(label) });
        }
    }

    /// Jumps, if the flags hold, to where [`Assembly::land`] says.
    pub fn skip(&mut self, flags: Flags) -> Skip {
        self.add(Op::Branch(flags, Width::Byte));
        Skip(self.part(Part::Hot).len())
    }

    pub fn land(&mut self, Skip(from): Skip) {
        let hot = &mut self.parts[Part::Hot as usize];
        hot[from - 1] = i8::try_from(hot.len() - from).expect("the jump is short") as u8;
    }

    /// Fills the hot part up to `length` with instructions that do nothing.
    pub fn pad(&mut self, length: usize) {
        pad_with_nops(&mut self.parts[Part::Hot as usize], length);
    }

    /// Fills the displacements for parts that start at these addresses.
    fn locate(&mut self, addresses: [usize; 2]) {
        for &Relocation { part, at, destination } in &self.relocations {
            let target = match destination {
                Destination::Address(address) => address as usize,
                Destination::Within(part, offset) => addresses[part as usize] + offset as usize,
                Destination::Label(label) => {
                    addresses[Part::Hot as usize] + self.labels[label.0 as usize].expect("it was reached") as usize
                }
            };
            let end = addresses[part as usize] + at as usize + DISPLACEMENT;
            put(&mut self.parts[part as usize][at as usize..], (target.wrapping_sub(end) as u32).to_le_bytes());
        }
    }

    /// Writes both parts, one after the other, to new room in the cache.
    pub fn install(&mut self, cache: &'static CodeCache) -> Option<Space> {
        let [hot, cold] = self.lengths();
        let space = cache.allocate(hot + cold)?;
        self.write(&space, [0, hot]);
        Some(space)
    }

    /// Writes the parts to these offsets in `space`.
    pub fn write(&mut self, space: &Space, offsets: [usize; 2]) {
        let addresses = offsets.map(|offset| space.range().start + offset);
        self.locate(addresses);
        self.journal.iter_mut().for_each(|journal| journal.deliver(addresses, self.parts[Part::Hot as usize].len()));
        self.parts.iter().zip(offsets).for_each(|(bytes, offset)| space.write(offset, bytes));
    }
}

#[inline(always)]
fn put<const LENGTH: usize>(bytes: &mut [u8], value: [u8; LENGTH]) {
    bytes[..LENGTH].copy_from_slice(&value);
}
