//! Command lines and what they mean. The expected values are those of the stock `java`.

use std::fs;
use std::os::unix::ffi::OsStringExt;

use super::*;
use crate::engine::Engine;
use crate::options::{Action, Memory, Program, Stats, Stream};
use jvm_jdk::Assertions;

fn parse_with(variables: &[(&str, &str)], line: &str) -> (Result<Options>, Vec<String>) {
    let environment = |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.into());
    let mut notes = Vec::new();
    (parse(words::split_quoted(line.as_ref()).unwrap(), &environment, &mut notes), notes)
}

fn parsed(line: &str) -> Options {
    parse_with(&[], line).0.unwrap()
}

#[test]
fn arguments_after_the_program_are_its_own() {
    let options = parsed("-cp lib Main -version @file ''");
    assert_eq!(options.action, Action::Run(Program::Class("Main".into())));
    assert_eq!(options.arguments, ["-version", "@file", ""]);
    assert_eq!(options.java_command(17).unwrap(), "Main -version @file ");
    assert_eq!(parsed("-jar -ea app.jar -ea").arguments, ["-ea"]);
    assert_eq!(parsed("--module=app/a.Main -p").arguments, ["-p"]);
    assert_eq!(parsed("--version -nonsense").action, Action::Version(Stream::Stdout));
    assert_eq!(parsed("-d java.sql Main").action, Action::DescribeModule("java.sql".into()));
}

#[test]
fn the_last_class_path_wins() {
    let class_path =
        |line| parse_with(&[("CLASSPATH", "env")], line).0.unwrap().property("java.class.path").unwrap().to_owned();
    assert_eq!(class_path("Main"), "env");
    assert_eq!(class_path("-cp a --class-path=b Main"), "b");
    assert_eq!(class_path("-classpath a -Djava.class.path=c Main"), "c");
    assert_eq!(class_path("-jar -cp a app.jar"), "app.jar");
    assert_eq!(parsed("Main").property("java.class.path").unwrap(), ".");
    assert_eq!(parsed("-m app").property("java.class.path").unwrap(), "");
}

#[test]
fn wildcards_match_jars_only() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["é a.jar", "b.Jar", "c.zip"] {
        fs::write(folder.path().join(name), "").unwrap();
    }
    let folder = folder.path().display();
    let options = parsed(&format!("-cp ':{folder}/*:{folder}/none/*:{folder}/*.jar' Main"));
    assert_eq!(
        options.property("java.class.path").unwrap(),
        &*format!(":{folder}/é a.jar:{folder}/none/*:{folder}/*.jar")
    );
}

#[test]
fn a_source_file_goes_to_the_source_launcher() {
    let options = parsed("'--source 17 -ea' script one");
    assert_eq!(options.input_arguments, ["-Djdk.internal.javac.source=17", "-ea", "--add-modules=ALL-DEFAULT"]);
    assert_eq!(options.java_command(21).unwrap(), "jdk.compiler/com.sun.tools.javac.launcher.Main script one");
    assert_eq!(parsed("Absent.java").action, Action::Run(Program::Class("Absent.java".into())));
}

#[test]
fn module_options_become_properties() {
    let options =
        parsed("-p a --add-opens m/p=x --add-opens=m/q=y --patch-module m=b:c -Djdk.module.path=z -m app/Main");
    for (name, value) in
        [("path", "a"), ("addopens.0", "m/p=x"), ("addopens.1", "m/q=y"), ("patch.0", "m=b:c"), ("main", "app")]
    {
        assert_eq!(options.property(&format!("jdk.module.{name}")).unwrap(), value);
    }
    assert_eq!(options.module_patches, [("m".into(), vec!["b".into(), "c".into()])]);
}

#[test]
fn input_arguments_are_normalised() {
    let options = parsed("-cp . -server -p lib -mx64m -noverify -showversion -Dx -XX:+UseG1GC Main");
    assert_eq!(options.input_arguments, ["--module-path=lib", "-Xmx64m", "-Xverify:none", "-Dx", "-XX:+UseG1GC"]);
}

#[test]
fn variables_surround_the_command_line() {
    let variables = [("_JAVA_OPTIONS", "-Dx=4"), ("JAVA_TOOL_OPTIONS", "-Dx='1 1'"), ("JDK_JAVA_OPTIONS", "-Dx=2")];
    let (options, notes) = parse_with(&variables, "-Dx=3 Main");
    let options = options.unwrap();
    assert_eq!(options.input_arguments, ["-Dx=1 1", "-Dx=2", "-Dx=3", "-Dx=4"]);
    assert_eq!(options.property("x").unwrap(), "4");
    let expected = [
        "NOTE: Picked up JDK_JAVA_OPTIONS: -Dx=2",
        "Picked up JAVA_TOOL_OPTIONS: -Dx='1 1'",
        "Picked up _JAVA_OPTIONS: -Dx=4",
    ];
    assert_eq!(notes, expected);
    for value in ["Main", "-jar", "--version", "-m app", "'open"] {
        let error = parse_with(&[("JDK_JAVA_OPTIONS", value)], "Main").0.unwrap_err();
        assert!(error.to_string().contains("JDK_JAVA_OPTIONS"), "{error}");
    }
}

