//! The core of the JVM: classes, linking, objects, threads, monitors and exceptions.
//!
//! It knows no engine and no class library. Those plug in through [`Interpreter`], [`Compiler`] and
//! [`Library`]. Each bytecode's slow path is written here once, mostly as a method of [`Thread`].

#[macro_use]
mod macros;

pub mod arithmetic;
mod classes;
pub mod clock;
mod collect;
pub mod console;
mod crash;
mod create;
pub mod exceptions;
mod faults;
mod frames;
pub mod hooks;
pub mod host;
mod invoke;
pub mod math;
pub mod meta;
mod object;
pub mod packs;
mod plugins;
pub mod resolve;
mod signals;
mod snapshot;
pub mod statistics;
mod threads;
mod vm;

pub use classes::{ClassSource, Definition, Hidden, KnownClass, KnownField, KnownMethod, MAX_CLASS_BYTES, known};
pub use collect::{has_pending_references, take_pending_references, trim_native_heap};
pub use crash::crash;
pub use faults::retry_bus_errors_in;
pub use frames::{Activation, Backtrace, Crossing, FrameState, InterpretedFrame, Resume};
pub use meta::{Body, CallLink, Class, ClassKind, ClassState, Field, Loader, LoaderRole, Method, Module, Package};
pub use object::{
    Element, FieldLocation, Local, MAX_ARRAY_LENGTH, Obj, Primitive, Result, Thrown, Value, element_address, load_bits,
    move_bytes, store_bits,
};
pub use plugins::{CompiledCode, Compiler, Interpreter, Library, MonitorScheduler};
pub use signals::unblock_signals;
pub use snapshot::load_snapshot;
pub use threads::{
    Companion, Global, HandleMark, JniState, Peer, Pinned, SystemThread, Thread, ThreadStatus, Unstarted, World,
    current_thread, spawn,
};
pub use vm::{Config, Vm, vm};
