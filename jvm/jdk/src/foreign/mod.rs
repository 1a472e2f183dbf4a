//! The VM's half of `java.lang.foreign`.
//!
//! The library takes structures apart and says which register or stack word each piece goes to. Where HotSpot
//! generates code from that, this keeps it as a table, so it works where memory cannot be executable.

mod downcall;
mod storage;
mod trampolines;
mod upcall;

use crate::bridge::{Builtin, Builtins, register_natives};

/// The native methods that make and free stubs.
pub const BUILTINS: Builtins = builtins! {
    "jdk/internal/foreign/abi/NativeEntryPoint" {
        "registerNatives" => register_natives,
        "makeDowncallStub" => downcall::make,
        "freeDowncallStub0" => downcall::free,
    }
    "jdk/internal/foreign/abi/UpcallLinker" {
        "registerNatives" => register_natives,
        "makeUpcallStub" => upcall::make,
    }
    "jdk/internal/foreign/abi/UpcallStubs" {
        "registerNatives" => register_natives,
        "freeUpcallStub0" => upcall::free,
    }
};

/// `linkToNative`, which takes any arguments.
pub const LINKER: Builtins =
    &[("java/lang/invoke/MethodHandle", &[Builtin { name: "linkToNative", run: downcall::link_to_native }])];