#[test]
fn a_variable_is_split_at_any_white_space() {
    let options = parse_with(&[("JAVA_TOOL_OPTIONS", "-Da\r\n-Db\x0b-verbosegc\x0c")], "Main").0.unwrap();
    assert_eq!(options.input_arguments, ["-Da", "-Db", "-verbosegc"]);
    assert!(options.verbose_gc);
}

#[test]
fn a_heap_past_the_limit_is_refused() {
    assert!(parse_with(&[], "-Xmx64g -Xmx29g Main").0.is_ok());
    for (line, flag) in [("-Xmx30g Main", "-Xmx"), ("-Xms1t Main", "-Xms")] {
        let error = parse_with(&[], line).0.unwrap_err().to_string();
        assert_eq!(error, format!("the heap size ({flag}) is too large: give at most 29g"));
    }
}

#[test]
fn argument_files_quote_escape_and_continue() {
    let contents = "\u{feff}a\\b # note\r\n\"c d\"e 'f\\t\"#' \"g\\\r\n   h\" \"open\r\n'' lost#note\rlast";
    let words = words::split_argument_file(contents.as_bytes()).unwrap();
    assert_eq!(words, ["a\\b", "c de", "f\t\"#", "gh", "open", "", "last"]);
}

#[test]
fn argument_files_expand_up_to_the_program() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "lib Main @inner").unwrap();
    let options = parsed(&format!("-cp '@{}' @outer", file.path().display()));
    assert_eq!(options.arguments, ["@inner", "@outer"]);
    assert_eq!(parsed("@@Main").action, Action::Run(Program::Class("@Main".into())));
    assert_eq!(parsed("--disable-@files @Main").action, Action::Run(Program::Class("@Main".into())));
}

#[test]
fn bytes_that_are_not_utf8_survive() {
    let word = |bytes: &[u8]| OsString::from_vec(bytes.to_vec());
    let options = parse([word(b"-Dx=\xe9"), word(b"Main"), word(b"\xff")], &|_| None, &mut Vec::new()).unwrap();
    assert_eq!(options.property("x").unwrap(), word(b"\xe9"));
    assert_eq!(options.arguments, [word(b"\xff")]);
}

#[test]
fn assertions_keep_their_order() {
    let expected = Assertions {
        user: true,
        system: true,
        classes: vec![("a.B".into(), false), ("a.B".into(), true)],
        packages: vec![("a".into(), false), (String::new(), true)],
    };
    assert_eq!(parsed("-da -ea -esa -da:a.B -da:a... -enableassertions:a.B -ea:... Main").assertions, expected);
}

#[test]
fn sizes_take_units() {
    let options =
        parsed("-Xmx1g -XX:MaxHeapSize=2G -Xms0x100k -Xmn1m -XX:ThreadStackSize=512 -XX:MaxDirectMemorySize=1m");
    let expected = Memory {
        max_heap: Some(2 << 30),
        initial_heap: Some(256 << 10),
        young_heap: Some(1 << 20),
        thread_stack: Some(512 << 10),
        ..Memory::default()
    };
    assert_eq!(options.memory, expected);
    assert_eq!(options.property("sun.nio.MaxDirectMemorySize").unwrap(), "1048576");
}

#[test]
fn flags_choose_the_engine_before_the_property_and_the_variable() {
    for (variable, line, engine) in [
        ("shujit", "", Engine::default()),
        ("NONE", "", Engine::Interpreter),
        ("NONE", "-Djava.compiler=shujit", Engine::default()),
        ("shujit", "-Djava.compiler=none", Engine::Interpreter),
        ("NONE", "-Xint -Xengine:stitch", Engine::Stitch),
        ("NONE", "-Xint -Xcomp", Engine::default()),
        ("shujit", "-Xengine:stitch -Xint", Engine::Interpreter),
    ] {
        assert_eq!(parse_with(&[("JAVA_COMPILER", variable)], line).0.unwrap().engine, engine, "{variable} {line}");
    }
}

#[test]
fn our_own_flags() {
    let options = parsed("-Xcomp -Xstats:out.json -Xstress:gc=7 -Xintrinsics:off Main");
    assert!(options.compile_eagerly && options.disable_intrinsics);
    assert_eq!((options.stats, options.stress_gc.unwrap().get()), (Some(Stats::Json("out.json".into())), 7));
}

#[test]
fn errors_name_the_flag() {
    let lines = "-nonsense -Xmx1x -Xmx99999999999t -XX:Bare -XX:MaxRAMPercentage=101 -Xengine:steam -Xstress:gc=0 -cp -jar \
                 -m --add-opens -javaagent:a.jar -agentlib:jdwp -Xrunjdwp:x -Xshare:dump -Xlog:all";
    for line in lines.split(' ') {
        let error = parse_with(&[], line).0.unwrap_err().to_string();
        assert!(error.contains(line), "{line}: {error}");
    }
    for (line, cause) in [("-Xmx1k", "-Xmx"), ("-Xms2g -Xmx1g", "-Xms"), ("-Xss1", "-Xss"), ("@absent", "`absent`")] {
        assert!(parse_with(&[], line).0.unwrap_err().to_string().contains(cause), "{line}");
    }
    assert_eq!(parsed("-nonsense -XX:+IgnoreUnrecognizedVMOptions").action, Action::Nothing);
}
