//! A program's pack.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::process::Stdio;

use jvm_classfile::builder::{ClassBuilder, CodeBuilder};
use jvm_classfile::opcode::*;
use jvm_classfile::{access, known};
use jvm_home::{JdkHome, run_tool};

use crate::site::{DAMAGES, Site, assert_private, limit_file_size, output};

/// Prints `Answer`, which is on the class path or in the jar that `-Dplugin` names.
const PROBE: &str = r#"import java.net.*;
import java.nio.file.*;

public class Probe {
    public static void main(String[] args) throws Exception {
        String plugin = System.getProperty("plugin");
        ClassLoader loader = Probe.class.getClassLoader();
        if (plugin != null) {
            loader = new URLClassLoader(new URL[] {Path.of(plugin).toUri().toURL()});
        }
        try {
            // The first class of a package takes another way than the rest.
            System.out.println(loader.loadClass("First").getConstructor().newInstance());
            System.out.println(loader.loadClass("Answer").getConstructor().newInstance());
        } catch (LinkageError | ClassNotFoundException | IllegalMonitorStateException refusal) {
            System.out.println(refusal.getClass().getName());
        }
        if (Boolean.getBoolean("other")) {
            System.out.println(new java.text.SimpleDateFormat("yyyy").format(new java.util.Date(0)));
        } else {
            System.out.println(java.util.stream.Stream.of(2, 1).sorted().map(number -> "no. " + number).toList());
            System.out.println(Files.isDirectory(Path.of(".")));
        }
    }
}"#;

const ANSWER: &str = "public class Answer { public String toString() { return \"one\"; } }";

fn site() -> Site {
    let site = Site::new(PROBE);
    site.compile("lib", "First", "public class First { public String toString() { return \"first\"; } }");
    site.compile("lib", "Answer", ANSWER);
    site
}

/// Whether all but the classes that the VM spins came from a pack.
fn was_packed(site: &Site, flags: &[&str]) -> bool {
    const MOST_SPUN: f64 = 25.0;
    let classes = &site.figures(flags)["classes"];
    classes["loaded"].as_f64().unwrap() - classes["packed"].as_f64().unwrap() < MOST_SPUN
}

/// Gives a file other contents of the same size, in place and with the same time.
fn forge(site: &Site, name: &str, contents: &[u8]) {
    let (path, before) = (site.path(name), fs::metadata(site.path(name)).unwrap());
    assert_eq!(before.len(), contents.len() as u64);
    fs::write(&path, contents).unwrap();
    File::options().write(true).open(path).unwrap().set_modified(before.modified().unwrap()).unwrap();
}

fn jar(site: &Site, name: &str, flags: &[&str]) {
    let mut tool = JdkHome::find().unwrap().tool("jar");
    run_tool(tool.current_dir(site.path(".")).args(["-c", "-f", name]).args(flags).args(["-C", "lib", "."])).unwrap();
}

#[test]
fn a_method_that_must_be_checked_still_is() {
    let site = site();
    let mut class = ClassBuilder::new(access::PUBLIC, b"Answer", known::OBJECT);
    let mut code = CodeBuilder::new();
    code.op(ALOAD_0)
        .op_index(INVOKESPECIAL, class.pool.method(known::OBJECT, known::CONSTRUCTOR, b"()V", false))
        .op(RETURN);
    class.method(access::PUBLIC, known::CONSTRUCTOR, b"()V", &code.finish(1, 1).unwrap());
    // It returns with the monitor still entered.
    let mut code = CodeBuilder::new();
    code.bytes(&[ALOAD_0, MONITORENTER, ACONST_NULL, ARETURN]);
    class.method(access::PUBLIC, b"toString", b"()Ljava/lang/String;", &code.finish(1, 1).unwrap());
    fs::write(site.path("lib/Answer.class"), class.finish().unwrap()).unwrap();

    let flags = ["-cp", ".:lib"];
    site.first("pack", &flags);
    assert!(was_packed(&site, &flags));
    assert_eq!(site.agrees(&flags, |command| command).lines().nth(1), Some("java.lang.IllegalMonitorStateException"));
}

#[test]
fn a_class_that_is_changed_shadowed_or_gone_is_noticed() {
    let site = site();
    jar(&site, "stored.jar", &["--no-compress"]);
    jar(&site, "deflated.jar", &[]);
    let runs: [&[&str]; 4] =
        [&["-cp", ".:lib"], &["-cp", ".:stored.jar"], &["-cp", ".:deflated.jar"], &["-Dplugin=stored.jar"]];
    let all_say = |expected: &str| {
        for flags in runs {
            assert_eq!(site.agrees(flags, |command| command).lines().nth(1), Some(expected), "{flags:?}");
            site.cached("pack");
        }
    };
    all_say("one");
    assert!(runs.iter().all(|flags| was_packed(&site, flags)));
    all_say("one");

    site.compile("changed", "Answer", &ANSWER.replace("one", "two"));
    forge(&site, "lib/Answer.class", &fs::read(site.path("changed/Answer.class")).unwrap());
    jar(&site, "changed.jar", &["--no-compress"]);
    forge(&site, "stored.jar", &fs::read(site.path("changed.jar")).unwrap());
    jar(&site, "deflated.jar", &[]);
    all_say("two");

    fs::remove_file(site.path("lib/Answer.class")).unwrap();
    assert!(site.agrees(runs[0], |command| command).contains("ClassNotFoundException"));
    site.compile(".", "Answer", &ANSWER.replace("one", "shadow"));
    all_say("shadow");
}

