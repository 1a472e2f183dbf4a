//! The frames of a `StackMapTable` (JVMS 4.7.4), each still a change to the one before.

use fastrand::Rng;

const ONE_OPERAND: u8 = 64;
const RESERVED: u8 = 128;
const ONE_OPERAND_EXTENDED: u8 = 247;
const SAME_EXTENDED: u8 = 251;
const FULL: u8 = 255;

/// A verification type.
#[derive(Clone, Copy)]
pub enum Item {
    Simple(u8),
    Object(u16),
    /// Names its `new` by the number of the step.
    Uninitialized(usize),
}

const OBJECT_TAG: u8 = 7;
const UNINITIALIZED_TAG: u8 = 8;

#[derive(Clone)]
pub struct Frame {
    /// One of the types that have an explicit offset.
    form: u8,
    locals: Vec<Item>,
    stack: Vec<Item>,
}

fn take_u16(input: &mut &[u8]) -> Option<u16> {
    Some(u16::from_be_bytes([*input.split_off_first()?, *input.split_off_first()?]))
}

fn take_items(input: &mut &[u8], count: u16, step_at: impl Fn(usize) -> Option<usize>) -> Option<Vec<Item>> {
    let item = |_| match *input.split_off_first()? {
        OBJECT_TAG => take_u16(input).map(Item::Object),
        UNINITIALIZED_TAG => step_at(take_u16(input)?.into()).map(Item::Uninitialized),
        tag => Some(Item::Simple(tag)),
    };
    (0..count).map(item).collect()
}

/// Each frame of `table`, with the number of its step.
pub fn read(mut table: &[u8], step_at: impl Fn(usize) -> Option<usize>) -> Option<Vec<(usize, Frame)>> {
    let (input, mut frames, mut next_bci) = (&mut table, Vec::new(), 0);
    for _ in 0..take_u16(input)? {
        let (form, delta) = match *input.split_off_first()? {
            form @ ..ONE_OPERAND => (SAME_EXTENDED, form.into()),
            form @ ..RESERVED => (ONE_OPERAND_EXTENDED, (form - ONE_OPERAND).into()),
            form => (form, take_u16(input)?),
        };
        let locals = if form == FULL { take_u16(input)? } else { form.saturating_sub(SAME_EXTENDED).into() };
        let locals = take_items(input, locals, &step_at)?;
        let operands = if form == FULL { take_u16(input)? } else { (form == ONE_OPERAND_EXTENDED).into() };
        let stack = take_items(input, operands, &step_at)?;
        next_bci += usize::from(delta) + 1;
        frames.push((step_at(next_bci - 1)?, Frame { form, locals, stack }));
    }
    Some(frames)
}

/// The table of frames at these bcis.
pub fn write(frames: &[(usize, &Frame)], bci_of: impl Fn(usize) -> usize) -> Vec<u8> {
    let number = |value: usize| (value as u16).to_be_bytes();
    let (mut table, mut next_bci) = (number(frames.len()).to_vec(), 0);
    for &(bci, frame) in frames {
        table.push(frame.form);
        table.extend(number(bci - next_bci));
        next_bci = bci + 1;
        for items in [&frame.locals, &frame.stack] {
            if frame.form == FULL {
                table.extend(number(items.len()));
            }
            for &item in items {
                match item {
                    Item::Simple(tag) => table.push(tag),
                    Item::Object(class) => table.extend([OBJECT_TAG].into_iter().chain(class.to_be_bytes())),
                    Item::Uninitialized(step) => {
                        table.extend([UNINITIALIZED_TAG].into_iter().chain(number(bci_of(step))))
                    }
                }
            }
        }
    }
    table
}

impl Frame {
    /// Keeps the locals of the frame before, and has at most one operand.
    pub fn same(operand: Option<Item>) -> Self {
        let form = if operand.is_some() { ONE_OPERAND_EXTENDED } else { SAME_EXTENDED };
        Self { form, locals: Vec::new(), stack: operand.into_iter().collect() }
    }

    pub fn items(&mut self) -> impl Iterator<Item = &mut Item> {
        self.locals.iter_mut().chain(&mut self.stack)
    }

    /// Puts `item` in place of one of its types, or adds it, or takes a local away.
    pub fn change(&mut self, item: Item, random: &mut Rng) {
        let position = random.usize(..=self.items().count());
        if let Some(old) = self.items().nth(position) {
            *old = item;
            return;
        }
        match (self.form, random.bool()) {
            (FULL, true) => self.stack.push(item),
            (FULL, false) if random.bool() => self.locals.push(item),
            (FULL, false) => drop(self.locals.pop()),
            (..=ONE_OPERAND_EXTENDED, _) => self.form = FULL,
            (form, true) if form < FULL - 1 => {
                self.locals.extend((form >= SAME_EXTENDED).then_some(item));
                self.form += 1;
            }
            (form, _) => {
                self.locals.pop();
                self.form = (form - 1).max(ONE_OPERAND_EXTENDED + 1);
            }
        }
    }
}
