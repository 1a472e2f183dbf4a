// What makes a file `libjvm.so` to the JDK's native libraries. `build.rs` and `../libjvm` include this.

const SET_SONAME: &str = "-soname=libjvm.so";
const EXPORTS: &[&str] = &["JVM_*", "jio_*", "JNI_*"];
