//! Finding and defining classes, and the modules and packages that they belong to.

mod assertions;
mod boot_loader;
mod class_path;
mod code_source;
mod define;
mod find;
mod image_map;
mod modules;
mod packed;
mod search_path;
mod shortcut;

pub use boot_loader::open_image;
pub(crate) use define::JVM_DefineClassWithSource;
pub use define::{define, logs_classes};
pub use find::{find_class, role_of};
pub use image_map::BUILTINS;
pub use packed::collect_for_pack;

/// A name as class files spell it.
pub fn with_slashes(mut name: Vec<u8>) -> Vec<u8> {
    name.iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = b'/');
    name
}

/// A name as Java spells it.
pub fn with_dots(name: &[u8]) -> Vec<u8> {
    name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect()
}
