//! The spellings of classes and of their places.

use jvm_classfile::mutf8;

/// How the location of a module in the run-time image starts.
pub const IMAGE_SCHEME: &str = "jrt:/";

/// The path of a class's file in a jar, folder or module.
pub fn resource_of(class_name: &[u8]) -> String {
    [&mutf8::to_string(class_name), ".class"].concat()
}

/// A name as class files spell it.
pub fn with_slashes(mut name: Vec<u8>) -> Vec<u8> {
    name.iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = b'/');
    name
}

/// A name as Java spells it.
pub fn with_dots(name: &[u8]) -> Vec<u8> {
    name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect()
}
