//! The `shujit` program from the outside: the ways to name a program, and the message for each thing that is wrong.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use jdk_tests::{Outcome, isolate};
use jvm_home::{JdkHome, run_tool};
use shujit::engine::ENGINES;
use tempfile::TempDir;

const HELLO: &str = r#"public class Hello {
    public static void main(String[] args) {
        System.out.println(System.getProperty("java.vm.name") + " " + String.join("|", args));
    }
}"#;

/// Where a class file holds its major version (JVMS 4.1).
const MAJOR_VERSION: std::ops::Range<usize> = 6..8;

fn jdk() -> JdkHome {
    JdkHome::find().unwrap()
}

fn shujit(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shujit"));
    isolate(&mut command, &jdk()).args(arguments);
    command
}

#[track_caller]
fn succeeds(command: &mut Command) -> Outcome {
    let outcome = Outcome::of(command).unwrap();
    assert!(outcome.status.success(), "{outcome:?}");
    outcome
}

#[track_caller]
fn fails_naming(command: &mut Command, causes: &[&str]) {
    let outcome = Outcome::of(command).unwrap();
    assert_eq!(outcome.status.code(), Some(1), "{outcome:?}");
    assert!(causes.iter().all(|cause| outcome.stderr.contains(cause)), "{outcome:?}");
    assert!(!outcome.stderr.contains("panicked"), "{outcome:?}");
}

/// A folder with a spaced, non-ASCII name that holds `Hello.java` and `Hello.class`.
struct Hello(TempDir);

