//! The hook layer, through its Java API: the programs in this folder and the examples, on every engine.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use jvm_home::{JdkHome, java_sources, run_tool};
use shujit::engine::ENGINES;

/// Enough turns of a loop for the last tier to take it over.
const HOT: &str = "200000";

fn examples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../classes/examples")
}

fn work_folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("hooks")
}

fn shujit() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shujit"));
    command.env("XDG_CACHE_HOME", work_folder().join("a caché")).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn output_of(child: Child) -> String {
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The programs, compiled against the jar that `--api-jar` names.
static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| {
    let (jar, classes) = (output_of(shujit().arg("--api-jar").spawn().unwrap()), work_folder().join("classes"));
    let folders = [examples(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/hooks")];
    let sources = folders.iter().flat_map(|folder| java_sources(folder).unwrap());
    run_tool(JdkHome::find().unwrap().javac(&classes).args(["-cp", jar.trim_end()]).args(sources)).unwrap();
    classes
});

/// Each engine's flags, and those that compile everything at once.
fn modes() -> impl Iterator<Item = Vec<String>> {
    let eager = ENGINES.iter().filter(|engine| engine.compiles).map(|engine| vec![engine.flag(), "-Xcomp".into()]);
    ENGINES.iter().map(|engine| vec![engine.flag()]).chain(eager)
}

fn start(mode: &[String], folder: &Path, words: &[&str]) -> Child {
    println!("{mode:?} {words:?}");
    shujit().current_dir(folder).args(mode).arg("-cp").arg(&*CLASSES).args(words).spawn().unwrap()
}

fn prints_in_every_mode(words: &[&str], expected: &str) {
    let folder = tempfile::tempdir().unwrap();
    modes().for_each(|mode| assert_eq!(output_of(start(&mode, folder.path(), words)), expected));
}

#[test]
fn nothing_goes_round_a_hook() {
    prints_in_every_mode(&["Leaks", "1"], "passed\n");
    prints_in_every_mode(&["Leaks", "100"], "passed\n");
}

#[test]
fn hooks_survive_collections_anywhere() {
    prints_in_every_mode(&["-Xstress:gc=500", "Leaks", "1"], "passed\n");
}

#[test]
fn running_code_notices_the_first_hooked_object() {
    prints_in_every_mode(&["Running", "20"], "passed\n");
    prints_in_every_mode(&["Running", HOT], "passed\n");
}

#[test]
fn hooks_are_held_to_their_rules() {
    prints_in_every_mode(&["-Xmx64m", "Rules"], "passed\n");
}

fn trace_of(payments: u32) -> String {
    let (paid, reads, writes) = (2 * payments, 2 * payments + 1, 2 * payments + 2);
    format!(
        "untraced: {paid}\ntraced: {paid}\nAccount.balance read {reads}\nAccount.balance written {writes}\n\
         Account.payments read {payments}\nAccount.payments written {payments}\n"
    )
}

#[test]
fn the_tracer_counts_every_access() {
    for payments in [3, 3000] {
        prints_in_every_mode(&["Tracer", &payments.to_string()], &trace_of(payments));
    }
}

#[test]
fn a_source_program_needs_no_jar() {
    assert_eq!(output_of(shujit().arg(examples().join("Tracer.java")).arg("3").spawn().unwrap()), trace_of(3));
}

#[test]
fn two_processes_share_a_mapped_array() {
    for (mode, rounds) in modes().flat_map(|mode| [(mode.clone(), 4), (mode, 4000)]) {
        let folder = tempfile::tempdir().unwrap();
        let count = |rounds: u32| start(&mode, folder.path(), &["MappedArrays", "counts.bin", &rounds.to_string()]);
        for counter in [count(rounds), count(rounds)] {
            output_of(counter);
        }
        assert_eq!(output_of(count(0)), format!("{:?} makes {}\n", [rounds / 2; 4], 2 * rounds));
    }
}
