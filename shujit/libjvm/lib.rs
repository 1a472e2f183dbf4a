//! Links the VM as `libjvm.so`, for the lab to carry: `cargo install` installs only programs.
//!
//! A program cannot serve as that library, for its code assumes that its thread-local variables come first in the
//! process. Cargo has no stable way to hand a program a library's file, and a build script runs before the VM is
//! compiled. A macro runs after, inside a `rustc` whose arguments name the compiled VM, so nothing is compiled twice.

#![forbid(unsafe_code)]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;
use std::{env, fs, io};

use proc_macro::TokenStream;

include!("../launcher/exports.rs");

/// The version under which HotSpot exports them, and which programs that were linked against it ask for.
const SYMBOL_VERSION: &str = "SUNWprivate_1.1";
/// The settings of the profile that the library must share with the crates that it is made of.
const PROFILE_SETTINGS: [&str; 4] = ["codegen-units", "lto", "opt-level", "panic"];
/// What Rust's standard library needs.
const SYSTEM_LIBRARIES: [&str; 6] = ["-lgcc_s", "-lutil", "-lrt", "-lpthread", "-lm", "-ldl"];

/// The library's bytes, in a program that depends on the crate `shujit` and has a build script.
///
/// There are none where no such program is linked: under `cargo check`, and in unit tests.
#[proc_macro]
pub fn libjvm_bytes(_: TokenStream) -> TokenStream {
    let arguments: Vec<String> = env::args().collect();
    let vm = arguments.iter().find(|argument| argument.starts_with("shujit=") && argument.ends_with(".rlib"));
    let code = match vm.filter(|_| !arguments.contains(&"--test".to_owned())).map(|vm| link(vm, &arguments)) {
        Some(Ok(library)) => format!("include_bytes!({library:?})"),
        Some(Err(error)) => format!("compile_error!({:?})", format!("cannot link libjvm.so: {error}")),
        None => "&[]".to_owned(),
    };
    code.parse().expect("it is an expression")
}

fn link(vm: &str, arguments: &[String]) -> io::Result<PathBuf> {
    let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or_else(|| io::Error::other("OUT_DIR is not set"))?);
    let [source, script, archive, library] =
        ["jvm.rs", "jvm.map", "libjvm.a", "libjvm.so"].map(|name| folder.join(name));
    fs::write(&source, "extern crate shujit;\n")?;
    fs::write(&script, format!("{SYMBOL_VERSION} {{ global: {}; local: *; }};\n", EXPORTS.join("; ")))?;

    // An archive first, as `rustc` gives the symbols of a shared library no version.
    let mut rustc = Command::new(env::current_exe()?);
    rustc.args(["--crate-type=staticlib", "--extern", vm]).args(shared_options(arguments));
    run(rustc.arg(&source).arg("-o").arg(&archive))?;
    run(&mut shared_link(&archive, &script, &library))?;
    fs::remove_file(archive)?;
    // Or else cargo would take it for a source that has changed since this build began.
    fs::File::open(&library)?.set_modified(SystemTime::UNIX_EPOCH)?;
    Ok(library)
}

/// Those of `rustc`'s own options that say where the crates are, and how they were compiled.
fn shared_options(arguments: &[String]) -> impl Iterator<Item = &String> {
    let is_shared = |pair: &&[String]| match &*pair[0] {
        "-C" => pair[1].split('=').next().is_some_and(|name| PROFILE_SETTINGS.contains(&name)),
        option => ["-L", "--target"].contains(&option),
    };
    arguments.windows(2).filter(is_shared).flatten()
}

fn shared_link(archive: &Path, script: &Path, library: &Path) -> Command {
    let mut cc = Command::new("cc");
    cc.args(["-shared", &format!("-Wl,{SET_SONAME}"), "-Wl,-Bsymbolic,--no-undefined,--gc-sections,--strip-debug"]);
    // The VM's threads and signal handlers outlive any `dlclose`.
    cc.arg("-Wl,-z,nodelete,-z,now,-z,relro,-z,noexecstack,--as-needed,--version-script").arg("-Xlinker").arg(script);
    cc.arg("-Wl,--whole-archive").arg(archive).arg("-Wl,--no-whole-archive").args(SYSTEM_LIBRARIES);
    cc.arg("-o").arg(library);
    cc
}

fn run(command: &mut Command) -> io::Result<()> {
    let output = command.output()?;
    if output.status.success() {
        return Ok(());
    }
    Err(io::Error::other(format!("{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr))))
}
