//! Numbers the operations, and the pairs of them that are dispatched as one.

mod pairs;

use std::sync::LazyLock;

use jvm_classfile::{BasicType, BinaryOp, Comparison, Kind};
use rustc_hash::FxHashMap;

use crate::operation::{Binding, Function, Operation, Right};

/// An instruction's operation, and perhaps that of the next.
pub(crate) type Meaning = (Operation, Option<Operation>);

/// Any spare ones are `Slow`. `dispatch.rs` spells the number out too, for its macro.
pub(crate) const OPCODE_COUNT: usize = 512;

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

/// The meanings by opcode.
pub(crate) static MEANINGS: [Meaning; OPCODE_COUNT] = {
    use BinaryOp::{Add, And, Div, Mul, Or, Rem, Shl, Shr, Sub, Ushr, Xor};
    use Function::*;
    use Kind::{Double, Float, Int, Long};
    use Operation::*;

    const NUMBERS: [(Kind, BasicType); 4] =
        [(Int, BasicType::Int), (Long, BasicType::Long), (Float, BasicType::Float), (Double, BasicType::Double)];
    let (mut table, mut count) = ([(Slow, None); OPCODE_COUNT], 1);
    macro_rules! add {
        ($($operation:expr),*) => {{ $(table[count].0 = $operation; count += 1;)* }};
    }
    add!(Move, Constant, Goto, TableSwitch, LookupSwitch, ArrayLength, New, NewArray, CheckCast, InstanceOf);
    add!(PutVolatile, CallGetter, CallOut(Binding::Static), CallOut(Binding::Direct), Construct, Lock);
    each!(binding in [Binding::Static, Binding::Direct, Binding::Dispatched, Binding::Basic] => add!(Call(binding)));
    each!(checks in [false, true] => add!(Call(Binding::Linked(checks)), Call(Binding::Member(checks))));
    each!(function in [SquareRoot, Minimum, Maximum, RotateInt, RotateLong, ClassOf] => add!(Library(function)));
    each!(function in [CurrentThread, RequireNonNull, CheckIndex, StringLength, CharAt, ArrayCopy] => add!(Library(function)));
    each!(right in [Right::Register, Right::Immediate] => {
        add!(Return(right));
        each!(kind in [Int, Long, Float, Double] => each!(op in [Add, Sub, Mul, Div, Rem] => add!(Binary(kind, op, right))));
        each!(kind in [Int, Long] => each!(op in [Shl, Shr, Ushr, And, Or, Xor] => add!(Binary(kind, op, right))));
        each!(comparison in Comparison::ALL => add!(Branch(comparison, right), CountBranch(comparison, right)));
    });
    each!((kind, own) in NUMBERS => {
        add!(Negate(kind));
        each!((_, to) in NUMBERS => if to as u8 != own as u8 { add!(Convert(kind, to)) });
    });
    each!(to in [BasicType::Byte, BasicType::Char, BasicType::Short] => add!(Convert(Int, to)));
    each!((kind, if_nan) in [(Long, 1), (Float, -1), (Float, 1), (Double, -1), (Double, 1)] => {
        add!(Compare(kind, if_nan));
        each!(comparison in Comparison::ALL => add!(CompareBranch(kind, if_nan, comparison)));
    });
    each!(stored in [BasicType::Boolean, BasicType::Byte, BasicType::Char, BasicType::Short, BasicType::Int, BasicType::Long] => {
        add!(ArrayLoad(stored), ArrayStore(stored), GetField(stored), PutField(stored), GetStatic(stored), PutStatic(stored))
    });
    add!(ArrayStore(BasicType::Object), PutField(BasicType::Object), PutStatic(BasicType::Object));
    each!((first, seconds) in pairs::PAIRS => each!(second in seconds => {
        table[count] = (first, Some(second));
        count += 1;
    }));
    table
};

/// The opcode for `operation` together with `next`, or else for it alone.
pub(crate) fn opcode_of(operation: Operation, next: Option<Operation>) -> u16 {
    static OPCODES: LazyLock<FxHashMap<Meaning, u16>> = LazyLock::new(|| MEANINGS.into_iter().zip(0..).collect());
    *OPCODES.get(&(operation, next)).unwrap_or_else(|| &OPCODES[&(operation, None)])
}
