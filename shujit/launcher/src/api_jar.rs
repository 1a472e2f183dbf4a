//! The jar of the built-in classes, which exists only for `javac` to read.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hasher};
use std::path::PathBuf;
use std::{env, fs, process};

use anyhow::{Context, Result};
use shujit_classes::API_JAR;

use crate::options::Options;

/// Where `javac` looks for its class path before it tries the program's own.
const JAVAC_CLASS_PATH: &str = "env.class.path";

fn cache_folder() -> Result<PathBuf> {
    let named = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let folder = named.or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(folder.context("neither XDG_CACHE_HOME nor HOME is set")?.join("shujit"))
}

/// The path of the jar, which is written on first use. Its name depends on its content.
pub fn path() -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    hasher.write(API_JAR);
    let folder = cache_folder()?;
    let jar = folder.join(format!("api-{:016x}.jar", hasher.finish()));
    if !fs::read(&jar).is_ok_and(|found| found == API_JAR) {
        let draft = jar.with_extension(process::id().to_string());
        let write = || fs::create_dir_all(&folder).and(fs::write(&draft, API_JAR)).and(fs::rename(&draft, &jar));
        write().with_context(|| format!("cannot write {}", jar.display()))?;
    }
    Ok(jar)
}

/// Lets a source program name the built-in classes. With no cache to write to, one that does not still runs.
pub fn offer_to_source_launcher(options: &mut Options) {
    let Ok(jar) = path() else { return };
    let property = |name: &str| options.properties.iter().rfind(|(key, _)| key == name).map(|(_, value)| value);
    let mut class_path = OsString::from(jar);
    class_path.push(":");
    class_path.extend(property(JAVAC_CLASS_PATH).or(property("java.class.path")).map(OsString::as_os_str));
    options.set_property(JAVAC_CLASS_PATH, class_path);
}
