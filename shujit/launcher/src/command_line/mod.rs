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
mod vm_flags;
mod words;

use std::ffi::OsString;

use anyhow::{Context, Result};

use crate::options::Options;

/// Parses `arguments`, which leave out the program's own name. `environment` looks up a variable.
///
/// `notes` receives the lines that belong on standard error, whether or not parsing succeeds.
pub fn parse(
    arguments: impl IntoIterator<Item = OsString>,
    environment: &dyn Fn(&str) -> Option<OsString>,
    notes: &mut Vec<String>,
) -> Result<Options> {
    let mut pick_up = |prefix: &str, name: &str| {
        let Some(value) = environment(name) else { return Ok(Vec::new()) };
        notes.push(format!("{prefix}Picked up {name}: {}", value.display()));
        words::split_quoted(&value).with_context(|| format!("in the environment variable {name}"))
    };
    let preset = pick_up("NOTE: ", "JDK_JAVA_OPTIONS")?;
    let (mut options, flags) = invocation::read(preset, arguments.into_iter().collect(), environment("CLASSPATH"))?;
    let flags = [pick_up("", "JAVA_TOOL_OPTIONS")?, flags, pick_up("", "_JAVA_OPTIONS")?].concat();
    vm_flags::apply(flags, environment("JAVA_COMPILER"), &mut options, notes)?;
    Ok(options)
}

#[cfg(test)]
mod tests;
