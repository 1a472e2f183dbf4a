//! Division by a constant, as multiplication (Granlund and Montgomery, 1994).

use jvm_classfile::BinaryOp::{Add, And, Div, Mul, Rem, Shr, Sub, Ushr};
use jvm_classfile::{BasicType, BinaryOp, Kind};
use jvm_runtime::Primitive;

use super::builder::Builder;
use super::ranges::bit_width;
use crate::ir::{Math, Op, Value};

/// A multiplier and a shift such that `(x * multiplier) >> shift` is `x / divisor` rounded down, for any signed
/// `x` of this width. For a negative multiple of `divisor` it is 1 less. The multiplier fits the width, unsigned.
fn reciprocal(divisor: u64, width: u32) -> (u64, u32) {
    let divisor = u128::from(divisor);
    let is_accurate = |shift: &u32| divisor - (1 << shift) % divisor <= 1 << (shift + 1 - width);
    let shift = (width..).find(is_accurate).expect("the error shrinks as the shift grows");
    (((1 << shift) / divisor + 1) as u64, shift)
}

impl Builder<'_, '_> {
    /// `dividend / divisor` or `dividend % divisor`, for integers.
    pub(super) fn divide_by_constant(
        &mut self,
        op: BinaryOp,
        kind: Kind,
        dividend: Value,
        divisor: i64,
    ) -> Option<Value> {
        let magnitude = divisor.checked_abs().filter(|&magnitude| magnitude != 0 && divisor != i32::MIN.into())?;
        if op == Rem && magnitude.count_ones() == 1 {
            let (bias, mask) = (self.rounding_bias(kind, dividend, magnitude), magnitude - 1);
            if self.graph.bits(bias) == Some(0) {
                return Some(self.binary_with(And, dividend, mask));
            }
            // It stays a remainder, which a test against zero sees through. The back end needs no division for it.
            return (divisor < 0).then(|| self.binary_with(Rem, dividend, magnitude));
        }
        let quotient = self.quotient(kind, dividend, magnitude);
        if op == Div {
            return Some(self.binary_with(Mul, quotient, divisor.signum()));
        }
        let multiple = self.binary_with(Mul, quotient, magnitude);
        let remainder = self.binary(Sub, dividend, multiple);
        let divisor = self.integer(kind, divisor);
        self.refine(remainder, self.infer(Op::Binary(Rem), kind, &[dividend, divisor]));
        Some(remainder)
    }

    /// What to add to `dividend`, so that a shift by the power of two rounds towards zero.
    fn rounding_bias(&mut self, kind: Kind, dividend: Value, power: i64) -> Value {
        if power == 1 {
            return self.integer(kind, 0);
        }
        let sign = self.binary_with(Shr, dividend, bit_width(kind) - 1);
        self.binary_with(Ushr, sign, bit_width(kind) - i64::from(power.ilog2()))
    }

    fn quotient(&mut self, kind: Kind, dividend: Value, divisor: i64) -> Value {
        if divisor.count_ones() == 1 {
            let bias = self.rounding_bias(kind, dividend, divisor);
            let biased = self.binary(Add, dividend, bias);
            return self.binary_with(Shr, biased, divisor.ilog2().into());
        }
        let (multiplier, shift) = reciprocal(divisor as u64, bit_width(kind) as u32);
        let floor = if kind == Kind::Int {
            let wide = self.convert(BasicType::Long, dividend);
            let product = self.binary_with(Mul, wide, multiplier as i64);
            let shifted = self.binary_with(Shr, product, shift.into());
            self.convert(BasicType::Int, shifted)
        } else {
            let factor = self.constant(kind, multiplier);
            let high = self.pure(Op::Math(Math::MultiplyHigh), kind, &[dividend, factor]);
            let high = if (multiplier as i64) < 0 { self.binary(Add, high, dividend) } else { high };
            self.binary_with(Shr, high, (shift - u64::BITS).into())
        };
        let sign = self.binary_with(Shr, dividend, bit_width(kind) - 1);
        self.binary(Sub, floor, sign)
    }

    /// Dividing by a power of two gives just what multiplying by its reciprocal does.
    pub(super) fn multiply_by_reciprocal(&mut self, kind: Kind, dividend: Value, divisor: Value) -> Option<Value> {
        let bits = self.graph.bits(divisor)?;
        let number = if kind == Kind::Float { f32::from_slot(bits).into() } else { f64::from_slot(bits) };
        let is_power = number.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1;
        if !is_power || !(number as f32).is_normal() || !(number.recip() as f32).is_normal() {
            return None;
        }
        let inverse = if kind == Kind::Float { (number.recip() as f32).to_slot() } else { number.recip().to_slot() };
        let inverse = self.constant(kind, inverse);
        Some(self.binary(Mul, dividend, inverse))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reciprocals_divide_exactly() {
        for width in [32, 64] {
            let max = (1i128 << (width - 1)) - 1;
            for divisor in (3..2000).chain([1_000_000_007, max / 3, max - 1, max]).filter(|d: &i128| d.count_ones() > 1)
            {
                let (multiplier, shift) = reciprocal(divisor as u64, width);
                assert_eq!(u128::from(multiplier) >> width, 0);
                let top = max / divisor * divisor;
                for dividend in
                    [0, 1, divisor - 1, divisor, top - 1, top, max].into_iter().flat_map(|x| [x, -x, -x - 1])
                {
                    let floor = (dividend * i128::from(multiplier)) >> shift;
                    assert_eq!(floor + i128::from(dividend < 0), dividend / divisor, "{dividend} / {divisor}");
                }
            }
        }
    }
}
