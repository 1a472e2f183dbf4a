//! What the optimiser's figures say of a hot loop. The programs in `jdk-tests/` check its results.

use std::fs;
use std::process::Command;

use jdk_tests::isolate;
use jvm_home::{JdkHome, run_tool};
use tempfile::TempDir;

/// The cast only ever meets null, so its class is never resolved.
const HOT: &str = "public class Hot {
    record Point(long x, long y) {}
    static final class Unused {}
    static Object nothing;

    public static void main(String[] args) {
        Point at = new Point(0, 1);
        for (int i = 0; i < 100_000_000; i++) at = new Point(at.y, at.x + ((Unused) nothing == null ? i : 0));
        System.out.println(at.x);
    }
}";

/// `sum` grows hot while its class is being initialised, and is called once more afterwards.
const HOT_WHILE_INITIALISING: &str = "public class Hot {
    static final class Table {
        static final int[] VALUES = new int[256];
        static final Table ONLY = new Table();

        static {
            for (int i = 0; i < 5000; i++) VALUES[i & 255] = ONLY.sum() & 1 ^ 1;
        }

        int sum() {
            int sum = 0;
            for (int i = 0; i < 256; i++) sum += VALUES[i] + 1;
            return sum;
        }
    }

    public static void main(String[] args) {
        System.out.println(Table.ONLY.sum() >= 256);
    }
}";

/// Runs the class `Hot` of `program`, and gives what it prints and the VM's figures.
fn run(program: &str, flags: &[&str]) -> (String, serde_json::Value) {
    let (jdk, folder) = (JdkHome::find().unwrap(), TempDir::new().unwrap());
    let (source, file) = (folder.path().join("Hot.java"), folder.path().join("stats.json"));
    fs::write(&source, program).unwrap();
    run_tool(isolate(&mut jdk.javac(folder.path()), &jdk).arg(source)).unwrap();
    let mut shujit = Command::new(env!("CARGO_BIN_EXE_shujit"));
    isolate(&mut shujit, &jdk).args(flags).arg(format!("-Xstats:{}", file.display()));
    let output = shujit.arg("-cp").arg(folder.path()).arg("Hot").output().unwrap();
    (String::from_utf8(output.stdout).unwrap(), serde_json::from_slice(&fs::read(file).unwrap()).unwrap())
}

#[test]
fn a_hot_loop_is_compiled_for_good() {
    let (printed, stats) = run(HOT, &[]);
    assert_eq!(printed, "2499999950000000\n");
    let figure = |subject: &str, name: &str| stats[subject][name].as_f64().unwrap();
    assert!(figure("optimize", "loop_entries") >= 1.0 && figure("optimize", "bytecode_bytes") > 0.0, "{stats}");
    assert!(figure("deoptimize", "unresolved") <= 4.0, "{stats}");
}

#[test]
fn code_that_waits_for_an_initialiser_is_given_up_after_it() {
    let (printed, stats) = run(HOT_WHILE_INITIALISING, &["-Xbatch"]);
    assert_eq!(printed, "true\n");
    assert_eq!(stats["deoptimize"]["unresolved"], 1, "{stats}");
}
