//! Tests of the snippets and of their joining. Whole programs are in `jdk-tests`.

mod bare_vm;
mod bench;
mod encodings;
mod listings;
mod objects;
mod values;
