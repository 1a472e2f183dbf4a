//! Any bytes as `lib/modules`.
#![no_main]

use jvm_classfile::JImage;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(image) = JImage::open(fuzz::file_holding(bytes)) else { return };
    image.module_of_package("p");
    for resource in image.paths("m").filter_map(|path| image.find("m", path)) {
        assert!(image.read(&resource).ok().is_none_or(|contents| contents.len() == resource.len()));
    }
});
