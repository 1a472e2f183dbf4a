//! What a register instruction can do.

use jvm_classfile::{BasicType, BinaryOp, Comparison, Kind};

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
    /// A switch whose keys are consecutive.
    TableSwitch,
    LookupSwitch,
    Return(Right),
    ArrayLength,
    ArrayLoad(BasicType),
    /// Stores `result`.
    ArrayStore(BasicType),
    GetField(BasicType),
    PutField(BasicType),
    /// The immediate is the field, which may be static.
    PutVolatile,
    GetStatic(BasicType),
    PutStatic(BasicType),
    New,
    /// The immediate is the array's class.
    NewArray,
    CheckCast,
    InstanceOf,
    Call(Binding),
    /// A dispatched call that, for the cached class, only reads 32 bits. The immediate's high half is their offset.
    CallGetter,
    /// A call of a native or hand-written method, which the engine makes between dispatches.
    CallOut(Binding),
    /// `Object.<init>`.
    Construct,
    /// Starts a synchronized method.
    Lock,
    /// A call of a library method, done in place. Its arguments' first two slots are `left` and `right`.
    Library(Function),
}

/// How a call finds its method.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Binding {
    Static,
    /// The same for every receiver.
    Direct,
    /// By the receiver's class.
    Dispatched,
    /// A linked site's static method, which takes an appendix. The flag tells whether `left` must not be null.
    Linked(bool),
    /// `invokeBasic`: what the method handle in `left` has for its form.
    Basic,
    /// `linkToStatic`, or with the same flag `linkToSpecial`: the member that the last argument names.
    Member(bool),
}

/// The library methods that cost less than a call to them.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Function {
    SquareRoot,
    Minimum,
    Maximum,
    RotateInt,
    RotateLong,
    ClassOf,
    CurrentThread,
    RequireNonNull,
    CheckIndex,
    /// For these two, the immediate's halves are the offsets of a string's `value` and `coder`.
    StringLength,
    CharAt,
    ArrayCopy,
}

/// Floating point moves as the integer of its size.
pub(crate) fn stored_as(basic_type: BasicType) -> BasicType {
    match basic_type {
        BasicType::Float => BasicType::Int,
        BasicType::Double => BasicType::Long,
        other => other,
    }
}

/// A reference needs no barrier to be read, so it is read as an int too.
pub(crate) fn loaded_as(basic_type: BasicType) -> BasicType {
    if basic_type == BasicType::Object { BasicType::Int } else { stored_as(basic_type) }
}

impl Operation {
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