#[test]
fn a_class_is_verified_again_when_those_round_it_change() {
    let (site, flags) = (site(), ["-cp", ".:lib"]);
    let answer = "public class Answer extends p.Base {
        static p.Base widen(Child child) { return child; }
        static void poke(p.Base other) { other.poke(); }
        public String toString() { return \"sound\"; }
    }";
    let (jdk, base) = (JdkHome::find().unwrap(), "package p; public class Base { public void poke() {} }");
    let compile_with_base = |class: &str, text: &str| {
        let source = site.path(&format!("{class}.java"));
        fs::write(&source, text).unwrap();
        run_tool(jdk.javac(&site.path("lib")).arg("-cp").arg(site.path("lib")).arg(source)).unwrap();
    };
    let says = |expected: &str| assert_eq!(site.agrees(&flags, |command| command).lines().nth(1), Some(expected));
    site.compile("lib", "Base", base);
    compile_with_base("Answer", &format!("{answer} class Child extends p.Base {{}}"));
    site.first("pack", &flags);
    assert!(was_packed(&site, &flags));
    says("sound");

    site.compile("lib", "Base", &base.replace("public void", "protected void"));
    says("java.lang.VerifyError");
    site.compile("lib", "Base", base);
    says("sound");
    site.compile("lib", "Child", "class Child {}");
    says("java.lang.VerifyError");
    fs::remove_file(site.path("lib/Child.class")).unwrap();
    says("java.lang.NoClassDefFoundError");
}

#[test]
fn classes_load_in_the_same_order() {
    let (site, flags) = (site(), ["-cp", ".:lib", "-verbose:class"]);
    let order = || {
        let log = output(&mut site.command(&flags));
        let after_boot = log.lines().skip_while(|line| !line.contains(" Probe source"));
        after_boot
            .filter(|line| !line.contains("/0x"))
            .map(|line| line.split(' ').nth(1).map(str::to_owned))
            .collect::<Vec<_>>()
    };
    let cold = order();
    assert_eq!(site.cached("pack").len(), 1);
    assert!(cold.len() > 10 && was_packed(&site, &flags));
    assert_eq!(order(), cold);
}

#[test]
fn it_holds_no_class_that_a_program_has_made_of_its_input() {
    let site = Site::new(
        r#"public class Probe extends ClassLoader {
        static class Template { public String toString() { return "0123456"; } }

        public static void main(String[] args) throws Exception {
            String template = new String(Probe.class.getResourceAsStream("Probe$Template.class").readAllBytes(), "8859_1");
            byte[] made = template.replace("0123456", System.getProperty("token")).getBytes("8859_1");
            new Probe().defineClass(null, made, 0, made.length, Probe.class.getProtectionDomain());
            String.format("%d classes make a pack", 50);
        }
    }"#,
    );
    assert_private(&site.first("pack", &["-Dtoken=hunter2"]), &["hunter2", "grüß", "boot imag"]);
}

#[test]
fn two_uses_of_a_program_settle_on_one_pack() {
    let (site, uses) = (Site::new(PROBE), [["-Dother=false"], ["-Dother=true"]]);
    let pack = site.first("pack", &uses[0]);
    assert!(!was_packed(&site, &uses[1]));
    site.cached("pack");
    let settled = fs::metadata(&pack).unwrap().ino();
    assert!(uses.iter().all(|flags| was_packed(&site, flags)));
    site.cached("pack");
    assert_eq!(fs::metadata(&pack).unwrap().ino(), settled);
}

#[test]
fn a_damaged_or_foreign_pack_is_passed_over_and_made_again() {
    let site = Site::new(PROBE);
    let pack = site.first("pack", &[]);
    for damage in DAMAGES {
        damage(&pack);
        assert!(!was_packed(&site, &[]));
        assert_eq!(site.cached("pack"), std::slice::from_ref(&pack));
        assert!(was_packed(&site, &[]));
    }
}

#[test]
fn a_killed_writer_or_a_full_disk_leaves_it_sound() {
    let site = Site::new(PROBE);
    let pack = site.first("pack", &[]);
    let half = fs::metadata(&pack).unwrap().len() / 2;
    File::options().write(true).open(&pack).unwrap().set_len(half).unwrap();
    fs::rename(&pack, pack.with_extension("pack.draft")).unwrap();

    site.agrees(&[], |command| limit_file_size(command, half));
    assert!(site.cached("pack").is_empty());
    assert_eq!(site.first("pack", &[]), pack);
    assert!(was_packed(&site, &[]));
}

#[test]
fn fifty_starts_at_once_leave_one_sound_image_and_pack() {
    let site = Site::new(PROBE);
    let runs: Vec<_> = (0..50).map(|_| site.command(&[]).stdout(Stdio::null()).spawn().unwrap()).collect();
    runs.into_iter().for_each(|mut run| assert!(run.wait().unwrap().success()));
    assert_eq!((site.cached("image").len(), site.cached("pack").len()), (1, 1));
    assert!(site.figures(&[])["boot"]["restored"] == 1 && was_packed(&site, &[]));
}

#[test]
fn without_sharing_there_is_no_cache() {
    let site = Site::new(PROBE);
    output(&mut site.command(&["-Xshare:off"]));
    assert!(!site.path("shujit").exists());
    site.first("pack", &[]);
    assert_eq!(site.figures(&["-Xshare:off"])["classes"]["packed"], 0);
}

#[test]
fn a_program_that_needs_little_beyond_the_boot_image_gets_no_pack() {
    let site = Site::new("public class Probe { public static void main(String[] args) { System.out.println(1); } }");
    for _cold_then_warm in 0..2 {
        output(&mut site.command(&[]));
        assert_eq!((site.cached("image").len(), site.cached("pack").len()), (1, 0));
    }
}
