//! Compiles the Java sources, packs them as `api.jar`, and lists them in `classes.rs`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::Result;
use jvm_home::{JdkHome, files_with_extension, java_sources, run_tool};

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=src");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let classes = out.join("classes");
    if classes.exists() {
        fs::remove_dir_all(&classes)?;
    }
    let jdk = JdkHome::find()?;
    run_tool(jdk.javac(&classes).args(["-Xlint:all", "-Werror", "-parameters"]).args(java_sources(Path::new("src"))?))?;
    run_tool(jdk.tool("jar").current_dir(&out).args(["--create", "--file=api.jar", "-C", "classes", "."]))?;

    let mut arms = String::new();
    for file in files_with_extension(&classes, "class")? {
        let name = file.strip_prefix(&classes)?.with_extension("");
        arms += &format!("b{name:?} => Some(include_bytes!({file:?})),\n");
    }
    Ok(fs::write(out.join("classes.rs"), format!("match name {{\n{arms}_ => None,\n}}"))?)
}
