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

#[test]
fn a_hot_loop_is_compiled_for_good() {
    let (jdk, folder) = (JdkHome::find().unwrap(), TempDir::new().unwrap());
    let (source, file) = (folder.path().join("Hot.java"), folder.path().join("stats.json"));
    fs::write(&source, HOT).unwrap();
    run_tool(isolate(&mut jdk.javac(folder.path()), &jdk).arg(source)).unwrap();
    let mut shujit = Command::new(env!("CARGO_BIN_EXE_shujit"));
    isolate(&mut shujit, &jdk).arg(format!("-Xstats:{}", file.display())).arg("-cp").arg(folder.path()).arg("Hot");
    assert_eq!(String::from_utf8(shujit.output().unwrap().stdout).unwrap(), "2499999950000000\n");

    let stats: serde_json::Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    let figure = |subject: &str, name: &str| stats[subject][name].as_f64().unwrap();
    assert!(figure("optimize", "loop_entries") >= 1.0 && figure("optimize", "bytecode_bytes") > 0.0, "{stats}");
    assert!(figure("deoptimize", "unresolved") <= 4.0, "{stats}");
}
