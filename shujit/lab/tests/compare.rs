//! `shujit-lab compare` from the outside, with shell scripts that play the VM.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use jvm_home::JdkHome;
use serde_json::Value;

/// A VM that drops `-Xengine` and `-Xstats`, and hands the rest to the stock `java`.
const STOCK: &str = r#"shift 2; exec "$JAVA_HOME/bin/java" "$@""#;

/// Gives the table and the JSON, or else the error.
fn compare(vm_script: Option<&str>, arguments: &str) -> Result<(String, Value), String> {
    let folder = tempfile::tempdir().unwrap();
    let mut lab = Command::new(env!("CARGO_BIN_EXE_shujit-lab"));
    lab.current_dir(&folder).env("JAVA_HOME", JdkHome::find().unwrap().path()).args(["compare", "--json", "out.json"]);
    if let Some(script) = vm_script {
        // Another process makes the executable: Linux refuses to run a file that a concurrent fork holds open.
        fs::write(folder.path().join("script"), format!("#!/bin/sh\n{script}\n")).unwrap();
        assert!(Command::new("cp").current_dir(&folder).args(["script", "vm"]).status().unwrap().success());
        fs::set_permissions(folder.path().join("vm"), fs::Permissions::from_mode(0o755)).unwrap();
        lab.args(["--vm", "./vm"]);
    }
    let output = lab.args(arguments.split(' ')).output().unwrap();
    let table = String::from_utf8(output.stdout).unwrap();
    if !output.status.success() {
        assert_eq!((output.status.code(), table.as_str()), (Some(1), ""));
        return Err(String::from_utf8(output.stderr).unwrap());
    }
    Ok((table, serde_json::from_slice(&fs::read(folder.path().join("out.json")).unwrap()).unwrap()))
}

#[test]
fn benchmarks_get_a_score_on_every_runner() {
    let (table, json) = compare(Some(STOCK), "--suite Sieve,Float --seconds 0").unwrap();
    assert!(table.contains("All results agree"), "{table}");
    assert_eq!(json["rows"][1]["name"], "Float");
    assert_eq!(json["rows"][1]["warm_up"][0][0][1], json["rows"][1]["values"][0], "the only batch is the fastest");
    assert_eq!(json["rows"][1]["values"].as_array().unwrap().len(), shujit::engine::ENGINES.len() + 2);
}

#[test]
fn a_program_gets_time_and_memory() {
    let (table, json) = compare(Some(STOCK), "--only java,stitch --runs 2 -- --version").unwrap();
    assert!(table.contains("Wall time") && table.contains("Ratios are to java;"), "{table}");
    let megabytes = json["rows"][1]["values"][0].as_f64().unwrap();
    assert!((10.0..1000.0).contains(&megabytes), "{json}");
}

#[test]
fn a_failing_program_gets_its_own_error() {
    let error = compare(Some(STOCK), "-- Absent").unwrap_err();
    assert!(error.contains("failed on java") && error.contains("ClassNotFoundException: Absent"), "{error}");
}

#[test]
fn different_output_is_an_error_unless_ignored() {
    let error = compare(Some("echo other"), "--only stitch,java -- --version").unwrap_err();
    assert!(error.contains("line 1") && error.contains(r#"stitch: "other\n""#), "{error}");
    let (table, _) = compare(Some("echo other"), "--only stitch,java --ignore-output -- --version").unwrap();
    assert!(table.contains("not compared"), "{table}");
}

#[test]
fn a_wrong_or_missing_benchmark_result_is_an_error() {
    let arguments = "--only java,stitch --suite Sieve --seconds 0";
    let error = compare(Some(r"printf 'Sieve\t1\truns/s\tresult 7\n'"), arguments).unwrap_err();
    assert!(error.contains("java: result 2262") && error.contains("stitch: result 7"), "{error}");
    assert!(compare(Some("true"), arguments).unwrap_err().contains("no score for Sieve"));
}

#[test]
fn only_an_engine_that_compiles_has_compile_time() {
    let (_, json) =
        compare(None, "--only interpreter,stitch,java --runs 1 --ignore-output -- -Xshare:off --version").unwrap();
    let times = &json["rows"][2]["values"];
    assert!(times[0] == 0.0 && times[1].as_f64() > Some(0.0) && times[2].is_null(), "{json}");
}

#[test]
fn register_code_dispatches_fewer_instructions() {
    let (table, json) = compare(None, "--count --ignore-output -- --version").unwrap();
    let [stack, register] = [0, 1].map(|runner| json["rows"][0]["values"][runner].as_f64().unwrap());
    assert!(0.0 < register && register < stack && table.contains("% fewer instructions"), "{table}");
}

#[test]
fn what_cannot_be_measured_is_refused() {
    let error = compare(None, "--only direct -- -Xint --version").unwrap_err();
    assert!(error.contains("pick the engine `interpreter`, so `direct` cannot be measured"), "{error}");
    let error = compare(None, "--seconds NaN").unwrap_err();
    assert!(error.contains("--seconds needs a finite number"), "{error}");
    assert!(compare(None, "--html .").unwrap_err().contains("cannot write .: it is a folder"));
}

#[test]
fn the_lab_is_its_own_vm() {
    let error = compare(None, "--only stitch -- -Xengine:steam").unwrap_err();
    assert!(error.contains("unknown engine in -Xengine:steam"), "{error}");
}
