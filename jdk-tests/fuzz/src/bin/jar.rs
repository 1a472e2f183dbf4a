//! Any bytes as a jar, and as a manifest.
#![no_main]

use jvm_classfile::{Jar, Manifest};

fn read_manifest(text: &[u8]) {
    if let Ok(manifest) = Manifest::parse(text) {
        assert!(manifest.main_attributes().all(|(name, _)| manifest.get(name).is_some()));
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    read_manifest(bytes);
    let Ok(jar) = Jar::open(fuzz::file_holding(bytes)) else { return };
    jar.is_signed();
    assert!(jar.names().all(|name| !matches!(jar.read(name), Ok(None))));
    jar.manifest_text().into_iter().flatten().for_each(|text| read_manifest(&text));
});
