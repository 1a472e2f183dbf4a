//! The harness itself: the stock JDK agrees with itself, and each kind of difference is noticed.

use std::fs;

use super::*;
use crate::header::Header;

const PROGRAM: &str = r#"
// test: exit 3
// test: stderr
public class Probe {
    public static void main(String[] args) throws Exception {
        System.out.println(System.getProperty("out"));
        System.err.println(System.getProperty("err"));
        new java.io.File(System.getProperty("file", "usual")).createNewFile();
        System.exit(Integer.getInteger("status", 3));
    }
}"#;

#[test]
fn each_difference_is_noticed() {
    let root = tempfile::tempdir().unwrap();
    let programs = root.path().join("programs");
    fs::create_dir_all(programs.join("area")).unwrap();
    fs::write(programs.join("area/Probe.java"), PROGRAM).unwrap();
    let java = JdkHome::find().unwrap().path().join("bin/java");
    let subject = Subject { executable: java, modes: Vec::new(), cache: root.path().join("cache") };
    let case = cases(&programs, &subject).unwrap().remove(0);
    let check = |flag: &str| {
        case.check(
            &subject.executable,
            &Mode { name: flag.into(), flags: vec![flag.into()], stresses_gc: false, area: "" },
        )
    };
    check("-Xint").unwrap();
    for (flag, complaint) in [
        ("-Dout=x", "standard output differs in line 1"),
        ("-Derr=x", "standard error differs in line 1"),
        ("-Dfile=x", "left the files"),
        ("-Dstatus=0", "ended with exit status: 0"),
    ] {
        let error = check(flag).unwrap_err().to_string();
        assert!(error.starts_with(complaint), "{error}");
    }
}

#[test]
fn headers_are_read_strictly() {
    let header = Header::parse("// test: flags -ea -Xmx8m\r\n// test: min-jdk 21\n// test: gc-stress 9\n").unwrap();
    let flags = vec!["-ea".into(), "-Xmx8m".into()];
    assert_eq!(header, Header { flags, min_jdk: 21, gc_stress: Some(9), ..Header::default() });
    assert!(Header::parse("// test: flag -ea").unwrap_err().to_string().contains("flag -ea"));
}
