//! What the files in the cache depend on.

use std::ffi::{CStr, OsStr, c_char};
use std::fmt::Debug;
use std::hash::BuildHasher;
use std::io::{IsTerminal, Read, Write};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{env, fs, io};

use jvm_runtime::Config;
use rustc_hash::FxBuildHasher;

use crate::machine;
use crate::settings::Settings;

/// The families of properties that the library reads while it boots.
const BOOT_PREFIXES: [&str; 12] =
    ["file.", "java.", "jdk.", "line.", "native.", "os.", "path.", "stderr.", "stdin.", "stdout.", "sun.", "user."];
/// These are of such a family, but booting only stores them, or restoring does its work again.
const RESTORED: [&str; 2] = ["java.class.path", "sun.java.command"];
/// Booting reads no property with one of these in its name, and its value may be a secret.
const SECRET_WORDS: [&str; 6] = ["credential", "key", "naming.", "pass", "secret", "token"];
/// With one of these, booting reads the program's files or runs its code.
const UNSAVABLE_PREFIXES: [&str; 5] = [
    "java.system.class.loader",
    "jdk.boot.class.path.append",
    "jdk.module.patch.",
    "jdk.module.path",
    "jdk.module.upgrade.path",
];

fn has_prefix(name: &OsStr, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.as_bytes().starts_with(prefix.as_bytes()))
}

/// Whether a property is part of an image. A secret never is: booting reads none.
pub fn shapes_boot(name: &OsStr) -> bool {
    let is_secret = || SECRET_WORDS.iter().any(|word| name.to_string_lossy().to_lowercase().contains(word));
    has_prefix(name, &BOOT_PREFIXES) && !RESTORED.iter().any(|restored| name == *restored) && !is_secret()
}

/// A description that heads a file, and whose hash names it.
pub struct Key {
    description: Vec<u8>,
    file_name: String,
}

impl Key {
    /// The start of every key. `None` if the JDK's classes are to be checked, for a cache holds them unchecked.
    fn of_build(settings: &Settings) -> Option<Key> {
        let (home, mut key) = (settings.home.path(), Key { description: Vec::new(), file_name: String::new() });
        for file in [Path::new("/proc/self/exe"), &home.join("lib/modules"), &home.join("lib/libjava.so")] {
            let file = fs::metadata(file).ok()?;
            key.add((file.dev(), file.ino(), file.len(), file.ctime(), file.ctime_nsec()));
        }
        Some(key).filter(|_| !settings.verifies_library)
    }

    /// That of a program's pack. Two programs with the same key only share a pack.
    pub fn of_program(settings: &Settings) -> Option<Key> {
        let value_of = |name| settings.property(name).unwrap_or_default().as_bytes();
        let main = value_of("sun.java.command").split(|&byte| byte == b' ').next();
        let mut key = Key::of_build(settings)?;
        key.add(FxBuildHasher.hash_one((main, value_of("java.class.path"), value_of("jdk.module.path"))));
        Some(key.named("program", "pack"))
    }

    /// Everything that booting depends on, and that restoring does not do again. `None` if it cannot be saved.
    pub fn of_boot(settings: &Settings, config: &Config) -> Option<Key> {
        let properties: Vec<_> = settings.properties.iter().filter(|(name, _)| shapes_boot(name)).collect();
        let installs_manager =
            |name: &OsStr, value: &OsStr| name == "java.security.manager" && value != "allow" && value != "disallow";
        let is_unsavable = properties
            .iter()
            .any(|(name, value)| has_prefix(name, &UNSAVABLE_PREFIXES) || installs_manager(name, value));
        // JDK 25 warns of a temporary folder that is missing.
        let lacks_folder = settings.property("java.io.tmpdir").is_some_and(|folder| !Path::new(folder).is_dir());
        if is_unsavable || lacks_folder || settings.logs_classes {
            return None;
        }
        let mut key = Key::of_build(settings)?;
        key.add((settings.home.path(), &properties, env::var_os("LD_LIBRARY_PATH")));
        let assertions = &settings.assertions;
        key.add((assertions.system, &assertions.classes, &assertions.packages));
        key.add((
            settings.reduces_signals,
            settings.disables_intrinsics,
            settings.processor_count,
            machine::processor_count(),
        ));
        key.add((config.max_heap, config.allows_preview, config.finalizes));
        key.add_platform();
        Some(key.named("boot", "image"))
    }

    fn named(self, kind: &str, extension: &str) -> Self {
        Self { file_name: format!("{kind}-{:016x}.{extension}", FxBuildHasher.hash_one(&self.description)), ..self }
    }

    fn add(&mut self, part: impl Debug) {
        writeln!(self.description, "{part:?}").expect("a vector takes any write");
    }

    /// What `libjava` derives the platform's properties from, but for the working folder.
    fn add_platform(&mut self) {
        // SAFETY: the process has one thread, and each string is null or ends in NUL, and is copied at once.
        unsafe {
            let text = |start: *const c_char| (!start.is_null()).then(|| CStr::from_ptr(start).to_owned());
            self.add((text(libc::setlocale(libc::LC_ALL, c"".as_ptr())), text(libc::nl_langinfo(libc::CODESET))));
            let user = libc::getpwuid(libc::getuid()).as_ref();
            self.add((user.map(|user| (text(user.pw_name), text(user.pw_dir))), env::var_os("HOME")));
            let mut system = MaybeUninit::<libc::utsname>::zeroed().assume_init();
            libc::uname(&mut system);
            self.add(text(system.release.as_ptr()));
        }
        self.add([io::stdin().is_terminal(), io::stdout().is_terminal(), io::stderr().is_terminal()]);
    }

    pub fn bytes(&self) -> &[u8] {
        &self.description
    }

    pub fn file_name(&self) -> &str {
        &self.file_name
    }

    /// Reads past the key that heads `file`, and fails if that is another.
    pub fn skip(&self, file: &mut fs::File) -> io::Result<()> {
        let mut found = vec![0; self.description.len()];
        file.read_exact(&mut found)?;
        if found == self.description { Ok(()) } else { Err(io::ErrorKind::InvalidData.into()) }
    }
}
