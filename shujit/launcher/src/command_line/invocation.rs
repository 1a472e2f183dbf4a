//! The first step: expands `@files`, finds the program, and rewrites each option before it as one VM flag.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::text::{prefixed, split_at, strip_prefix};
use super::{class_path, module_flags, words};
use crate::options::{Action, Options, Program, Stream};

/// The spellings of the option that takes a class path.
pub const CLASS_PATH_OPTIONS: [&str; 3] = ["-cp", "-classpath", "--class-path"];
const SET_CLASS_PATH: &str = "-Djava.class.path=";

/// Old spellings, and the VM flags that they stand for.
const ALIASES: &[(&str, &str)] = &[
    ("-verbosegc", "-verbose:gc"),
    ("-noclassgc", "-Xnoclassgc"),
    ("-verify", "-Xverify:all"),
    ("-Xfuture", "-Xverify:all"),
    ("-verifyremote", "-Xverify:remote"),
    ("-noverify", "-Xverify:none"),
    ("-Xdiag", "-Dsun.java.launcher.diag=true"),
    ("--show-module-resolution", "-Djdk.module.showModuleResolution=true"),
];

/// Reads the words of `JDK_JAVA_OPTIONS`, then the arguments. Returns the options so far, and the VM flags.
pub fn read(
    preset: Vec<OsString>,
    arguments: Vec<OsString>,
    class_path: Option<OsString>,
) -> Result<(Options, Vec<OsString>)> {
    let mut reader = Reader::default();
    if let Some(class_path) = class_path {
        reader.set_class_path(&class_path);
    }
    reader.unread = preset.into();
    let stray = reader.read_options().context("in the environment variable JDK_JAVA_OPTIONS")?;
    ensure!(
        stray.is_none() && !reader.jar && !reader.options.dry_run && reader.options.action == Action::Nothing,
        "the environment variable JDK_JAVA_OPTIONS may not name a program, or hold an option that stops the launcher"
    );
    reader.unread = arguments.into();
    let program = reader.read_options()?;
    reader.finish(program)
}

#[derive(Default)]
struct Reader {
    /// What is left of the last `@file`. Argument files do not nest.
    from_file: VecDeque<OsString>,
    unread: VecDeque<OsString>,
    files_disabled: bool,
    jar: bool,
    source: bool,
    flags: Vec<OsString>,
    options: Options,
}

impl Reader {
    fn next_word(&mut self) -> Result<Option<OsString>> {
        while self.from_file.is_empty() {
            let Some(word) = self.unread.pop_front() else { break };
            match strip_prefix(&word, "@").filter(|name| !self.files_disabled && !name.is_empty()) {
                Some(escaped) if escaped.as_bytes().starts_with(b"@") => return Ok(Some(escaped.into())),
                Some(name) => self.from_file = read_argument_file(name)?.into(),
                // The kernel passes all the options on a `#!` line as one argument.
                None if word.as_bytes().starts_with(b"--source ") => {
                    self.from_file = words::split_quoted(&word)?.into()
                }
                None => return Ok(Some(word)),
            }
        }
        Ok(self.from_file.pop_front())
    }

    /// Reads up to the program, and returns it. Stops early at an option such as `--version`.
    fn read_options(&mut self) -> Result<Option<Program>> {
        while let Some(word) = self.next_word()? {
            if !word.as_bytes().starts_with(b"-") {
                return Ok(Some(self.program_named(word)));
            }
            if let Some(action) = final_action(&word) {
                self.options.action = action;
                break;
            }
            if let Some(module) = self.read_option(&word)? {
                return Ok(Some(module));
            }
        }
        Ok(None)
    }

