//! Lets the executable stand in for `libjvm.so`. Every package whose program hosts the VM uses this script.

include!("exports.rs");

fn main() {
    println!("cargo::rerun-if-changed=../launcher/build.rs");
    println!("cargo::rustc-link-arg-bins=-Wl,{SET_SONAME}");
    for symbols in EXPORTS {
        println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol={symbols}");
    }
}
