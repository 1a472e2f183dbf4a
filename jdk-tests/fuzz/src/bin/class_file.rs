//! Any bytes as a class file: parsed, checked, verified and used.
#![no_main]

use fuzz::{uses::use_everything, with_library};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if with_library(|library| library.link(bytes)).is_ok() {
        use_everything(bytes);
    }
});
