//! What a class file says of a dynamic call site or constant.

use jvm_classfile::attribute::{self, BootstrapMethod};
use jvm_runtime::Class;

/// An `InvokeDynamic` or `Dynamic` constant.
pub struct Site {
    /// The class that has it.
    pub caller: &'static Class,
    /// Its index in that class's constants.
    pub index: u16,
    /// The name that the bootstrap method is given.
    pub name: &'static [u8],
    /// A call site's method descriptor, or a constant's field descriptor.
    pub descriptor: &'static [u8],
    /// The constants of the bootstrap method and its static arguments.
    pub bootstrap: BootstrapMethod,
}

impl Site {
    /// Reads the constant `index` of `caller`.
    pub fn new(caller: &'static Class, index: u16) -> Site {
        let constant = caller.pool().dynamic(index);
        let table = caller.attribute(b"BootstrapMethods").expect("the class was checked");
        let bootstrap = attribute::bootstrap_method(table, constant.bootstrap);
        Site { caller, index, name: constant.name, descriptor: constant.descriptor, bootstrap }
    }
}
