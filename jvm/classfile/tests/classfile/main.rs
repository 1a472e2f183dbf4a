//! The crate against independent judges: `classfile-parser`, the JDK's own classes and tools, and the stock `java`.

mod archives;
mod builder;
mod damage;
mod discipline;
mod java_base;
mod library;
mod names;
mod null_messages;
mod packs;
mod slot_kinds;
mod stock;
mod subroutine_rules;
mod subroutines;
mod tiny_image;
mod uses;
mod verifier;
