//! Compiles the Java sources into `benchmarks.jar`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::Result;
use jvm_home::{JdkHome, java_sources, run_tool};

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=java");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let classes = out.join("classes");
    if classes.exists() {
        fs::remove_dir_all(&classes)?;
    }
    let jdk = JdkHome::find()?;
    // The VM has the package `jitdo` built in, so it stays out of the jar.
    let api = ["-sourcepath", "../classes/src", "-implicit:none"];
    run_tool(jdk.javac(&classes).args(api).args(java_sources(Path::new("java"))?))?;
    let jar_arguments = ["--create", "--file=benchmarks.jar", "--main-class=benchmarks.Main", "-C", "classes", "."];
    Ok(run_tool(jdk.tool("jar").current_dir(out).args(jar_arguments))?)
}
