//! Comparisons of two values.

use std::cmp::Ordering;

use jvm_classfile::{Comparison, Kind};
use jvm_runtime::Primitive;

/// How two values of one kind compare.
///
/// The last four are unsigned for integers. For floating point they also hold if an operand is NaN, as `Ne` does.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Cond {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
    Below,
    AboveEq,
    Above,
    BelowEq,
}

impl From<Comparison> for Cond {
    fn from(comparison: Comparison) -> Self {
        Self::ALL[comparison as usize]
    }
}

impl Cond {
    const ALL: [Cond; 10] = {
        use Cond::*;
        [Eq, Ne, Lt, Ge, Gt, Le, Below, AboveEq, Above, BelowEq]
    };
    /// How far an ordering's unsigned twin is from it in [`Cond::ALL`].
    const TWIN: usize = Cond::Below as usize - Cond::Lt as usize;

    /// The condition that holds when this one does not.
    pub fn negated(self, kind: Kind) -> Self {
        let opposite = Self::ALL[self as usize ^ 1];
        if matches!(kind, Kind::Float | Kind::Double) { opposite.twin() } else { opposite }
    }

    /// The same ordering in the other signedness, or with the other answer for NaN.
    pub fn twin(self) -> Self {
        match self {
            Cond::Eq | Cond::Ne => self,
            _ if self.is_unsigned() => Self::ALL[self as usize - Self::TWIN],
            _ => Self::ALL[self as usize + Self::TWIN],
        }
    }

    /// The condition for the operands in the other order.
    pub fn swapped(self) -> Self {
        use Cond::*;
        [Eq, Ne, Gt, Le, Lt, Ge, Above, BelowEq, Below, AboveEq][self as usize]
    }

    /// Whether it is one of the last four.
    pub fn is_unsigned(self) -> bool {
        self as usize >= Cond::Below as usize
    }

    /// Whether it holds for operands in this order.
    pub fn accepts(self, order: Ordering) -> bool {
        match self {
            Cond::Eq => order.is_eq(),
            Cond::Ne => order.is_ne(),
            Cond::Lt | Cond::Below => order.is_lt(),
            Cond::Ge | Cond::AboveEq => order.is_ge(),
            Cond::Gt | Cond::Above => order.is_gt(),
            Cond::Le | Cond::BelowEq => order.is_le(),
        }
    }

    /// Whether it holds for two constants.
    pub fn holds(self, kind: Kind, left: u64, right: u64) -> bool {
        let order = match kind {
            Kind::Float => f32::from_slot(left).partial_cmp(&f32::from_slot(right)),
            Kind::Double => f64::from_slot(left).partial_cmp(&f64::from_slot(right)),
            _ if self.is_unsigned() => Some(left.cmp(&right)),
            Kind::Long => Some((left as i64).cmp(&(right as i64))),
            Kind::Int | Kind::Ref => Some((left as i32).cmp(&(right as i32))),
        };
        order.map_or(self == Cond::Ne || self.is_unsigned(), |order| self.accepts(order))
    }

    /// Whether `other` holds for any two integers or references that this holds for.
    pub fn implies(self, other: Cond) -> bool {
        let is_equality = |cond| matches!(cond, Cond::Eq | Cond::Ne);
        let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater];
        (self.is_unsigned() == other.is_unsigned() || self == Cond::Eq || is_equality(other))
            && orders.into_iter().all(|order| !self.accepts(order) || other.accepts(order))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_algebra_agrees_with_evaluation() {
        let ints = [0, 1, -1, i32::MIN, i32::MAX].map(Primitive::to_slot);
        let doubles = [0.0, -0.0, 1.0, f64::NAN, f64::NEG_INFINITY].map(Primitive::to_slot);
        for (kind, values) in [(Kind::Int, ints), (Kind::Double, doubles)] {
            for (left, right) in values.into_iter().flat_map(|left| values.map(|right| (left, right))) {
                for cond in Cond::ALL {
                    let holds = cond.holds(kind, left, right);
                    assert_eq!(cond.negated(kind).holds(kind, left, right), !holds);
                    assert_eq!(cond.swapped().holds(kind, right, left), holds);
                    let mut implied = Cond::ALL.into_iter().filter(|&other| kind == Kind::Int && cond.implies(other));
                    assert!(!holds || implied.all(|other| other.holds(kind, left, right)));
                }
            }
        }
    }
}