    /// Reads one option, with its value. Only `-m` gives a program.
    fn read_option(&mut self, word: &OsStr) -> Result<Option<Program>> {
        let (name, attached) = if word.as_bytes().starts_with(b"--") { split_at(word, b'=') } else { (word, None) };
        let name = &*name.to_string_lossy();
        let mut value = |what: &str| match attached {
            Some(value) => Ok(value.to_owned()),
            None => self.next_word()?.with_context(|| format!("{name} requires {what}")),
        };
        match name {
            _ if CLASS_PATH_OPTIONS.contains(&name) => {
                let class_path = value("a class path")?;
                self.set_class_path(&class_path);
            }
            "-m" | "--module" => {
                let target = value("a module name")?;
                ensure!(!self.source, "{name} is not allowed with --source");
                self.flags.push(prefixed("-Djdk.module.main=", split_at(&target, b'/').0));
                return Ok(Some(Program::Module(target)));
            }
            "-d" | "--describe-module" => self.options.action = Action::DescribeModule(value("a module name")?),
            "--source" => {
                let version = value("a source version")?;
                self.flags.push(prefixed("-Djdk.internal.javac.source=", &version));
                self.source = true;
            }
            _ if name == "-p" || module_flags::takes_value(name) => {
                let value = value("a value")?;
                let long_name = if name == "-p" { "--module-path" } else { name };
                self.flags.push(prefixed(&format!("{long_name}="), &value));
            }
            _ => self.read_switch(word),
        }
        Ok(None)
    }

    fn read_switch(&mut self, word: &OsStr) {
        match &*word.to_string_lossy() {
            "-jar" => self.jar = true,
            "--disable-@files" => self.files_disabled = true,
            "--dry-run" => self.options.dry_run = true,
            "--list-modules" => self.options.action = Action::ListModules,
            "--validate-modules" => {
                self.flags.push("-Djdk.module.validation=true".into());
                self.options.action = Action::ValidateModules;
            }
            "-showversion" => self.options.show_version = Some(Stream::Stderr),
            "--show-version" => self.options.show_version = Some(Stream::Stdout),
            "-server" | "-client" => {}
            text if text == "-XshowSettings" || text.starts_with("-XshowSettings:") => {
                self.options.show_settings = Some(text.to_owned());
            }
            text if ["-ms", "-mx", "-ss"].iter().any(|old| text.starts_with(old)) => {
                self.flags.push(text.replacen('-', "-X", 1).into());
            }
            text => {
                let alias = ALIASES.iter().find(|(old, _)| *old == text);
                self.flags.push(alias.map_or(word, |(_, flag)| flag.as_ref()).to_owned());
            }
        }
    }

    fn set_class_path(&mut self, class_path: &OsStr) {
        self.flags.push(prefixed(SET_CLASS_PATH, &class_path::expand_wildcards(class_path)));
    }

    fn program_named(&mut self, name: OsString) -> Program {
        if self.jar {
            self.flags.push(prefixed(SET_CLASS_PATH, &name));
            return Program::Jar(name);
        }
        if !self.source && self.flags.iter().all(|flag| strip_prefix(flag, SET_CLASS_PATH).is_none()) {
            self.set_class_path(".".as_ref());
        }
        if self.source || (name.as_bytes().ends_with(b".java") && Path::new(&name).exists()) {
            self.from_file.push_front(name);
            self.flags.push("--add-modules=ALL-DEFAULT".into());
            Program::Source
        } else {
            Program::Class(name)
        }
    }

    fn finish(mut self, program: Option<Program>) -> Result<(Options, Vec<OsString>)> {
        ensure!(!(self.jar && self.source), "-jar is not allowed with --source");
        if self.options.action == Action::Nothing {
            match program {
                Some(program) => self.options.action = Action::Run(program),
                None if self.jar => bail!("-jar requires a jar file"),
                None if self.source => bail!("--source requires a source file"),
                None => {}
            }
            self.options.arguments = self.from_file.into_iter().chain(self.unread).collect();
        }
        Ok((self.options, self.flags))
    }
}

/// The action of an option after which the rest of the command line is not read.
fn final_action(word: &OsStr) -> Option<Action> {
    Some(match word.to_str()? {
        "-h" | "-help" | "-?" => Action::Help(Stream::Stderr),
        "--help" => Action::Help(Stream::Stdout),
        "-X" => Action::ExtraHelp(Stream::Stderr),
        "--help-extra" => Action::ExtraHelp(Stream::Stdout),
        "--api-jar" => Action::ApiJar,
        "-version" => Action::Version(Stream::Stderr),
        "--version" => Action::Version(Stream::Stdout),
        "-fullversion" => Action::FullVersion(Stream::Stderr),
        "--full-version" => Action::FullVersion(Stream::Stdout),
        _ => return None,
    })
}

/// The words of the `@file` called `name`.
pub fn read_argument_file(name: &OsStr) -> Result<Vec<OsString>> {
    let read = || words::split_argument_file(&fs::read(name)?);
    read().with_context(|| format!("cannot read the argument file `{}`", name.display()))
}
