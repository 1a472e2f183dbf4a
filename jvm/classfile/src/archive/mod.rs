//! Where class files come from: the JDK's jimage, and jars.
//!
//! An archive's index is read through a memory map. Its entries are read with `pread`, so that their pages never
//! count towards the process's resident memory.

pub mod jar;
pub mod jimage;
mod jimage_compression;
pub mod manifest;

use std::fs::File;
use std::io;

use memmap2::Mmap;

fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: the map is only read, and its contents are never trusted. As under any JVM, nobody may rewrite the
    // JDK's image while it is in use, or a jar while it is being opened.
    unsafe { Mmap::map(file) }
}

fn corrupt(what: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, what)
}
