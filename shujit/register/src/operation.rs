//! What a register instruction can do. An opcode is a position in [`OPERATIONS`].

use std::sync::LazyLock;

use jvm_classfile::{BasicType, BinaryOp, Comparison, InvokeKind, Kind};
use rustc_hash::FxHashMap;

/// Where an operator's right operand is.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Right {
    Register,
    Immediate,
}

/// An instruction's meaning. Unless said otherwise it writes `result`, and reads `left` and `right`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Operation {
    /// Leaves its bytecode to the reference interpreter. Sites start as this, until they are quickened.
    Slow,
    Move,
    Constant,
    Binary(Kind, BinaryOp, Right),
    Negate(Kind),
    Convert(Kind, BasicType),
    /// With the result for NaN.
    Compare(Kind, i8),
    /// Jumps if two ints, or two references, compare so.
    Branch(Comparison, Right),
    /// `Compare`, and a jump if its result compares so with zero.
    CompareBranch(Kind, i8, Comparison),
    /// Adds `result`, as a signed number, to `left`; then as `Branch`.
    CountBranch(Comparison, Right),
    Goto,
    Switch,
    Return,
    /// Returns a boolean, byte, char or short.
    ReturnNarrow,
    ArrayLength,
    ArrayLoad(BasicType),
    /// Stores `result`.
    ArrayStore(BasicType),
    GetField(BasicType),
    PutField(BasicType),
    GetStatic(BasicType),
    PutStatic(BasicType),
    New,
    CheckCast,
    InstanceOf,
    Call(InvokeKind),
    /// `Object.<init>`.
    Construct,
}

/// Every opcode has a meaning, so that dispatch checks no range. The spare ones are `Slow`.
pub(crate) const OPCODE_COUNT: usize = 256;

/// The types that memory is accessed as; see [`storage_type`].
const STORAGE_TYPES: [BasicType; 7] = {
    use BasicType::{Boolean, Byte, Char, Int, Long, Object, Short};
    [Boolean, Byte, Char, Short, Int, Long, Object]
};

/// Floating point moves as the integer of its size.
pub(crate) fn storage_type(basic_type: BasicType) -> BasicType {
    match basic_type {
        BasicType::Float => BasicType::Int,
        BasicType::Double => BasicType::Long,
        other => other,
    }
}

/// A `for` loop that a constant can run.
macro_rules! each {
    ($item:pat in $items:expr => $body:expr) => {{
        let (items, mut position) = ($items, 0);
        while position < items.len() {
            let $item = items[position];
            $body;
            position += 1;
        }
    }};
}

/// The operations by opcode.
pub(crate) const OPERATIONS: [Operation; OPCODE_COUNT] = {
    use BinaryOp::{Add, And, Div, Mul, Or, Rem, Shl, Shr, Sub, Ushr, Xor};
    use Kind::{Double, Float, Int, Long};
    use Operation::*;

    let (mut table, mut count) = ([Slow; OPCODE_COUNT], 1);
    macro_rules! add {
        ($($operation:expr),*) => {{ $(table[count] = $operation; count += 1;)* }};
    }
    add!(Move, Constant, Goto, Switch, Return, ReturnNarrow, ArrayLength, New, CheckCast, InstanceOf, Construct);
    each!(kind in [InvokeKind::Static, InvokeKind::Special, InvokeKind::Virtual, InvokeKind::Interface] => add!(Call(kind)));
    each!(right in [Right::Register, Right::Immediate] => {
        each!(kind in [Int, Long, Float, Double] => each!(op in [Add, Sub, Mul, Div, Rem] => add!(Binary(kind, op, right))));
        each!(kind in [Int, Long] => each!(op in [Shl, Shr, Ushr, And, Or, Xor] => add!(Binary(kind, op, right))));
        each!(comparison in Comparison::ALL => add!(Branch(comparison, right), CountBranch(comparison, right)));
    });
    each!(kind in [Int, Long, Float, Double] => {
        add!(Negate(kind));
        each!(to in [BasicType::Int, BasicType::Long, BasicType::Float, BasicType::Double] => add!(Convert(kind, to)));
    });
    each!(to in [BasicType::Byte, BasicType::Char, BasicType::Short] => add!(Convert(Int, to)));
    each!((kind, if_nan) in [(Long, 0), (Float, -1), (Float, 1), (Double, -1), (Double, 1)] => {
        add!(Compare(kind, if_nan));
        each!(comparison in Comparison::ALL => add!(CompareBranch(kind, if_nan, comparison)));
    });
    each!(stored in STORAGE_TYPES => {
        add!(ArrayLoad(stored), ArrayStore(stored), GetField(stored), PutField(stored), GetStatic(stored), PutStatic(stored))
    });
    table
};

impl Operation {
    pub fn opcode(self) -> u8 {
        static OPCODES: LazyLock<FxHashMap<Operation, u8>> =
            LazyLock::new(|| OPERATIONS.into_iter().zip(0..=u8::MAX).collect());
        OPCODES[&self]
    }

    /// The branch that is taken when this one is not; `None` if it is no plain branch.
    pub fn negated(self) -> Option<Operation> {
        match self {
            Self::Branch(comparison, right) => Some(Self::Branch(comparison.negated(), right)),
            Self::CompareBranch(kind, if_nan, comparison) => {
                Some(Self::CompareBranch(kind, if_nan, comparison.negated()))
            }
            _ => None,
        }
    }
}
