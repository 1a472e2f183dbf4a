//! The manual pages.

use std::fs;
use std::process::Command;

#[test]
fn the_pages_hold_what_help_says() {
    let folder = tempfile::tempdir().unwrap();
    let pages = folder.path().join("man1");
    assert!(Command::new(env!("CARGO_BIN_EXE_shujit-lab")).arg("man").arg(&pages).status().unwrap().success());
    let page = |name: &str| fs::read_to_string(pages.join(name)).unwrap();
    assert!([r"\-Xengine:stitch", r"\-Xperfmap", "JAVA_HOME"].iter().all(|word| page("shujit.1").contains(word)));
    assert!(page("shujit-lab.1").contains(r"shujit\-lab\-home(1)"));
    assert!(page("shujit-lab-compare.1").contains(r"\-\-suite"));
}
