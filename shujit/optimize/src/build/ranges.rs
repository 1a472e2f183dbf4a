//! The range of a result, from those of its operands.

use jvm_classfile::{BinaryOp, Kind};

use crate::ir::Type;

/// The bits in an int or a long.
pub(super) fn bit_width(kind: Kind) -> i64 {
    if kind == Kind::Long { i64::BITS.into() } else { i32::BITS.into() }
}

/// Bounds on the result if it does not wrap round.
pub(super) fn binary_range(op: BinaryOp, kind: Kind, left: Type, right: Type) -> Option<Type> {
    let count = (right.min == right.max).then(|| right.min & (bit_width(kind) - 1));
    let corners = |factors: [i64; 2]| {
        let products = [left.min, left.max].map(|own| factors.map(|factor| own.checked_mul(factor)));
        products.into_iter().flatten().try_fold(Type::range(i64::MAX, i64::MIN), |range, product| {
            product.map(|product| range.or(Type::range(product, product)))
        })
    };
    let are_natural = left.min >= 0 && right.min >= 0;
    Some(match op {
        BinaryOp::Add => Type::range(left.min.checked_add(right.min)?, left.max.checked_add(right.max)?),
        BinaryOp::Sub => Type::range(left.min.checked_sub(right.max)?, left.max.checked_sub(right.min)?),
        BinaryOp::Mul => corners([right.min, right.max])?,
        BinaryOp::Shl => corners([2i64.checked_pow(count? as u32)?; 2])?,
        BinaryOp::Div if right.min > 0 => Type::range((left.min / right.min).min(0), (left.max / right.min).max(0)),
        BinaryOp::Rem => {
            let largest = (right.min.checked_abs()?.max(right.max) - 1).max(0);
            Type::range(if left.min >= 0 { 0 } else { -largest }, largest)
        }
        BinaryOp::And => Type::range(0, [left, right].iter().filter(|side| side.min >= 0).map(|side| side.max).min()?),
        BinaryOp::Or | BinaryOp::Xor if are_natural => {
            Type::range(0, u64::MAX.checked_shr((left.max | right.max).leading_zeros()).unwrap_or(0) as i64)
        }
        BinaryOp::Ushr if left.min < 0 => Type::range(
            0,
            (u64::MAX >> (bit_width(Kind::Long) - bit_width(kind) + count.filter(|&count| count > 0)?)) as i64,
        ),
        BinaryOp::Shr | BinaryOp::Ushr => match count {
            Some(count) => Type::range(left.min >> count, left.max >> count),
            None => Type::range(left.min.min(0), left.max.max(0)),
        },
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use jvm_runtime::{Primitive, arithmetic};

    use super::*;

    #[test]
    fn results_lie_within_their_ranges() {
        use BinaryOp::*;
        let edges = [i32::MIN, -33, -7, -1, 0, 1, 2, 31, 255, i32::MAX];
        let spans: Vec<&[i32]> = (0..edges.len())
            .flat_map(|low| (low..edges.len()).map(move |high| low..=high))
            .map(|span| &edges[span])
            .collect();
        let range = |span: &[i32]| Type::range(span[0].into(), span[span.len() - 1].into());
        for op in [Add, Sub, Mul, Div, Rem, Shl, Shr, Ushr, And, Or, Xor] {
            for (lefts, rights) in spans.iter().flat_map(|lefts| spans.iter().map(move |rights| (*lefts, *rights))) {
                let known = binary_range(op, Kind::Int, range(lefts), range(rights));
                let Some(known) = known.filter(|known| known.fits(Type::any(Kind::Int))) else { continue };
                for (left, right) in lefts.iter().flat_map(|left| rights.iter().map(move |right| (left, right))) {
                    let result = arithmetic::binary(Kind::Int, op, left.to_slot(), right.to_slot());
                    let result = result.map(|bits| i64::from(bits as i32));
                    assert!(
                        result.is_none_or(|result| (known.min..=known.max).contains(&result)),
                        "{left} {op:?} {right}"
                    );
                }
            }
        }
    }
}
