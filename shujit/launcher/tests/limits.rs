//! Programs run on in a small code cache, and in little address space.

use std::fs;
use std::process::{Command, Output};

use jdk_tests::isolate;
use jvm_home::JdkHome;
use tempfile::TempDir;

/// Runs from source, so that the compiler's code passes through the cache as well.
const BUSY: &str = r#"import java.util.*;
import java.util.stream.*;

public class Busy {
    static long work(int seed) {
        TreeMap<String, Integer> counts = new TreeMap<>();
        for (int i = 0; i < 300; i++) {
            String text = String.format("%x-%s", seed * i, new java.math.BigDecimal(i).movePointLeft(2));
            for (String word : text.split("[-.]+")) counts.merge(word, 1, Integer::sum);
        }
        return counts.entrySet().stream().map(Object::toString).collect(Collectors.joining()).hashCode();
    }

    public static void main(String[] args) {
        System.out.println(IntStream.range(0, 500).parallel().mapToLong(Busy::work).sum());
    }
}"#;

/// Runs the program with `launcher`, and checks it against the stock JDK.
fn run_busy(mut launcher: Command) -> Output {
    let (jdk, folder) = (JdkHome::find().unwrap(), TempDir::new().unwrap());
    let source = folder.path().join("Busy.java");
    fs::write(&source, BUSY).unwrap();
    let [stock, own] =
        [&mut jdk.tool("java"), &mut launcher].map(|java| isolate(java, &jdk).arg(&source).output().unwrap());
    assert!(stock.status.success() && own.status.success(), "{}", String::from_utf8_lossy(&own.stderr));
    assert_eq!(own.stdout, stock.stdout);
    own
}

#[test]
fn a_full_code_cache_evicts_the_code_of_both_compilers() {
    for (engine, tiers) in [("stitch", &["stitch"][..]), ("adaptive", &["stitch", "optimize"])] {
        let mut shujit = Command::new(env!("CARGO_BIN_EXE_shujit"));
        shujit.args([&format!("-Xengine:{engine}"), "-XX:ReservedCodeCacheSize=150k", "-Xlog:jit"]);
        let log = String::from_utf8(run_busy(shujit).stderr).unwrap();
        for tier in tiers {
            assert!(log.lines().any(|line| line.contains(&format!("[{tier}] evicted"))), "{tier} in {engine}");
        }
    }
}

#[test]
fn four_gigabytes_of_address_space_are_enough() {
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"ulimit -v 4000000 && exec "$0" -Xlog:jit "$@""#, env!("CARGO_BIN_EXE_shujit")]);
    assert!(String::from_utf8(run_busy(shell).stderr).unwrap().contains("compiled"));
}

#[test]
fn too_little_address_space_is_named() {
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"ulimit -v 1000000 && exec "$0" -version"#, env!("CARGO_BIN_EXE_shujit")]);
    let output = isolate(&mut shell, &JdkHome::find().unwrap()).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stderr).unwrap().contains("ulimit -v"));
}
