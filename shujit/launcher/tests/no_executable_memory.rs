//! On a host that forbids executable memory, shujit interprets by itself.

use std::io;
use std::mem::offset_of;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use jdk_tests::{Outcome, compile_natives, isolate};
use jvm_home::{JdkHome, run_tool};
use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W, seccomp_data, sock_filter};

/// Leaves a process only the executable mappings that loading a program or a library makes: private ones of files.
fn forbid_generated_code() -> io::Result<()> {
    let step = |code: u32, k: u32, jt, jf| sock_filter { code: code as u16, jt, jf, k };
    let load = |offset: usize| step(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0, 0);
    let argument = |index: usize| load(offset_of!(seccomp_data, args) + 8 * index);
    // The two numbers are how many steps to skip if the test holds, and if not.
    let is = |call: i64, then, otherwise| step(BPF_JMP | BPF_JEQ | BPF_K, call as u32, then, otherwise);
    let has = |bits: i32, then, otherwise| step(BPF_JMP | BPF_JSET | BPF_K, bits as u32, then, otherwise);
    let mut filter = [
        load(offset_of!(seccomp_data, nr)),
        is(libc::SYS_mprotect, 3, 0),
        is(libc::SYS_mmap, 0, 5),
        argument(3),
        has(libc::MAP_ANONYMOUS | libc::MAP_SHARED, 0, 3),
        argument(2),
        has(libc::PROT_EXEC, 0, 1),
        step(BPF_RET | BPF_K, libc::SECCOMP_RET_ERRNO | libc::EACCES as u32, 0, 0),
        step(BPF_RET | BPF_K, libc::SECCOMP_RET_ALLOW, 0, 0),
    ];
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    // SAFETY: the program is valid for the call.
    let failed = unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0
            || libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program) != 0
    };
    if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
}

#[test]
fn the_register_engine_takes_over() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shujit"));
    isolate(&mut command, &JdkHome::find().unwrap()).args(["-XshowSettings:properties", "-Xcount", "-Xstats"]);
    command.args(["-m", "jdk.jdeps/com.sun.tools.javap.Main", "java.lang.Runnable"]);
    // SAFETY: the function only makes system calls.
    let outcome = Outcome::of(unsafe { command.pre_exec(forbid_generated_code) }).unwrap();
    assert!(outcome.status.success() && outcome.stdout.contains("public abstract void run();"), "{outcome:?}");
    assert!(outcome.stderr.contains("java.vm.info = interpreted mode"), "{outcome:?}");
    assert!(outcome.stderr.contains("interpreter.dispatched"), "{outcome:?}");
}

#[test]
fn foreign_functions_call_and_are_called() {
    /// The first release in which `java.lang.foreign` is no preview.
    const FIRST_RELEASE: u32 = 22;
    let (jdk, classes) = (JdkHome::find().unwrap(), tempfile::tempdir().unwrap());
    if jdk.feature() < FIRST_RELEASE {
        return;
    }
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../jdk-tests/programs/platform/ForeignCalls");
    run_tool(jdk.tool("javac").arg("-d").arg(classes.path()).arg(sources.join("ForeignCalls.java"))).unwrap();
    compile_natives(&jdk, &sources.join("natives.c"), classes.path()).unwrap();
    let run = |command: &mut Command| {
        isolate(command, &jdk).arg(format!("-Djava.library.path={}", classes.path().display()));
        Outcome::of(command.arg("-cp").arg(classes.path()).arg("ForeignCalls")).unwrap()
    };
    let mut shujit = Command::new(env!("CARGO_BIN_EXE_shujit"));
    // SAFETY: the function only makes system calls.
    let ours = run(unsafe { shujit.pre_exec(forbid_generated_code) });
    ours.check_against(&run(&mut jdk.tool("java")), false).unwrap();
}
