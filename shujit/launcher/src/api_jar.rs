//! The jar of the built-in classes, which exists only for `javac` to read.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hasher};
use std::io::{Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use jvm_cache::{Cache, Draft};
use shujit_classes::API_JAR;

use crate::options::Options;

/// Where `javac` looks for its class path before it tries the program's own.
const JAVAC_CLASS_PATH: &str = "env.class.path";

/// The path of the jar, which is written on first use. Its name depends on its content.
pub fn path() -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    hasher.write(API_JAR);
    let (cache, name) = (Cache::of_user()?, format!("api-{:016x}.jar", hasher.finish()));
    let (jar, mut found) = (cache.path().join(&name), Vec::new());
    if cache.open(&name).and_then(|mut file| file.read_to_end(&mut found)).is_err() || found != API_JAR {
        let write = |mut draft: Draft| draft.file.write_all(API_JAR).and_then(|()| cache.publish(draft));
        cache.draft(&name, true).and_then(write).with_context(|| format!("cannot write {}", jar.display()))?;
    }
    Ok(jar)
}

/// Lets a source program name the built-in classes. With no cache to write to, one that does not still runs.
pub fn offer_to_source_launcher(options: &mut Options) {
    let Ok(jar) = path() else { return };
    let mut class_path = OsString::from(jar);
    class_path.push(":");
    class_path.extend(options.property(JAVAC_CLASS_PATH).or(options.property("java.class.path")));
    options.set_property(JAVAC_CLASS_PATH, class_path);
}
