//! Lets a plain Rust function serve as a native method or as a C function, by converting its arguments.
//!
//! `Local` and `&'static Class` are references that must not be null, or `NullPointerException` is thrown.

#[macro_use]
mod builtin;
#[macro_use]
mod c_frame;
#[macro_use]
mod export;

pub use builtin::{Builtin, BuiltinFunction, Builtins, register_natives};
pub use c_frame::{AnyValue, CFrame, FLOAT_REGISTERS, INTEGER_REGISTERS, call_with_integers};
pub use export::{
    FromC, IntoC, JObject, JniEnv, catch_pending, enter_vm, enter_vm_here, enter_vm_with_exception, slice_from_c,
};
