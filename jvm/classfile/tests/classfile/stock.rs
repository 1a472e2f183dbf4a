//! The stock JDK: its image, its compiler and its verdicts.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use jvm_classfile::JImage;
use jvm_home::{JdkHome, run_tool};
use tempfile::TempDir;

pub static JDK: LazyLock<JdkHome> = LazyLock::new(|| JdkHome::find().unwrap());
pub static IMAGE: LazyLock<JImage> = LazyLock::new(|| JImage::open(JDK.path().join("lib/modules")).unwrap());

/// The classes of one program from `java/`.
pub struct Program {
    name: &'static str,
    folder: TempDir,
}

impl Program {
    pub fn compile(name: &'static str, options: &[&str]) -> Program {
        let folder = TempDir::new().unwrap();
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/classfile/java/{name}.java"));
        run_tool(JDK.tool("javac").args(options).arg("-d").arg(folder.path()).arg(source)).unwrap();
        Program { name, folder }
    }

    pub fn main_class(&self) -> Vec<u8> {
        fs::read(self.folder.path().join(self.name).with_extension("class")).unwrap()
    }

    /// The lines that it prints.
    pub fn run(&self, options: &[&str], arguments: &[&str]) -> Vec<String> {
        let mut java = JDK.tool("java");
        let output = java
            .current_dir(&self.folder)
            .args(options)
            .args(["-cp", ".", self.name])
            .args(arguments)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).lines().map(str::to_owned).collect()
    }
}

/// What `Judge.java` says of each class when told to do `action`.
pub fn judge(action: &str, classes: &[Vec<u8>]) -> Vec<String> {
    let program = Program::compile("Judge", &[]);
    let framed = classes.iter().flat_map(|class| [&(class.len() as u32).to_be_bytes(), class.as_slice()].concat());
    fs::write(program.folder.path().join("cases"), framed.collect::<Vec<u8>>()).unwrap();
    // HotSpot's old verifier refuses some sound subroutines that its interpreter runs well.
    let options: &[&str] = if action == "run" {
        &["-Xint", "-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"]
    } else {
        &[]
    };
    let verdicts = program.run(options, &[action, "cases"]);
    assert_eq!(verdicts.len(), classes.len());
    verdicts
}
