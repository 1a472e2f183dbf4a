//! The methods of `Math` that have bytecode, but run as builtins; [`jvm_runtime::math`] says why.

use jvm_runtime::{Thread, with_math_functions};

use crate::bridge::Builtins;
use crate::settings::settings;

macro_rules! declare {
    ($($name:literal ($($parameter:ident),*) => $value:expr;)*) => {
        pub const BUILTINS: Builtins = builtins! {
            "java/lang/Math" { $($name => |_: &mut Thread, $($parameter: f64),*| Ok($value)),* }
        };
        const NAMES: &[&[u8]] = &[$($name.as_bytes()),*];
    };
}

with_math_functions!(declare);

/// The names of the methods of a boot class that are replaced.
pub fn replaced_methods(class: &[u8]) -> &'static [&'static [u8]] {
    if class == b"java/lang/Math" && !settings().disables_intrinsics { NAMES } else { &[] }
}
