//! Module options. The class library does their work, and learns of them through `jdk.module.*` properties.

use std::env;
use std::ffi::OsStr;

use anyhow::{Context, Result, ensure};

use super::text::{split_at, strip_prefix};
use crate::options::Options;

/// Each option and its property. A name that ends in a dot is numbered, from 0, as the option may be repeated.
const PROPERTIES: &[(&str, &str)] = &[
    ("--module-path", "jdk.module.path"),
    ("--upgrade-module-path", "jdk.module.upgrade.path"),
    ("--limit-modules", "jdk.module.limitmods"),
    ("--add-modules", "jdk.module.addmods."),
    ("--add-exports", "jdk.module.addexports."),
    ("--add-opens", "jdk.module.addopens."),
    ("--add-reads", "jdk.module.addreads."),
    ("--patch-module", "jdk.module.patch."),
    ("--enable-native-access", "jdk.module.enable.native.access."),
    ("--illegal-native-access", "jdk.module.illegal.native.access"),
];

/// Whether `name` is a module option, whose value may be the next word.
pub fn takes_value(name: &str) -> bool {
    PROPERTIES.iter().any(|(option, _)| *option == name)
}

/// Whether only a module option may set this property, so that `-D` may not.
pub fn is_reserved(name: &OsStr) -> bool {
    let mut suffixes = PROPERTIES.iter().filter_map(|(_, property)| strip_prefix(name, property.trim_end_matches('.')));
    suffixes.any(|suffix| suffix.is_empty() || strip_prefix(suffix, ".").is_some())
}

/// Applies `flag` if it is a module option, and tells whether it was.
pub fn apply(flag: &OsStr, options: &mut Options) -> Result<bool> {
    let (name, Some(value)) = split_at(flag, b'=') else { return Ok(false) };
    let Some(&(name, property)) = PROPERTIES.iter().find(|(option, _)| *option == name) else { return Ok(false) };
    ensure!(!value.is_empty() && strip_prefix(value, "-").is_none(), "{name} requires a value");
    if name == "--patch-module" {
        let (module, path) = split_at(value, b'=');
        let path = path.context("--patch-module requires MODULE=PATH")?;
        options.module_patches.push((module.to_owned(), env::split_paths(path).collect()));
    }
    if property.ends_with('.') {
        let earlier = options.properties.iter().filter(|(key, _)| strip_prefix(key, property).is_some()).count();
        options.set_property(format!("{property}{earlier}"), value);
    } else {
        options.set_property(property, value);
    }
    Ok(true)
}
