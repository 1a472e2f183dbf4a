//! Stands in for `libjimage`, through which the library shares the VM's map of the run-time image.
//!
//! The real one would load the C++ library, know of no map, and leave the library to make another.

use std::ffi::c_void;

use jvm_runtime::{Local, Result, Thread};

use super::boot_loader::{image, image_path};
use crate::bridge::Builtins;
use crate::jni;

/// The oldest version that a statically linked library may ask for.
const JNI_VERSION_1_8: i32 = 0x0001_0008;

/// The library's one native method.
pub const BUILTINS: Builtins = builtins! {
    "jdk/internal/jimage/NativeImageBuffer" {
        "getNativeMap" => native_map,
    }
};

/// By exporting this, a program says that it has the library linked in (JNI specification, "Library Management").
#[unsafe(no_mangle)]
extern "C" fn JNI_OnLoad_jimage(_vm: *mut c_void, _reserved: *mut c_void) -> i32 {
    JNI_VERSION_1_8
}

/// The library only reads the buffer. It maps any other image itself.
fn native_map(thread: &mut Thread, path: Local) -> Result<Option<Local>> {
    let (is_ours, map) = (*image_path() == *path.obj(thread).to_text(), image().bytes());
    is_ours.then(|| jni::new_direct_buffer(thread, map.as_ptr() as i64, map.len() as i64)).transpose()
}
