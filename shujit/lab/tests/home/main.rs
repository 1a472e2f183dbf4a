//! Drop-in homes: their programs, their `libjvm.so`, and what `shujit-lab home` will not overwrite.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use jdk_tests::{Outcome, isolate};
use jvm_home::{JdkHome, run_tool};
use tempfile::TempDir;

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/home");

fn jdk() -> JdkHome {
    JdkHome::find().and_then(|jdk| jdk.stock()).unwrap()
}

#[track_caller]
fn output(command: &mut Command) -> String {
    let outcome = Outcome::of(command).unwrap();
    assert!(outcome.status.success(), "{outcome:?}");
    outcome.stdout
}

/// A folder that holds a home with a spaced, non-ASCII name, and whatever a test makes.
struct Site(TempDir);

impl Site {
    fn new() -> Self {
        let site = Self(TempDir::new().unwrap());
        output(&mut site.make_home(&site.home()));
        site
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    fn home(&self) -> PathBuf {
        self.path("mein zuhause ü")
    }

    /// `JAVA_HOME` names the stock JDK, which a home's programs must not heed.
    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        isolate(&mut command, &jdk()).env("XDG_CACHE_HOME", self.path("cache"));
        command
    }

    fn make_home(&self, folder: &Path) -> Command {
        let mut lab = self.command(env!("CARGO_BIN_EXE_shujit-lab"));
        lab.arg("home").arg(folder);
        lab
    }

    fn tool(&self, name: &str) -> Command {
        self.command(self.home().join("bin").join(name))
    }

    fn compile_guest(&self) -> PathBuf {
        let classes = self.path("classes");
        output(self.tool("javac").arg("-d").arg(&classes).arg(Path::new(SOURCES).join("Guest.java")));
        classes
    }

    /// What `Guest` prints on shujit in this home.
    fn greeting(&self) -> String {
        format!("shujit {}\n", self.home().display())
    }
}

#[test]
fn its_tools_build_a_program_whose_forks_stay_on_shujit() {
    let site = Site::new();
    let (classes, jars) = (site.compile_guest(), site.path("jars"));
    fs::create_dir(&jars).unwrap();
    output(site.tool("jar").arg("cfe").arg(jars.join("guest.jar")).args(["Guest", "-C"]).arg(classes).arg("."));
    std::os::unix::fs::symlink(site.home().join("bin/java"), site.path("link")).unwrap();
    let forked = output(site.command(site.path("link")).arg("-jar").arg(jars.join("guest.jar")).arg("fork"));
    assert_eq!(forked, site.greeting().repeat(2));

    let mut javap = site.tool("javap");
    javap.env("JDK_JAVA_OPTIONS", "-nonsense").arg("-cp").arg(jars.join("*")).args(["-J--show-version", "Guest"]);
    let listing = output(&mut javap);
    assert!(listing.contains("shujit (build") && listing.contains("public class Guest"), "{listing}");
    assert!(fs::read_dir(site.path("cache/shujit")).unwrap().next().is_some(), "no boot image is made");
}

#[test]
fn it_replaces_only_what_it_has_made() {
    let site = Site::new();
    output(site.make_home(&site.home()).env("JAVA_HOME", site.home()));
    assert_eq!(JdkHome::open(&site.home()).unwrap().stock().unwrap(), jdk());

    let refuses = |folder: &Path, cause: &str| {
        let outcome = Outcome::of(&mut site.make_home(folder)).unwrap();
        assert!(outcome.status.code() == Some(1) && outcome.stderr.contains(cause), "{outcome:?}");
    };
    refuses(site.0.path(), "it is not empty");
    refuses(&site.path("a:b"), "`:`");
    for name in ["lib/classlist", "bin/mine"] {
        let file = site.home().join(name);
        let _may_be_absent = fs::remove_file(&file);
        fs::write(&file, "mine").unwrap();
        refuses(&site.home(), name);
        assert_eq!(fs::read(&file).unwrap(), b"mine");
        fs::remove_file(file).unwrap();
    }
    assert!(output(site.tool("java").arg("--version")).contains("shujit"));
}

#[test]
fn the_stock_launcher_takes_its_library() {
    let site = Site::new();
    let mut java = site.command(jdk().path().join("bin/java"));
    java.arg(format!("-XXaltjvm={}/lib/server", site.home().display())).arg("-cp").arg(site.compile_guest());
    assert_eq!(output(java.args(["Guest", "fork"])), site.greeting().repeat(2));
}

#[test]
fn a_program_that_was_linked_against_hotspot_hosts_it() {
    let (site, stock) = (Site::new(), jdk().path().to_owned());
    let mut cc = Command::new("cc");
    cc.args(["-Wall", "-Werror", "-pthread", "-o"]).arg(site.path("host")).arg(Path::new(SOURCES).join("host.c"));
    cc.arg("-I").arg(stock.join("include")).arg("-I").arg(stock.join("include/linux"));
    run_tool(cc.arg("-L").arg(stock.join("lib/server")).arg("-ljvm")).unwrap();
    let class_path = format!("-Djava.class.path={}", site.compile_guest().display());
    let host = |home: &Path, arguments: &[&str]| {
        let mut host = site.command(site.path("host"));
        Outcome::of(host.env("LD_LIBRARY_PATH", home.join("lib/server")).args(arguments).arg(&class_path)).unwrap()
    };
    let scenes: [&[&str]; 7] = [
        &["life", "-Dgreeting=hello", "-Xmx32m"],
        &["twice"],
        &["exit"],
        &["version"],
        &["lenient", "-Xnonsense"],
        &["crowded"],
        &["fault"],
    ];
    for scene in scenes {
        let (ours, theirs) = (host(&site.home(), scene), host(&stock, scene));
        assert_eq!((ours.stdout, ours.stderr, ours.status), (theirs.stdout, theirs.stderr, theirs.status), "{scene:?}");
    }
    let aborted = host(&site.home(), &["abort"]).stdout;
    assert!(aborted.contains("printed: FATAL ERROR in native method: 100% fatal\n"), "{aborted}");
    assert!(aborted.ends_with("abort hook\n"), "{aborted}");
    for (scene, cause) in [(["strict", "-Xnonsense"], "-Xnonsense"), (["blocked", "-Xmx32m"], "are in use")] {
        let refused = host(&site.home(), &scene);
        assert!(refused.stdout.ends_with("create -1\n") && refused.stderr.contains(cause), "{refused:?}");
    }
}
