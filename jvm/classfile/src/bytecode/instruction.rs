//! What an instruction means, with its short, wide and typed encodings folded together.

use crate::names::types::{BasicType, Kind};

/// A decoded instruction. A `u16` is a local's slot or a constant's index; a `usize` is the bci of a target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Instruction<'a> {
    Nop,
    PushNull,
    PushInt(i32),
    PushLong(i64),
    PushFloat(f32),
    PushDouble(f64),
    /// `ldc`, `ldc_w` or `ldc2_w`.
    LoadConstant(u16),
    Load(Kind, u16),
    Store(Kind, u16),
    /// `iinc`: a slot and an amount.
    Increment(u16, i16),
    /// `Byte` serves boolean arrays too.
    ArrayLoad(BasicType),
    /// `Byte` serves boolean arrays too.
    ArrayStore(BasicType),
    Shuffle(Shuffle),
    /// The right operand of a shift is an int, whatever the kind.
    Binary(Kind, BinaryOp),
    Negate(Kind),
    /// From a kind to a type, which for `i2b`, `i2c` and `i2s` is narrower than any kind.
    Convert(Kind, BasicType),
    /// `lcmp`, `fcmp<op>` or `dcmp<op>`, with its result (1 or -1) if an operand is NaN.
    Compare(Kind, i8),
    If(Condition, usize),
    Goto(usize),
    Jsr(usize),
    Ret(u16),
    Switch(Switch<'a>),
    Return(Option<Kind>),
    GetStatic(u16),
    PutStatic(u16),
    GetField(u16),
    PutField(u16),
    Invoke(InvokeKind, u16),
    InvokeDynamic(u16),
    New(u16),
    NewArray(BasicType),
    /// `anewarray`, with the class of the elements.
    NewObjectArray(u16),
    /// `multianewarray`, with the class of the array and the number of lengths on the stack.
    NewMultiArray(u16, u8),
    ArrayLength,
    Throw,
    CheckCast(u16),
    InstanceOf(u16),
    MonitorEnter,
    MonitorExit,
}

impl<'a> Instruction<'a> {
    /// Whether the next instruction can run straight after this one. After `jsr` it cannot.
    #[inline]
    pub fn falls_through(&self) -> bool {
        !matches!(self, Self::Goto(_) | Self::Jsr(_) | Self::Ret(_) | Self::Switch(_) | Self::Return(_) | Self::Throw)
    }

    /// Every bci that it names as a target, perhaps more than once.
    #[inline]
    pub fn targets(&self) -> impl Iterator<Item = usize> + use<'a> {
        let (first, cases) = match *self {
            Self::If(_, target) | Self::Goto(target) | Self::Jsr(target) => (Some(target), None),
            Self::Switch(switch) => (Some(switch.default()), Some(switch.cases())),
            _ => (None, None),
        };
        first.into_iter().chain(cases.into_iter().flatten().map(|(_, target)| target))
    }
}

/// Arithmetic on two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
}

impl BinaryOp {
    /// Whether the right operand is a count of bits.
    #[inline]
    pub const fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr | Self::Ushr)
    }
}

/// A signed comparison, in the order of the opcodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

impl Comparison {
    /// Every comparison, in the order of the opcodes.
    pub const ALL: [Comparison; 6] = [Self::Eq, Self::Ne, Self::Lt, Self::Ge, Self::Gt, Self::Le];

    /// The comparison that holds when this one does not.
    #[inline]
    pub const fn negated(self) -> Comparison {
        Self::ALL[self as usize ^ 1]
    }
}

/// When a conditional branch is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    /// `if<cond>`: an int against zero.
    Zero(Comparison),
    /// `if_icmp<cond>`.
    Ints(Comparison),
    /// `if_acmpeq`.
    Same,
    /// `if_acmpne`.
    NotSame,
    Null,
    NonNull,
}

impl Condition {
    /// How its operands compare when it holds. A lone operand is compared with zero, which is also null.
    #[inline]
    pub const fn comparison(self) -> Comparison {
        match self {
            Self::Zero(comparison) | Self::Ints(comparison) => comparison,
            Self::Same | Self::Null => Comparison::Eq,
            Self::NotSame | Self::NonNull => Comparison::Ne,
        }
    }

    /// The kind of its operands, and how many it pops.
    #[inline]
    pub const fn operands(self) -> (Kind, usize) {
        match self {
            Self::Zero(_) => (Kind::Int, 1),
            Self::Ints(_) => (Kind::Int, 2),
            Self::Null | Self::NonNull => (Kind::Ref, 1),
            Self::Same | Self::NotSame => (Kind::Ref, 2),
        }
    }
}

/// The four ways to call a named method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InvokeKind {
    Virtual,
    Special,
    Static,
    Interface,
}

