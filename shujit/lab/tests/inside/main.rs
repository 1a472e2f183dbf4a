//! `listing`, `profile`, the VM's own reports and the tour, from the outside.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use jvm_home::{JdkHome, run_tool};
use tempfile::TempDir;

/// A folder with the source and the class of a program.
struct Program(TempDir);

impl Program {
    fn compile(file: &str, source: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(file), source).unwrap();
        run_tool(JdkHome::find().unwrap().javac(folder.path()).arg(folder.path().join(file))).unwrap();
        Self(folder)
    }

    fn subject() -> Self {
        Self::compile("Subject.java", include_str!("Subject.java"))
    }

    /// A line that starts with `shujit` or `shujit-lab`.
    fn command(&self, line: &str) -> Command {
        let (mut command, mut words) = (Command::new(env!("CARGO_BIN_EXE_shujit-lab")), line.split(' '));
        command.arg0(words.next().unwrap()).args(words).current_dir(&self.0);
        command
    }

    /// What it prints, on standard output and on standard error.
    fn run(&self, line: &str, expected_status: i32) -> [String; 2] {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        let texts = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(status.code(), Some(expected_status), "{line}: {texts:?}");
        texts
    }

    /// What it prints on standard error, and the map that it writes.
    fn run_with_perf_map(&self, line: &str) -> (String, String) {
        let child = self.command(line).stderr(Stdio::piped()).spawn().unwrap();
        let path = format!("/tmp/perf-{}.map", child.id());
        let log = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
        let map = fs::read_to_string(&path).unwrap();
        fs::remove_file(path).unwrap();
        (log, map)
    }
}

fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in\n{text}"));
}

#[test]
fn a_listing_marks_what_the_stitcher_did() {
    let program = Program::subject();
    let [listing, _] = program.run("shujit-lab listing Subject.dispatch -- -Xengine:stitch -Xcomp Subject", 0);
    assert_has(&listing, &["line 9: switch (key++) {", "<site: guarded>", "<site: guard retired>"]);
    assert_has(&listing, &["<inline cache: String, Integer> <patched>", "invokevirtual Object.toString"]);
    let [listing, _] = program.run("shujit-lab listing Subject.dispatch -- Subject", 0);
    assert_has(&listing, &["Count <trampoline>", "tableswitch -1:35 0:32 1:32 else 42"]);
    let [listing, _] = program.run("shujit-lab listing cold(int) -- Subject", 0);
    assert_has(&listing, &["int Subject.cold(int)", "has not run", "add eax, 1", "was not optimised"]);
}

#[test]
fn a_listing_tells_what_the_optimiser_did() {
    let [listing, _] = Program::subject().run("shujit-lab listing --at-end Subject.stir -- Subject stir 50 0", 0);
    let words: Vec<_> = listing.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let listing = words.join("\n");
    assert_has(&listing, &["Subject.mix 9 inlined: trivial", "Math.abs 11 intrinsic", "called: "]);
    assert_has(&listing, &["after parsing\nb0 ", "after hoisting\nb0 ", "line 36: return seed * 31 + salt;\n"]);
    assert_has(&listing, &["<guard: untaken>", "slow paths", "<deoptimise: untaken>", "<call>", "<may trap>"]);
}

#[test]
fn the_profile_the_log_and_the_perf_map_follow_optimised_code() {
    let program = Program::subject();
    let (log, map) =
        program.run_with_perf_map("shujit-lab profile --folded stacks -- -Xlog:jit -Xperfmap Subject stir 50000 -1");
    let stir = "long Subject.stir(long, int[])";
    assert_has(&log, &[&format!("[optimize] compiled {stir}: "), "[optimize] deoptimized ", "[optimize] invalidated "]);
    assert_has(&map, &[&format!("long Subject.mix(long, int) inlined in {stir} [optimize]\n")]);
    assert_has(&fs::read_to_string(program.0.path().join("stacks")).unwrap(), &["];Subject.mix [inlined] "]);
}

#[test]
fn an_unknown_method_gets_the_nearest_names() {
    let [listing, error] = Program::subject().run("shujit-lab listing Subject.dispach -- Subject", 1);
    assert_has(&error, &["The nearest are:\n  int Subject.dispatch(java.lang.Object, int)\n"]);
    assert_eq!(listing, "");
}

