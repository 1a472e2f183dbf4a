//! Reads a command line and the environment into [`Options`].
//!
//! As in the JDK, this takes two steps. [`invocation`] finds the program, and rewrites the options before it as
//! one word each. [`vm_flags`] then gives those words their meaning, with the words of `JAVA_TOOL_OPTIONS` before
//! them and those of `_JAVA_OPTIONS` after. Arguments stay bytes throughout, as paths need not be UTF-8.

mod class_path;
mod hotspot_flags;
mod invocation;
mod module_flags;
mod text;
mod tool;
mod vm_flags;
mod words;

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result};

use crate::options::Options;
use crate::tools::Tool;

/// Holds options for `java` itself, which the other tools and a hosted VM do not read.
const LAUNCHER_VARIABLE: &str = "JDK_JAVA_OPTIONS";

/// Looks up a variable.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<OsString>;

/// Parses `arguments`, which leave out the program's own name.
///
/// `notes` receives the lines that belong on standard error, whether or not parsing succeeds.
pub fn parse(
    arguments: impl IntoIterator<Item = OsString>,
    environment: Environment<'_>,
    notes: &mut Vec<String>,
) -> Result<Options> {
    let preset = pick_up("NOTE: ", LAUNCHER_VARIABLE, environment, notes)?;
    let (mut options, flags) = invocation::read(preset, arguments.into_iter().collect(), environment("CLASSPATH"))?;
    options.set_property("sun.java.launcher", "SUN_STANDARD");
    apply_with_variables(options, flags, false, environment, notes)
}

/// Parses the `arguments` of a `tool` in the JDK `home`, of which those that start with `-J` are for the VM.
pub fn parse_tool(
    tool: &Tool,
    home: &Path,
    arguments: impl IntoIterator<Item = OsString>,
    environment: Environment<'_>,
    notes: &mut Vec<String>,
) -> Result<Options> {
    let arguments = tool::java_arguments(tool, home, arguments, environment("CLASSPATH"))?;
    parse(arguments, &|name| environment(name).filter(|_| ![LAUNCHER_VARIABLE, "CLASSPATH"].contains(&name)), notes)
}

/// Parses the options of `JNI_CreateJavaVM`, passing over unknown ones if `is_lenient`.
pub fn parse_vm_options(
    flags: Vec<OsString>,
    is_lenient: bool,
    environment: Environment<'_>,
    notes: &mut Vec<String>,
) -> Result<Options> {
    apply_with_variables(Options::default(), flags, is_lenient, environment, notes)
}

fn apply_with_variables(
    mut options: Options,
    flags: Vec<OsString>,
    is_lenient: bool,
    environment: Environment<'_>,
    notes: &mut Vec<String>,
) -> Result<Options> {
    let mut words_of = |name| pick_up("", name, environment, notes);
    let flags = [words_of("JAVA_TOOL_OPTIONS")?, flags, words_of("_JAVA_OPTIONS")?].concat();
    vm_flags::apply(flags, is_lenient, environment("JAVA_COMPILER"), &mut options, notes)?;
    Ok(options)
}

/// The words of the variable `name`, which gets a note if it is set.
fn pick_up(prefix: &str, name: &str, environment: Environment<'_>, notes: &mut Vec<String>) -> Result<Vec<OsString>> {
    let Some(value) = environment(name) else { return Ok(Vec::new()) };
    notes.push(format!("{prefix}Picked up {name}: {}", value.display()));
    words::split_quoted(&value).with_context(|| format!("in the environment variable {name}"))
}

#[cfg(test)]
mod tests;
