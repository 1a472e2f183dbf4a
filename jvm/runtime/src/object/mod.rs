//! Objects as Rust sees them.

mod access;
mod allocate;
mod copy;
mod obj;
mod scope;
mod slots;
mod strings;
mod value;

pub use allocate::MAX_ARRAY_LENGTH;
pub use copy::move_bytes;
pub use obj::{FieldLocation, Obj};
pub use slots::{Element, Primitive, element_address, load_bits, store_bits};
pub use value::{Local, Result, Thrown, Value};
