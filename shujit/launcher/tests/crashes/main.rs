//! A crash leaves a report, says where, and ends the process by `SIGABRT`.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use jdk_tests::{Outcome, compile_natives, isolate};
use jvm_home::{JdkHome, run_tool};

static CLASSES: LazyLock<String> = LazyLock::new(|| {
    let (jdk, sources) = (JdkHome::find().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/crashes"));
    let classes = Path::new(env!("CARGO_TARGET_TMPDIR")).join("crashes");
    fs::create_dir_all(&classes).unwrap();
    run_tool(jdk.tool("javac").arg("-d").arg(&classes).arg(sources.join("Crashing.java"))).unwrap();
    compile_natives(&jdk, &sources.join("natives.c"), &classes).unwrap();
    classes.to_str().unwrap().to_owned()
});

fn crash(flags: &[&str], way: &str) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shujit"));
    isolate(&mut command, &JdkHome::find().unwrap()).args(flags);
    command.arg(format!("-Djava.library.path={}", *CLASSES)).args(["-cp", &CLASSES, "Crashing", way]);
    let outcome = Outcome::of(&mut command).unwrap();
    assert_eq!(outcome.status.signal(), Some(libc::SIGABRT), "{outcome:?}");
    outcome
}

/// The report must have `parts`, in that order.
#[track_caller]
fn reports(flag: &str, way: &str, parts: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    let outcome = crash(&[flag, &format!("-XX:ErrorFile={}/100%%", folder.path().display())], way);
    assert!(outcome.files.is_empty() && outcome.stderr.contains("/100%\n"), "{outcome:?}");
    let report = fs::read_to_string(folder.path().join("100%")).unwrap();
    let mut rest = &*report;
    for part in parts.iter().chain(&["Memory map:", "[stack]"]) {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in its place:\n{report}")).1;
    }
}

#[test]
fn the_report_goes_to_the_working_folder_if_nowhere_else() {
    for flag in ["-Xmixed", "-XX:ErrorFile=no/such/folder"] {
        let outcome = crash(&[flag], "c");
        let [name] = &outcome.files[..] else { panic!("{outcome:?}") };
        let name = name.to_str().unwrap();
        assert!(name.starts_with("hs_err_pid") && outcome.stderr.contains(name), "{outcome:?}");
        assert!(outcome.stderr.contains("SIGSEGV") && outcome.stderr.contains("store_one"), "{outcome:?}");
    }
}

#[test]
fn a_fault_in_c() {
    let code = "c7 00 01 00 00 00";
    let java = ["\"main\"", "Crashing.store(Native Method)", "Crashing.main(Crashing.java:21)"];
    let native = ["Native frames:", "store_one", "Java_Crashing_store"];
    reports("-Xmixed", "c", &[&["[libnatives.so+", "accessing 0x1234", "=>", code][..], &java, &native].concat());
}

#[test]
fn a_jump_to_nowhere_loses_only_the_native_frames() {
    reports("-Xmixed", "jump", &["SIGSEGV at 0x10", "not mapped", "Crashing.jump(Native Method)"]);
}

#[test]
fn a_fault_in_unsafe() {
    for flag in ["-Xint", "-Xcomp"] {
        reports(flag, "unsafe", &["accessing 0x8", "sun.misc.Unsafe.putInt", "Crashing.main(Crashing.java:24)"]);
    }
}

#[test]
fn a_fault_in_generated_code() {
    let frames = ["Java frames:", "Crashing.read(Crashing.java:13)", "Crashing.main(Crashing.java:30)"];
    reports("-Xcomp", "reference", &[&["in int Crashing.read() [stitch]"][..], &frames].concat());
}

#[test]
fn a_panic() {
    reports("-Xmixed", "panic", &["panicked at", "Crashing.misuse(Native Method)", "Java_Crashing_misuse"]);
}
