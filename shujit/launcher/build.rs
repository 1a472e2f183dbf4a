//! Lets the executable stand in for `libjvm.so`. Every package whose program hosts the VM uses this script.

include!("exports.rs");

fn main() {
    println!("cargo::rerun-if-changed=../launcher/build.rs");
    println!("cargo::rustc-link-arg-bins=-Wl,{SET_SONAME}");
    // The unwinder is linked in, because loading `libgcc_s.so` is a fortieth of a short run.
    println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,-l:libgcc_eh.a,--no-whole-archive");
    for symbols in EXPORTS {
        println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol={symbols}");
    }
}
