//! What the arithmetic bytecodes compute, on the bits of the calling convention.
//!
//! Interpreters call these with constant operators, which inlining folds away; compilers fold constants with them.

use std::cmp::Ordering;

use jvm_classfile::{BasicType, BinaryOp, Comparison, Condition, Kind};

use crate::object::Primitive;

macro_rules! integer_binary {
    ($signed:ty, $unsigned:ty, $op:expr, $left:expr, $right:expr) => {{
        let (left, right) = (<$signed>::from_slot($left), <$signed>::from_slot($right));
        match $op {
            BinaryOp::Add => left.wrapping_add(right),
            BinaryOp::Sub => left.wrapping_sub(right),
            BinaryOp::Mul => left.wrapping_mul(right),
            BinaryOp::Div | BinaryOp::Rem if right == 0 => return None,
            BinaryOp::Div => left.wrapping_div(right),
            BinaryOp::Rem => left.wrapping_rem(right),
            BinaryOp::Shl => left.wrapping_shl(right as u32),
            BinaryOp::Shr => left.wrapping_shr(right as u32),
            BinaryOp::Ushr => (left as $unsigned).wrapping_shr(right as u32) as $signed,
            BinaryOp::And => left & right,
            BinaryOp::Or => left | right,
            BinaryOp::Xor => left ^ right,
        }
        .to_slot()
    }};
}

macro_rules! float_binary {
    ($float:ty, $op:expr, $left:expr, $right:expr) => {{
        let (left, right) = (<$float>::from_slot($left), <$float>::from_slot($right));
        match $op {
            BinaryOp::Add => left + right,
            BinaryOp::Sub => left - right,
            BinaryOp::Mul => left * right,
            BinaryOp::Div => left / right,
            BinaryOp::Rem => left % right,
            _ => unreachable!("floating point has no bitwise operators"),
        }
        .to_slot()
    }};
}

/// `left op right`, or `None` for an integer division by zero.
#[inline(always)]
pub fn binary(kind: Kind, op: BinaryOp, left: u64, right: u64) -> Option<u64> {
    Some(match kind {
        Kind::Int => integer_binary!(i32, u32, op, left, right),
        Kind::Long => integer_binary!(i64, u64, op, left, right),
        Kind::Float => float_binary!(f32, op, left, right),
        Kind::Double => float_binary!(f64, op, left, right),
        Kind::Ref => unreachable!("references have no arithmetic"),
    })
}

/// `-value`.
#[inline(always)]
pub fn negate(kind: Kind, value: u64) -> u64 {
    match kind {
        Kind::Int => i32::from_slot(value).wrapping_neg().to_slot(),
        Kind::Long => value.wrapping_neg(),
        Kind::Float => (-f32::from_slot(value)).to_slot(),
        Kind::Double => (-f64::from_slot(value)).to_slot(),
        Kind::Ref => unreachable!("references have no arithmetic"),
    }
}

/// `(to) value`. Rust's casts round, saturate and treat NaN as Java's do.
#[inline(always)]
pub fn convert(from: Kind, to: BasicType, value: u64) -> u64 {
    macro_rules! cast {
        ($value:expr) => {
            match to {
                BasicType::Long => ($value as i64).to_slot(),
                BasicType::Float => ($value as f32).to_slot(),
                BasicType::Double => ($value as f64).to_slot(),
                _ => narrow(to, ($value as i32).to_slot()),
            }
        };
    }
    match from {
        Kind::Int => cast!(i32::from_slot(value)),
        Kind::Long => cast!(i64::from_slot(value)),
        Kind::Float => cast!(f32::from_slot(value)),
        Kind::Double => cast!(f64::from_slot(value)),
        Kind::Ref => unreachable!("references have no arithmetic"),
    }
}

/// What a value becomes when it is stored in or returned as `to` (JVMS 6.5, `ireturn`).
#[inline(always)]
pub fn narrow(to: BasicType, value: u64) -> u64 {
    match to {
        BasicType::Boolean => value & 1,
        BasicType::Byte => i8::from_slot(value).to_slot(),
        BasicType::Char => u16::from_slot(value).to_slot(),
        BasicType::Short => i16::from_slot(value).to_slot(),
        _ => value,
    }
}

/// `lcmp`, `fcmp<op>` or `dcmp<op>`: -1, 0 or 1, and `if_nan` for unordered operands.
#[inline(always)]
pub fn compare(kind: Kind, if_nan: i8, left: u64, right: u64) -> u64 {
    let order = match kind {
        Kind::Float => f32::from_slot(left).partial_cmp(&f32::from_slot(right)),
        Kind::Double => f64::from_slot(left).partial_cmp(&f64::from_slot(right)),
        _ => Some(i64::from_slot(left).cmp(&i64::from_slot(right))),
    };
    order.map_or(if_nan, |order: Ordering| order as i8).to_slot()
}

/// Whether a branch is taken. `right` is 0 for a condition on one operand.
#[inline(always)]
pub fn holds(condition: Condition, left: u64, right: u64) -> bool {
    let (left, right) = (i32::from_slot(left), i32::from_slot(right));
    match condition.comparison() {
        Comparison::Eq => left == right,
        Comparison::Ne => left != right,
        Comparison::Lt => left < right,
        Comparison::Ge => left >= right,
        Comparison::Gt => left > right,
        Comparison::Le => left <= right,
    }
}
