//! Lets the executable stand in for `libjvm.so`, which the JDK's native libraries link against.
//! Every package whose program hosts the VM uses this script.

fn main() {
    println!("cargo::rerun-if-changed=../launcher/build.rs");
    println!("cargo::rustc-link-arg-bins=-Wl,-soname,libjvm.so");
    for symbols in ["JVM_*", "jio_*", "JNI_*"] {
        println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol={symbols}");
    }
}