/// An untyped rearrangement of the top of the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shuffle {
    Pop,
    Pop2,
    Dup,
    DupX1,
    DupX2,
    Dup2,
    Dup2X1,
    Dup2X2,
    Swap,
}

impl Shuffle {
    /// Every shuffle, in the order of the opcodes.
    pub const ALL: [Shuffle; 9] = [
        Self::Pop,
        Self::Pop2,
        Self::Dup,
        Self::DupX1,
        Self::DupX2,
        Self::Dup2,
        Self::Dup2X1,
        Self::Dup2X2,
        Self::Swap,
    ];

    /// How many slots it drops, copies or moves, and how many more it puts them under.
    #[inline]
    pub const fn slots(self) -> (usize, usize) {
        match self {
            Self::Pop | Self::Dup => (1, 0),
            Self::Pop2 | Self::Dup2 => (2, 0),
            Self::DupX1 | Self::Swap => (1, 1),
            Self::DupX2 => (1, 2),
            Self::Dup2X1 => (2, 1),
            Self::Dup2X2 => (2, 2),
        }
    }

    /// [`Shuffle::slots`] counted in values, given whether each value is wide, from the top down.
    ///
    /// `None` if there are too few values, or if a wide one would be split.
    #[inline]
    pub fn values(self, wide_from_top: impl IntoIterator<Item = bool>) -> Option<(usize, usize)> {
        let mut widths = wide_from_top.into_iter();
        let mut count = |mut slots: usize| {
            let mut values = 0;
            while slots > 0 {
                slots = slots.checked_sub(1 + usize::from(widths.next()?))?;
                values += 1;
            }
            Some(values)
        };
        let (moved, under) = self.slots();
        Some((count(moved)?, count(under)?))
    }

    /// Rearranges a stack that has one entry per value. `None` when [`Shuffle::values`] is.
    #[inline]
    pub fn apply<T: Clone>(self, stack: &mut Vec<T>, is_wide: impl Fn(&T) -> bool) -> Option<()> {
        let (moved, under) = self.values(stack.iter().rev().map(is_wide))?;
        let first = stack.len() - moved;
        match self {
            Self::Pop | Self::Pop2 => stack.truncate(first),
            Self::Swap => stack.swap(first, first - 1),
            _ => {
                stack.extend_from_within(first..);
                if under > 0 {
                    stack[first - under..first + moved].rotate_right(moved);
                }
            }
        }
        Some(())
    }
}

/// A view of a `tableswitch` or `lookupswitch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switch<'a> {
    /// The default's offset; then the low key, the high key and offsets, or a count and pairs of key and offset.
    pub(super) words: &'a [[u8; 4]],
    pub(super) bci: u32,
    pub(super) is_table: bool,
}

impl<'a> Switch<'a> {
    pub(super) const TABLE_HEADER: usize = 3;
    pub(super) const LOOKUP_HEADER: usize = 2;

    /// Where the operands of a switch at `bci` start: they are aligned.
    pub(crate) fn operands_start(bci: usize) -> usize {
        (bci + 1).next_multiple_of(size_of::<i32>())
    }

    /// Whether this is a `tableswitch`, whose keys are consecutive.
    #[inline]
    pub fn is_table(self) -> bool {
        self.is_table
    }

    /// Where other keys go.
    #[inline]
    pub fn default(self) -> usize {
        self.target(0)
    }

    /// Each key and its target. In verified code the keys ascend.
    #[inline]
    pub fn cases(self) -> impl ExactSizeIterator<Item = (i32, usize)> + DoubleEndedIterator + Clone + use<'a> {
        let count = if self.is_table { self.words.len() - Self::TABLE_HEADER } else { self.word(1) as usize };
        (0..count).map(move |position| self.case(position))
    }

    /// The key and target of the case at `position`.
    #[inline]
    pub fn case(self, position: usize) -> (i32, usize) {
        if self.is_table {
            (self.word(1) + position as i32, self.target(Self::TABLE_HEADER + position))
        } else {
            let pair = Self::LOOKUP_HEADER + 2 * position;
            (self.word(pair), self.target(pair + 1))
        }
    }

    /// Where `key` goes, in verified code.
    #[inline]
    pub fn target_of(self, key: i32) -> usize {
        let position = if self.is_table {
            (self.word(1)..=self.word(2)).contains(&key).then(|| key.abs_diff(self.word(1)) as usize)
        } else {
            let (pairs, _) = self.words[Self::LOOKUP_HEADER..].as_chunks::<2>();
            pairs.binary_search_by_key(&key, |&[key, _]| i32::from_be_bytes(key)).ok()
        };
        position.map_or_else(|| self.default(), |position| self.case(position).1)
    }

    #[inline]
    fn word(self, index: usize) -> i32 {
        i32::from_be_bytes(self.words[index])
    }

    #[inline]
    fn target(self, index: usize) -> usize {
        (self.bci as usize).wrapping_add_signed(self.word(index) as isize)
    }
}
