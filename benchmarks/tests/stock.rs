//! The benchmarks pass their own checks on the stock JVM.

use std::fs;
use std::process::Output;

use benchmarks::{JAR, Score};
use jvm_home::JdkHome;

fn run(arguments: &[&str]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("b.jar"), JAR).unwrap();
    JdkHome::find().unwrap().tool("java").current_dir(&folder).args(arguments).output().unwrap()
}

#[test]
fn every_benchmark_reports_a_score() {
    let output = run(&["-jar", "b.jar", "--tsv", "--seconds", "0", "linpack", "caffeine", "runtime", "virtual"]);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    let scores: Vec<_> = text.lines().map(|line| Score::parse(line).unwrap()).collect();
    let virtual_thread_scores = if JdkHome::find().unwrap().feature() >= 21 { 12 } else { 0 };
    assert_eq!(scores.len(), 3 + 7 + 18 + virtual_thread_scores);
    assert!(scores.iter().all(|score| score.value > 0.0 && score.value.is_finite()), "{text}");
}

#[test]
fn one_benchmark_runs_from_the_class_path() {
    let output = run(&["-cp", "b.jar", "benchmarks.Main", "--seconds", "0", "Linpack 100"]);
    let text = String::from_utf8(output.stdout).unwrap();
    assert_eq!(text.lines().count(), 1);
    assert!(["Mflops/s", " ms ", "residual", "precision 2.220e-16"].iter().all(|part| text.contains(part)), "{text}");
}

#[test]
fn an_unknown_name_is_an_error() {
    let output = run(&["-jar", "b.jar", "Seive"]);
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("Seive"));
}
