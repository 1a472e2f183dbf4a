//! Finding and defining classes, and the modules and packages that they belong to.

mod assertions;
mod boot_loader;
mod class_path;
mod code_source;
mod define;
mod find;
mod image_map;
mod modules;
mod names;
mod packed;
mod search_path;
mod shortcut;

pub use boot_loader::open_image;
pub(crate) use define::JVM_DefineClassWithSource;
pub use define::{UNKNOWN_SOURCE, define, define_from, logs_classes};
pub use find::{find_class, role_of};
pub use image_map::BUILTINS;
pub use names::{with_dots, with_slashes};
pub use packed::collect_for_pack;
