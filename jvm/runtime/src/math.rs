//! The functions of `Math` that the VM computes, mostly with the C library.
//!
//! As written they call `StrictMath`, whose last bit is often not the correctly rounded one. HotSpot replaces them
//! with code that nearly always is, as the C library's is, so programs print the digits that they do there.

use std::arch::asm;

/// Hands the macro `$user` a line for each function: its name, its parameters and its value, which are all doubles.
#[macro_export]
macro_rules! with_math_functions {
    ($user:ident) => {
        $user! {
            "cos" (angle) => angle.cos();
            "exp" (exponent) => exponent.exp();
            "log" (value) => value.ln();
            "log10" (value) => $crate::math::decimal_logarithm(value);
            "pow" (base, exponent) => $crate::math::power(base, exponent);
            "sin" (angle) => angle.sin();
            "tan" (angle) => angle.tan();
        }
    };
}

/// `Math.pow`.
pub fn power(base: f64, exponent: f64) -> f64 {
    if exponent == 2.0 {
        base * base
    } else if base.abs() == 1.0 && !exponent.is_finite() {
        // C gives 1 here.
        f64::NAN
    } else {
        base.powf(exponent)
    }
}

/// `Math.log10`. The C library's is as far off as `StrictMath`'s. The x87 unit computes 11 more bits, and then rounds.
pub fn decimal_logarithm(mut value: f64) -> f64 {
    // SAFETY: reads and writes only `value`, and leaves the x87 stack empty.
    unsafe {
        asm!(
            "fldlg2", "fld qword ptr [{0}]", "fyl2x", "fstp qword ptr [{0}]", in(reg) &raw mut value,
            out("st(0)") _, out("st(1)") _, out("st(2)") _, out("st(3)") _,
            out("st(4)") _, out("st(5)") _, out("st(6)") _, out("st(7)") _,
            options(nostack),
        );
    }
    value
}
