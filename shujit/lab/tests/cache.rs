//! `shujit-lab cache`.

use std::fs;
use std::process::Command;

#[test]
fn it_lists_the_files_and_clears_them() {
    let home = tempfile::tempdir().unwrap();
    let cache = |flags: &[&str]| {
        let mut lab = Command::new(env!("CARGO_BIN_EXE_shujit-lab"));
        let output = lab.env("XDG_CACHE_HOME", home.path()).arg("cache").args(flags).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    assert!(cache(&[]).contains(": 0 files"));
    let (folder, names) = (home.path().join("shujit"), ["boot-1.image", "program-2.pack"]);
    fs::create_dir(&folder).unwrap();
    names.iter().for_each(|name| fs::write(folder.join(name), [0; 1024]).unwrap());
    let listing = cache(&[]);
    assert!(names.iter().all(|name| listing.contains(name)) && listing.contains("2 files, 2.00 KiB"), "{listing}");
    assert!(cache(&["--clear"]).contains(": 0 files"));
    assert_eq!(fs::read_dir(folder).unwrap().count(), 0);
}

#[test]
fn a_reader_that_has_gone_is_no_failure() {
    let (folder, (_, pipe)) = (tempfile::tempdir().unwrap(), std::io::pipe().unwrap());
    let mut lab = Command::new(env!("CARGO_BIN_EXE_shujit-lab"));
    assert!(lab.arg("cache").env("XDG_CACHE_HOME", folder.path()).stdout(pipe).status().unwrap().success());
}
