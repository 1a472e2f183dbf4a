//! The Java classes in `src/`, compiled at build time. The boot loader serves them beside the JDK's.

#![forbid(unsafe_code)]

/// All of them, as a jar to compile against.
pub static API_JAR: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/api.jar"));

/// The class file of `name`, with slashes.
pub fn class_file(name: &[u8]) -> Option<&'static [u8]> {
    include!(concat!(env!("OUT_DIR"), "/classes.rs"))
}
