//! Rewrites the command line of a tool such as `javac` as one of `java`.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::{Result, ensure};

use super::class_path::expand_wildcards;
use super::invocation::{CLASS_PATH_OPTIONS, read_argument_file};
use super::text::{prefixed, strip_prefix};
use crate::tools::Tool;

/// The arguments of `java` that run `tool` from `home`. `class_path` is the variable `CLASSPATH`.
pub fn java_arguments(
    tool: &Tool,
    home: &Path,
    arguments: impl IntoIterator<Item = OsString>,
    class_path: Option<OsString>,
) -> Result<Vec<OsString>> {
    let mut flags = vec![prefixed("-Dapplication.home=", home.as_ref())];
    flags.extend(class_path.map(|path| prefixed("-Denv.class.path=", &expand_wildcards(&path))));
    flags.extend(tool.flags.iter().map(OsString::from));
    let mut own: Vec<OsString> = Vec::new();
    for argument in arguments {
        for word in if tool.has_files_expanded { expand_file(argument)? } else { vec![argument] } {
            if let Some(flag) = strip_prefix(&word, "-J") {
                ensure!(!flag.is_empty(), "-J must be followed at once by an option for the VM");
                flags.push(flag.to_owned());
            } else {
                own.push(with_wildcards_expanded(own.last().map(OsString::as_os_str), word));
            }
        }
    }
    Ok([flags, vec!["-m".into(), tool.main.into()], own].concat())
}

fn expand_file(word: OsString) -> Result<Vec<OsString>> {
    match strip_prefix(&word, "@").filter(|name| !name.is_empty()) {
        Some(escaped) if strip_prefix(escaped, "@").is_some() => Ok(vec![escaped.to_owned()]),
        Some(name) => read_argument_file(name),
        None => Ok(vec![word]),
    }
}

fn with_wildcards_expanded(previous: Option<&OsStr>, word: OsString) -> OsString {
    const ATTACHED: &str = "--class-path=";
    if previous.is_some_and(|previous| CLASS_PATH_OPTIONS.iter().any(|option| previous == *option)) {
        return expand_wildcards(&word);
    }
    strip_prefix(&word, ATTACHED).map(|path| prefixed(ATTACHED, &expand_wildcards(path))).unwrap_or(word)
}
