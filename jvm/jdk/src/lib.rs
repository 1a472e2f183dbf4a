//! Runs the installed JDK's unmodified class library on the runtime.
//!
//! It stands in for HotSpot on three fronts: JNI, the `JVM_*` functions that the JDK's native libraries call,
//! and the native methods that HotSpot implements itself.

#[macro_use]
pub mod bridge;

mod boot;
mod foreign;
mod hooks;
mod invoke;
mod jni;
mod lang;
mod library;
mod loading;
pub mod machine;
mod management;
mod math;
mod memory;
mod natives;
mod reflect;
mod release;
mod settings;
mod stack;

pub use boot::embedded::embed;
pub use boot::image::is_restored;
pub use boot::run;
pub use jni::java_vm;
pub use lang::platform_string;
pub use reflect::boxing::wrapper_of;
pub use settings::{Assertions, Settings};
