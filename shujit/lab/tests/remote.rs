//! `shujit-lab remote` from the outside.

use std::process::Command;

#[test]
fn every_row_gets_its_figure() {
    let output = Command::new(env!("CARGO_BIN_EXE_shujit-lab")).args(["remote", "--seconds", "0"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let table = String::from_utf8(output.stdout).unwrap();
    let rows = [("Field read", "µs"), ("1 MB each way", "GB/s"), ("Kernels, other", "runs/s"), ("CPU of", "µs/s")];
    for (name, unit) in rows {
        assert!(table.lines().any(|line| line.starts_with(name) && line.contains(unit)), "{table}");
    }
}
