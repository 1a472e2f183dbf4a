//! The Java Native Interface: calling C, and the functions that C calls back.
//!
//! A `jmethodID` or `jfieldID` is the address of the metadata.

#[macro_use]
mod variadic;

mod array_copies;
mod arrays;
pub mod bindings;
mod calls;
mod classes;
mod downcall;
mod exceptions;
mod fields;
pub mod java_vm;
mod libraries;
mod lookup;
mod objects;
mod references;
mod services;
mod strings;
mod table;
mod values;

pub use downcall::{Passing, call_in_registers, call_native, call_with_numbers};
pub use exceptions::describe_exception;
pub use java_vm::{attach_current_thread_as_daemon, detach_current_thread};
pub use libraries::{find_in_boot_libraries, load_boot_library};
pub use lookup::find_function;
pub use objects::{allocate, new_direct_buffer};
pub use table::functions;
