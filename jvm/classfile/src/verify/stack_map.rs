//! Reading the `StackMapTable` attribute (JVMS 4.7.4).
//!
//! Each frame is written as a change to the one before. Frames share the locals that they keep, as lists linked
//! from the last local back, so that memory stays in proportion to the attribute.

use std::ops::Range;

use super::frame::Frame;
use super::hierarchy::{Hierarchy, Verified};
use super::rules::{Rules, ensure};
use super::types::Type;
use crate::bytecode::constraints::Boundaries;
use crate::bytecode::opcode;
use crate::class::error::{FormatError, require};
use crate::class::read::{self, Parsed};
use crate::class::stack_map::{Item, change, malformed};
use crate::class::tag;
use crate::names::types::Kind;

/// The types that a tag alone stands for, in the order of their tags.
const SIMPLE_TYPES: [Type; 7] = [
    Type::Top,
    Type::INT,
    Type::Primitive(Kind::Float),
    Type::Primitive(Kind::Double),
    Type::Primitive(Kind::Long),
    Type::Null,
    Type::UninitializedThis,
];

/// A list of locals: the position of its last one.
type Locals = Option<usize>;

struct Local {
    value: Type,
    slot: usize,
    earlier: Locals,
    /// Whether this or an earlier local is [`Type::UninitializedThis`].
    this_is_uninitialized: bool,
}

/// The frame that the table declares at one instruction.
pub struct Declared {
    pub bci: usize,
    locals: Locals,
    stack: Range<usize>,
}

/// One method's table. It is reused from method to method.
#[derive(Default)]
pub struct StackMap {
    /// In the order of the code.
    pub frames: Vec<Declared>,
    locals: Vec<Local>,
    operands: Vec<Type>,
}

impl StackMap {
    /// Reads the table, if any, of the method that `rules` are for and that starts in `entry`.
    pub fn read<H: Hierarchy>(
        &mut self,
        rules: &mut Rules<'_, '_, H>,
        boundaries: &Boundaries,
        entry: &Frame,
    ) -> Verified<(), H> {
        self.frames.clear();
        self.locals.clear();
        self.operands.clear();
        let Some(input) =
            rules.code.attributes.find(rules.types.pool, b"StackMapTable").filter(|body| !body.is_empty())
        else {
            return Ok(());
        };
        let mut locals = None;
        while let Some(&argument) = entry.locals.get(self.slots(locals)) {
            locals = self.append(locals, argument);
        }
        let mut reader = Reader { input, rules, boundaries };
        for _ in 0..reader.take(read::u2)? {
            let frame = self.read_frame(&mut reader, locals)?;
            locals = frame.locals;
            self.frames.push(frame);
        }
        require!(reader.input.is_empty(), "StackMapTable format error: wrong attribute size");
        Ok(())
    }

    /// The frame declared at `bci`.
    pub fn at(&self, bci: usize) -> Option<&Declared> {
        self.frames.binary_search_by_key(&bci, |frame| frame.bci).ok().map(|position| &self.frames[position])
    }

    /// The slots and types of a frame's locals, from the last back.
    pub fn locals(&self, frame: &Declared) -> impl Iterator<Item = (usize, Type)> {
        std::iter::successors(self.last(frame.locals), |local| self.last(local.earlier))
            .map(|local| (local.slot, local.value))
    }

    /// A frame's operands.
    pub fn stack(&self, frame: &Declared) -> &[Type] {
        &self.operands[frame.stack.clone()]
    }

    /// Whether a frame belongs to a constructor that has yet to call another.
    pub fn this_is_uninitialized(&self, frame: &Declared) -> bool {
        self.last(frame.locals).is_some_and(|local| local.this_is_uninitialized)
    }

    /// Makes `frame` what `declared` says.
    pub fn restore(&self, declared: &Declared, frame: &mut Frame) {
        frame.locals.clear();
        frame.locals.resize(self.slots(declared.locals), Type::Top);
        self.locals(declared).for_each(|(slot, value)| frame.locals[slot] = value);
        frame.clear_stack();
        self.stack(declared).iter().for_each(|&value| frame.push(value));
        frame.this_is_uninitialized = self.this_is_uninitialized(declared);
    }

    fn read_frame<H: Hierarchy>(
        &mut self,
        reader: &mut Reader<'_, '_, '_, H>,
        mut locals: Locals,
    ) -> Verified<Declared, H> {
        let change = reader.take(change)?;
        locals = locals.filter(|_| change.chopped.is_some());
        for _ in 0..change.chopped.unwrap_or(0) {
            locals = self.last(locals).ok_or_else(|| malformed("bad chop"))?.earlier;
        }
        for item in change.new_locals {
            locals = self.append(locals, reader.type_of(item)?);
        }
        let first_operand = self.operands.len();
        for item in change.operands {
            self.operands.push(reader.type_of(item)?);
        }
        let bci = self.frames.last().map_or(0, |previous| previous.bci + 1) + usize::from(change.delta);
        let frame = Declared { bci, locals, stack: first_operand..self.operands.len() };

        let code = &reader.rules.code;
        let stack_slots: usize = self.stack(&frame).iter().map(|value| value.slots()).sum();
        let fits = self.slots(locals) <= code.max_locals.into() && stack_slots <= code.max_stack.into();
        require!(fits, "StackMapTable format error: bad type array size");
        ensure(reader.boundaries.is_start(bci), "StackMapTable error: bad offset")?;
        Ok(frame)
    }

    fn append(&mut self, earlier: Locals, value: Type) -> Locals {
        let this_is_uninitialized =
            value == Type::UninitializedThis || self.last(earlier).is_some_and(|local| local.this_is_uninitialized);
        self.locals.push(Local { value, slot: self.slots(earlier), earlier, this_is_uninitialized });
        Some(self.locals.len() - 1)
    }

    fn last(&self, locals: Locals) -> Option<&Local> {
        locals.map(|position| &self.locals[position])
    }

    fn slots(&self, locals: Locals) -> usize {
        self.last(locals).map_or(0, |local| local.slot + local.value.slots())
    }
}

struct Reader<'r, 'm, 'a, H: Hierarchy> {
    input: &'m [u8],
    rules: &'r mut Rules<'m, 'a, H>,
    boundaries: &'r Boundaries,
}

impl<'m, H: Hierarchy> Reader<'_, 'm, '_, H> {
    fn take<T>(&mut self, parser: impl Fn(&'m [u8]) -> Parsed<'m, T>) -> Result<T, FormatError> {
        let value;
        (self.input, value) = parser(self.input).map_err(|error| match error {
            nom::Err::Failure(error) => error,
            _ => malformed("access beyond the end of attribute"),
        })?;
        Ok(value)
    }

    fn type_of(&mut self, item: Item) -> Result<Type, FormatError> {
        match item {
            Item::Object(index) => {
                let is_class = self.rules.types.pool.tag(index) == tag::CLASS;
                is_class.then(|| self.rules.types.constant(index)).ok_or_else(|| malformed("bad class index"))
            }
            Item::Uninitialized(bci) => {
                let is_new =
                    self.boundaries.is_start(bci.into()) && self.rules.code.bytecode[usize::from(bci)] == opcode::NEW;
                is_new.then_some(Type::Uninitialized(bci)).ok_or_else(|| malformed("bad offset for Uninitialized"))
            }
            Item::Simple(tag) => {
                SIMPLE_TYPES.get(usize::from(tag)).copied().ok_or_else(|| malformed("bad verification type"))
            }
        }
    }
}