#[test]
fn a_method_may_be_named_as_in_source_code() {
    let program = Program::compile("Names.java", include_str!("Names.java"));
    for (pattern, method) in [
        ("Box.put(String,int...)", "int Names$Box.put(java.lang.String, int[])"),
        ("Names$Box#put()", "int Names$Box.put()"),
        ("Names.Box::put(Box)", "int Names$Box.put(Names$Box)"),
        ("Box(int)", "void Names$Box.<init>(int)"),
    ] {
        let [listing, _] = program.run(&format!("shujit-lab listing --show stitched {pattern} -- Names"), 0);
        let headings =
            listing.lines().filter_map(|line| Some(line.strip_suffix("of stitched code")?.split_once(':')?.0));
        assert_eq!(headings.collect::<Vec<_>>(), [method]);
    }
    let [_, error] = program.run("shujit-lab listing put(Object,long) -- Names", 1);
    assert_has(&error, &["The nearest are:\n  int Names$Box.put("]);
}

#[test]
fn a_profile_spells_any_name_and_outlasts_closed_streams() {
    let program = Program::compile("Names.java", include_str!("Names.java"));
    let [_, summary] = program.run("shujit-lab profile -- -Xint Names spin", 0);
    assert_has(&summary, &["%  Names.spin\u{1d4b3} [interpreter]"]);
}

#[test]
fn a_failing_program_gets_only_its_own_error() {
    let program = Program::subject();
    for tool in ["listing Subject.main", "profile"] {
        let [output, error] = program.run(&format!("shujit-lab {tool} -- Subject broken"), 1);
        assert_has(&error, &["IllegalStateException: broken"]);
        assert_eq!((output.as_str(), error.lines().count()), ("", 2), "{error}");
    }
}

#[test]
fn a_profile_has_the_hot_method_under_its_caller() {
    let program = Program::subject();
    let [_, summary] = program.run("shujit-lab profile --folded stacks -- -Xengine:stitch Subject spin", 0);
    let read = |file| fs::read_to_string(program.0.path().join(file)).unwrap();
    assert_has(&summary, &["%  Subject.spin [stitch]"]);
    assert_has(&read("stacks"), &["Subject.main [stitch];Subject.spin [stitch] "]);
    assert_has(&read("stacks"), &["Subject.main [stitch];Subject.copy [stitch];(stub or intrinsic) [vm] "]);
    assert_has(&read("profile.svg"), &["<title>Subject.spin ("]);
}

#[test]
fn the_log_and_the_perf_map_name_compiled_code() {
    let (log, map) = Program::subject().run_with_perf_map("shujit -Xcomp -Xlog:jit -Xperfmap Subject");
    let method = "int Subject.dispatch(java.lang.Object, int)";
    let entry: Vec<_> = map.lines().find(|line| line.contains(method)).unwrap().split(' ').collect();
    let (address, bytes) = (entry[0], usize::from_str_radix(entry[1], 16).unwrap());
    assert_has(&log, &[&format!("s][stitch] compiled {method}: {bytes} bytes at 0x{address}\n")]);
}

/// Runs each command of the tour on the tour's program. `UPDATE_TOUR=1` rewrites their output.
#[test]
fn the_tour_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/tour.md");
    let tour = fs::read_to_string(&path).unwrap();
    let program =
        Program::compile("Fib.java", tour.split("```").find_map(|block| block.strip_prefix("java\n")).unwrap());
    let refresh = |block: &str| match block.strip_prefix("console\n$ ").and_then(|text| text.lines().next()) {
        Some(line) => {
            let (command, count) = line
                .split_once(" | head -")
                .map_or((line, usize::MAX), |(command, count)| (command, count.parse().unwrap()));
            let [output, _] = program.run(command, 0);
            format!("console\n$ {line}\n{}\n", output.lines().take(count).collect::<Vec<_>>().join("\n").trim_end())
        }
        None => block.to_owned(),
    };
    let current = tour.split("```").map(refresh).collect::<Vec<_>>().join("```");
    if env::var_os("UPDATE_TOUR").is_some() {
        fs::write(path, current).unwrap();
    } else {
        assert!(tour == current, "the tour is out of date: set UPDATE_TOUR=1, and check its prose. Now:\n{current}");
    }
}
