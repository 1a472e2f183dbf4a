//! The functions of `Math` that the C library computes.
//!
//! As written they call `StrictMath`, whose last bit is often not the correctly rounded one. HotSpot replaces them
//! with code that nearly always is, as the C library's is, so programs print the digits that they do there.

use std::arch::asm;

use jvm_runtime::Thread;
use jvm_runtime::arithmetic::power;

use crate::bridge::Builtins;
use crate::settings::settings;

pub const BUILTINS: Builtins = builtins! {
    "java/lang/Math" {
        "cos" => |_: &mut Thread, angle: f64| Ok(angle.cos()),
        "exp" => |_: &mut Thread, exponent: f64| Ok(exponent.exp()),
        "log" => |_: &mut Thread, value: f64| Ok(value.ln()),
        "log10" => |_: &mut Thread, value: f64| Ok(decimal_logarithm(value)),
        "pow" => |_: &mut Thread, base: f64, exponent: f64| Ok(power(base, exponent)),
        "sin" => |_: &mut Thread, angle: f64| Ok(angle.sin()),
        "tan" => |_: &mut Thread, angle: f64| Ok(angle.tan()),
    }
};

/// The methods of a boot class that have bytecode, but run as builtins.
pub fn replaced_methods(class: &[u8]) -> &'static [&'static [u8]] {
    let is_replaced = class == b"java/lang/Math" && !settings().disables_intrinsics;
    if is_replaced { &[b"cos", b"exp", b"log", b"log10", b"pow", b"sin", b"tan"] } else { &[] }
}

/// The C library's `log10` is as far off as `StrictMath`'s. The x87 unit computes 11 more bits, and then rounds.
fn decimal_logarithm(mut value: f64) -> f64 {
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