impl Hello {
    fn compile() -> Self {
        let hello = Self(TempDir::with_prefix("grüß dich ").unwrap());
        fs::write(hello.path("Hello.java"), HELLO).unwrap();
        run_tool(isolate(&mut jdk().javac(hello.0.path()), &jdk()).arg(hello.path("Hello.java"))).unwrap();
        hello
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn run(&self, options: &[&str]) -> Command {
        let mut command = shujit(options);
        command.arg("-cp").arg(self.0.path()).arg("Hello");
        command
    }

    fn jar(&self) -> PathBuf {
        let mut jar = jdk().tool("jar");
        run_tool(isolate(&mut jar, &jdk()).current_dir(&self.0).args(["cfe", "hello.jar", "Hello", "Hello.class"]))
            .unwrap();
        self.path("hello.jar")
    }

    fn damage(&self, name: &str, change: impl FnOnce(&mut Vec<u8>)) {
        let mut bytes = fs::read(self.path(name)).unwrap();
        change(&mut bytes);
        fs::write(self.path(name), bytes).unwrap();
    }
}

#[test]
fn a_full_disk_under_the_logs_does_not_stop_the_program() {
    let hello = Hello::compile();
    let mut command = hello.run(&["-verbose:gc", "-verbose:class", "-Xstress:gc=5000"]);
    assert!(command.stdout(fs::File::options().write(true).open("/dev/full").unwrap()).status().unwrap().success());
}

#[test]
fn a_closed_standard_stream_leads_to_no_other_file() {
    let folder = TempDir::new().unwrap();
    let source = folder.path().join("Streams.java");
    let text = r#"public class Streams {
        public static void main(String[] args) throws Exception {
            for (int i = 0; i < 2; i++) System.err.println(new java.io.File("/proc/self/fd/" + i).getCanonicalPath());
        }
    }"#;
    fs::write(&source, text).unwrap();
    let mut shell = Command::new("sh");
    isolate(&mut shell, &jdk()).args(["-c", r#"exec "$0" "$1" <&- >&-"#, env!("CARGO_BIN_EXE_shujit")]).arg(source);
    assert_eq!(succeeds(&mut shell).stderr, "/dev/null\n/dev/null\n");
}

#[test]
fn runs_a_class_a_jar_and_a_source_file() {
    let hello = Hello::compile();
    for command in [&mut hello.run(&[]), shujit(&["-jar"]).arg(hello.jar()), shujit(&[]).arg(hello.path("Hello.java"))]
    {
        assert_eq!(succeeds(command.args(["", "naïve 𝒳", "-version"])).stdout, "shujit |naïve 𝒳|-version\n");
    }
}

#[test]
fn runs_on_a_linked_image_through_a_symbolic_link() {
    let hello = Hello::compile();
    let mut jlink = jdk().tool("jlink");
    run_tool(isolate(&mut jlink, &jdk()).current_dir(&hello.0).args(["--add-modules=java.base", "--output=image"]))
        .unwrap();
    std::os::unix::fs::symlink("image", hello.path("link")).unwrap();
    assert_eq!(succeeds(hello.run(&[]).env("JAVA_HOME", hello.path("link"))).stdout, "shujit \n");
}

#[test]
fn the_version_goes_to_the_stream_that_its_flag_names() {
    let (old, new) = (succeeds(&mut shujit(&["-version"])), succeeds(&mut shujit(&["--version"])));
    for (text, other) in [(old.stderr, old.stdout), (new.stdout, new.stderr)] {
        assert!(text.contains(jdk().version()) && text.contains("shujit") && other.is_empty(), "{text}{other}");
    }
}

#[test]
fn stats_are_written_as_json() {
    let hello = Hello::compile();
    let file = hello.path("stats.json");
    succeeds(&mut hello.run(&["-Xengine:stitch", "-Xcomp", &format!("-Xstats:{}", file.display())]));
    let stats: serde_json::Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    for key in ["bytecode_bytes", "seconds"] {
        assert!(stats["stitch"][key].as_f64().is_some_and(|value| value > 0.0), "{key}: {stats}");
    }
}

#[test]
fn help_lists_every_engine_and_needs_no_jdk() {
    let help = succeeds(shujit(&["--help"]).env("JAVA_HOME", "absent")).stdout;
    assert!(ENGINES.iter().all(|engine| help.contains(&engine.flag())), "{help}");
    fails_naming(&mut shujit(&[]), &["Usage: shujit"]);
}

#[test]
fn an_unknown_or_unsupported_flag_is_named() {
    for flag in ["-nonsense", "-javaagent:agent.jar"] {
        fails_naming(&mut shujit(&[flag, "Hello"]), &[flag]);
    }
}

#[test]
fn a_missing_jdk_is_named() {
    fails_naming(shujit(&["Hello"]).env_remove("JAVA_HOME").env("PATH", ""), &["no JDK found"]);
    fails_naming(shujit(&["Hello"]).env("JAVA_HOME", "absent"), &["JAVA_HOME", "absent"]);
}

#[test]
fn an_unsupported_jdk_is_named() {
    let home = TempDir::new().unwrap();
    fs::write(home.path().join("release"), "JAVA_VERSION=\"11.0.2\"\n").unwrap();
    fails_naming(shujit(&["Hello"]).env("JAVA_HOME", home.path()), &["11.0.2", "not supported"]);
}

#[test]
fn a_missing_main_class_is_named() {
    fails_naming(&mut shujit(&["Absent"]), &["Could not find or load main class Absent"]);
}

#[test]
fn an_unsupported_class_version_is_named() {
    let hello = Hello::compile();
    hello.damage("Hello.class", |bytes| bytes[MAJOR_VERSION].copy_from_slice(&99_u16.to_be_bytes()));
    fails_naming(&mut hello.run(&[]), &["UnsupportedClassVersionError", "Hello", "99"]);
}

#[test]
fn a_truncated_class_is_named() {
    let hello = Hello::compile();
    hello.damage("Hello.class", |bytes| bytes.truncate(bytes.len() / 2));
    fails_naming(&mut hello.run(&[]), &["ClassFormatError", "Hello"]);
}

#[test]
fn a_class_past_the_size_limit_is_refused_unread() {
    let hello = Hello::compile();
    let class = fs::File::options().write(true).open(hello.path("Hello.class")).unwrap();
    class.set_len(1 << 40).unwrap();
    fails_naming(&mut hello.run(&[]), &["Hello", "larger than 32 MB"]);
}

#[test]
fn a_missing_or_broken_jar_is_named() {
    fails_naming(&mut shujit(&["-jar", "absent.jar"]), &["absent.jar", "No such file"]);
    let hello = Hello::compile();
    let jar = hello.jar();
    hello.damage("hello.jar", |bytes| bytes.truncate(bytes.len() / 2));
    fails_naming(shujit(&["-jar"]).arg(jar), &["hello.jar", "cut short"]);
}
