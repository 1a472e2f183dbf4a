//! The JDK's files that booting needs, and that no saved VM could bring with it.

use std::io;

use crate::settings::settings;
use crate::{jni, loading, natives};

/// Opens them, and lets native methods be called.
pub fn load_native_side() -> io::Result<()> {
    jvm_abi::stub_data().set_native_entry(natives::enter);
    loading::open_image()?;
    jni::load_boot_library(&settings().home.path().join("lib/libjava.so"))
}
