//! Which library methods are done in place.

use jvm_classfile::{BasicType, BinaryOp, Kind};
use jvm_runtime::known::{STRING_CODER, STRING_VALUE};
use jvm_runtime::{LoaderRole, Method};

use crate::operation::{Function, Operation, Right};

/// The operation that does the usual case of `method`, with its immediate unless that stays the call's site.
pub(super) fn in_place(method: &Method) -> Option<(Operation, Option<u64>)> {
    let class = Some(method.class()).filter(|class| class.loader.role == LoaderRole::Boot)?;
    let of_strings = |function| {
        let [value, coder] = [&STRING_VALUE, &STRING_CODER].map(|field| u64::from(field.field().offset));
        Some((Operation::Library(function), Some(coder << u32::BITS | value)))
    };
    let function = match (class.name, method.name(), method.result) {
        (b"java/lang/Math" | b"java/lang/StrictMath", b"sqrt", _) => Function::SquareRoot,
        (b"java/lang/Math", b"min", BasicType::Int) => Function::Minimum,
        (b"java/lang/Math", b"max", BasicType::Int) => Function::Maximum,
        (b"java/lang/Math", b"abs", BasicType::Double) => {
            return Some((Operation::Binary(Kind::Long, BinaryOp::And, Right::Immediate), Some(i64::MAX as u64)));
        }
        (b"java/lang/Integer", b"rotateLeft", _) => Function::RotateInt,
        (b"java/lang/Long", b"rotateLeft", _) => Function::RotateLong,
        // A register holds bits, whatever their type.
        (b"java/lang/Float", b"floatToRawIntBits" | b"intBitsToFloat", _)
        | (b"java/lang/Double", b"doubleToRawLongBits" | b"longBitsToDouble", _) => {
            return Some((Operation::Move, None));
        }
        (b"java/lang/Object", b"getClass", _) => Function::ClassOf,
        (b"java/lang/Thread", b"currentThread", _) => Function::CurrentThread,
        (b"java/lang/System", b"arraycopy", _) => Function::ArrayCopy,
        (b"java/lang/String", b"length", _) => return of_strings(Function::StringLength),
        (b"java/lang/String", b"charAt", _) => return of_strings(Function::CharAt),
        (b"java/util/Objects", b"requireNonNull", _) => Function::RequireNonNull,
        (b"java/util/Objects" | b"jdk/internal/util/Preconditions", b"checkIndex", BasicType::Int) => {
            Function::CheckIndex
        }
        _ => return None,
    };
    Some((Operation::Library(function), None))
}
