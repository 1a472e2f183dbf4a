//! Types whose values can be counted off, so that they can index a table.

use jvm_classfile::{BasicType, BinaryOp, Kind};

/// A type with few values.
pub trait Finite: Copy + 'static {
    /// Every value.
    const ALL: &'static [Self];

    /// Its position in [`Finite::ALL`].
    fn position(self) -> usize;
}

/// Implements [`Finite`] for a fieldless enum, given its variants in order.
macro_rules! count_off {
    ($name:ident: $($variant:ident)*) => {
        impl Finite for $name {
            const ALL: &[Self] = &[$(Self::$variant),*];

            #[inline(always)]
            fn position(self) -> usize {
                self as usize - <Self as Finite>::ALL[0] as usize
            }
        }
    };
}

/// Defines fieldless enums that are [`Finite`].
macro_rules! finite_enums {
    ($($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum $name {
            $($(#[$variant_doc])* $variant),*
        }

        count_off!($name: $($variant)*);
    )*};
}

/// Defines an enum whose variants have [`Finite`] fields, and numbers all its values from 0.
macro_rules! numbered_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident $(($($field:ident: $type:ty),*))?,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum $name {
            $($(#[$variant_doc])* $variant $(($($type),*))?,)*
        }

        impl $name {
            /// Every value, in the order of their numbers.
            pub fn all() -> Vec<Self> {
                let mut all = Vec::new();
                $(every_combination!(all, Self::$variant $(($($field),*))?; $($($field: $type,)*)?);)*
                all
            }

            /// Its position in [`Self::all`].
            #[inline(always)]
            pub fn number(self) -> usize {
                enum Variant { $($variant),* }
                const FIRST_NUMBERS: &[usize] = &running_totals([$(1 $($(* <$type as Finite>::ALL.len())*)?),*]);
                match self {$(
                    Self::$variant $(($($field),*))? => {
                        let number = 0;
                        $($(let number = number * <$type as Finite>::ALL.len() + $field.position();)*)?
                        FIRST_NUMBERS[Variant::$variant as usize] + number
                    }
                )*}
            }
        }
    };
}

macro_rules! every_combination {
    ($all:ident, $value:expr;) => { $all.push($value) };
    ($all:ident, $value:expr; $field:ident: $type:ty, $($rest:tt)*) => {
        for &$field in <$type as Finite>::ALL {
            every_combination!($all, $value; $($rest)*);
        }
    };
}

/// For each count, the sum of those before it.
pub const fn running_totals<const N: usize>(counts: [usize; N]) -> [usize; N] {
    let (mut totals, mut index) = ([0; N], 1);
    while index < N {
        totals[index] = totals[index - 1] + counts[index - 1];
        index += 1;
    }
    totals
}

count_off!(Kind: Int Long Float Double Ref);
count_off!(BasicType: Boolean Char Float Double Byte Short Int Long Object Void);
count_off!(BinaryOp: Add Sub Mul Div Rem Shl Shr Ushr And Or Xor);

impl Finite for bool {
    const ALL: &[Self] = &[false, true];

    #[inline(always)]
    fn position(self) -> usize {
        self.into()
    }
}
