//! Entries for the functions of `Math` and `StrictMath` that are native here.

use jvm_runtime::arithmetic::power;

use super::Intrinsic;

pub const MATH: &[Intrinsic] = &[
    ("cos", "(D)", leaf!(pure native |angle: f64| Some(angle.cos()))),
    ("exp", "(D)", leaf!(pure native |exponent: f64| Some(exponent.exp()))),
    ("log", "(D)", leaf!(pure native |value: f64| Some(value.ln()))),
    ("pow", "(DD)", leaf!(pure native |base: f64, exponent: f64| Some(power(base, exponent)))),
    ("sin", "(D)", leaf!(pure native |angle: f64| Some(angle.sin()))),
    ("tan", "(D)", leaf!(pure native |angle: f64| Some(angle.tan()))),
];

pub const STRICT_MATH: &[Intrinsic] = &[("sqrt", "(D)", leaf!(pure native |value: f64| Some(value.sqrt())))];
