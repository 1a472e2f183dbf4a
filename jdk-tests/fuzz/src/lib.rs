//! What the fuzzers share. `docs/testing.md` says how to run them.

#[path = "../../../jvm/classfile/tests/classfile/library.rs"]
pub mod library;
pub mod mutate;
#[path = "../../../jvm/classfile/tests/classfile/stock.rs"]
pub mod stock;
#[path = "../../../jvm/classfile/tests/classfile/tiny_image.rs"]
pub mod tiny_image;
#[path = "../../../jvm/classfile/tests/classfile/uses.rs"]
pub mod uses;

use std::cell::RefCell;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::{fs::File, os::fd::AsRawFd, sync::LazyLock};

use self::library::Library;

/// A library keeps each class that it has linked, so it is replaced after this many uses.
const USES_OF_A_LIBRARY: usize = 5000;

/// Lends the JDK's classes.
pub fn with_library<T>(work: impl FnOnce(&mut Library) -> T) -> T {
    thread_local!(static LIBRARY: RefCell<(Library, usize)> = RefCell::default());
    LIBRARY.with_borrow_mut(|(library, uses)| {
        *uses += 1;
        if uses.is_multiple_of(USES_OF_A_LIBRARY) {
            *library = Library::default();
        }
        work(library)
    })
}

/// The path of a file that holds `contents` until the next call.
pub fn file_holding(contents: &[u8]) -> PathBuf {
    static FILE: LazyLock<File> = LazyLock::new(|| tempfile::tempfile_in("/dev/shm").unwrap());
    FILE.write_all_at(contents, 0).and_then(|()| FILE.set_len(contents.len() as u64)).unwrap();
    format!("/proc/self/fd/{}", FILE.as_raw_fd()).into()
}
