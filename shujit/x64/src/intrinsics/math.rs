//! Entries for the functions of `Math` and `StrictMath` that are native here.

use jvm_runtime::with_math_functions;

use super::leaf::Intrinsic;

macro_rules! entries {
    ($($name:literal ($($parameter:ident),*) => $value:expr;)*) => {
        &[$(($name, "(", leaf!(pure native |$($parameter: f64),*| Some($value)))),*]
    };
}

pub const MATH: &[Intrinsic] = with_math_functions!(entries);

pub const STRICT_MATH: &[Intrinsic] = &[("sqrt", "(D)", leaf!(pure native |value: f64| Some(value.sqrt())))];
