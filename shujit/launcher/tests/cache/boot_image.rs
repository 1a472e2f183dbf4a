//! The boot image.

use std::fs;
use std::os::unix::process::CommandExt;

use rustix::process::{getpid, set_child_subreaper};

use crate::site::{DAMAGES, Site, assert_private, limit_file_size, output};

/// Prints what booting sets up.
const PROBE: &str = r#"import java.io.File;
import java.nio.file.Path;
import java.util.*;

public class Probe {
    public static void main(String[] args) throws Exception {
        System.out.println(new Object().hashCode() + " " + String.format("%,.2f %tH", 1234.5, 0L));
        System.out.println(new TreeMap<>(System.getProperties()));
        System.out.println(new File("a").getAbsolutePath() + " " + Path.of("a").toAbsolutePath() + " " + args[0]);
        System.out.println(Probe.class.getResource("Probe.class") + " " + Object.class.getResource("Object.class"));
        System.out.println(Thread.getAllStackTraces().keySet().stream().map(Thread::toString).sorted().toList());
        System.out.println(Locale.getDefault() + " " + TimeZone.getDefault().getID() + " " + new Thread().getId());
        java.lang.ref.ReferenceQueue<Object> queue = new java.lang.ref.ReferenceQueue<>();
        Object reference = new java.lang.ref.WeakReference<>(new Object(), queue);
        System.gc();
        System.out.println(queue.remove() == reference);
    }
}"#;

fn was_restored(site: &Site) -> bool {
    site.figures(&[])["boot"]["restored"] == 1
}

#[test]
fn one_image_serves_other_folders_properties_and_engines() {
    let site = Site::new(PROBE);
    let image = site.first(
        "image",
        &[
            "-Dtoken=hunter2",
            "-Djdk.proxyPassword=hunter2",
            "-Djava.naming.security.credentials=hunter2",
            "-Duser.token=hunter2",
        ],
    );
    assert_private(&image, &["hunter2", "Probe gr", "boot imag"]);
    assert!(was_restored(&site));
    site.agrees(&[], |command| command);
    site.agrees(&["-Xint", "-Dmine=é"], |command| command.current_dir("/usr").env("TZ", "Asia/Tokyo"));
    site.agrees(&["-Xstress:gc=500"], |command| command);
    assert_eq!(site.cached("image"), [image]);
}

#[test]
fn what_shapes_a_boot_gets_an_image_of_its_own() {
    let site = Site::new(PROBE);
    site.first("image", &[]);
    let flags = ["-Duser.language=fr", "-Duser.dir=/usr", "-Xmx40m", "--add-opens=java.base/java.lang=ALL-UNNAMED"];
    for (earlier, flag) in flags.into_iter().enumerate() {
        for _cold_then_warm in 0..2 {
            site.agrees(&[flag], |command| command);
            assert_eq!(site.cached("image").len(), earlier + 2);
        }
    }
    site.agrees(&[], |command| command.env("LC_ALL", "C.utf8"));
    assert_eq!(site.cached("image").len(), flags.len() + 2);
}

#[test]
fn a_damaged_or_foreign_image_is_passed_over_and_made_again() {
    let site = Site::new(PROBE);
    let image = site.first("image", &[]);
    for damage in DAMAGES {
        damage(&image);
        assert!(!was_restored(&site));
        site.agrees(&[], |command| command);
        assert_eq!(site.cached("image"), std::slice::from_ref(&image));
        assert!(was_restored(&site));
    }
}

#[test]
fn a_cache_that_cannot_be_made_is_done_without() {
    let site = Site::new(PROBE);
    fs::write(site.path("shujit"), "no folder").unwrap();
    site.agrees(&[], |command| command);
}

#[test]
fn a_program_that_may_write_no_file_runs() {
    let site = Site::new(PROBE);
    site.agrees(&[], |command| limit_file_size(command, 0));
    assert!(site.cached("image").is_empty());
}

#[test]
fn a_relative_home_gets_no_cache() {
    let site = Site::new(PROBE);
    site.agrees(&[], |command| command.env_remove("XDG_CACHE_HOME").env("HOME", "."));
    assert!(!site.path(".cache").exists());
}

#[test]
fn a_missing_temporary_folder_gets_no_image() {
    let site = Site::new(PROBE);
    // The recorder works in the root folder, which has one of this name.
    assert!(site.command(&["-Djava.io.tmpdir=tmp"]).output().unwrap().status.success());
    assert!(site.cached("image").is_empty());
}

#[test]
fn a_process_that_adopts_orphans_is_left_with_no_zombie() {
    let site = Site::new(
        r#"public class Probe {
        public static void main(String[] args) throws Exception {
            for (int i = 0; i < 1000 && ProcessHandle.current().children().count() > 0; i++) {
                Thread.sleep(100);
            }
            System.out.println(ProcessHandle.current().children().count());
        }
    }"#,
    );
    // As the first process of a container does.
    let adopt_orphans = || Ok(set_child_subreaper(Some(getpid()))?);
    let mut command = site.command(&[]);
    // SAFETY: setting a flag is safe after a fork.
    assert_eq!(output(unsafe { command.pre_exec(adopt_orphans) }), "0\n");
    assert_eq!(site.cached("image").len(), 1);
}

#[test]
fn a_program_can_still_choose_how_reflection_calls() {
    let site = Site::new(
        r#"public class Probe {
        public static void main(String[] args) throws Exception {
            System.setProperty("sun.reflect.noInflation", "true");
            System.setProperty("jdk.reflect.useNativeAccessorOnly", "true");
            Probe.class.getMethod("printCaller").invoke(null);
        }

        public static void printCaller() {
            System.out.println(new Throwable().getStackTrace()[1].getClassName());
        }
    }"#,
    );
    site.first("image", &[]);
    assert!(was_restored(&site));
    let caller = site.agrees(&[], |command| command);
    assert!(["GeneratedMethodAccessor1\n", "$NativeAccessor\n"].iter().any(|end| caller.ends_with(end)), "{caller}");
}

#[test]
fn an_image_fixes_no_seed_and_nothing_that_a_program_may_set_first() {
    let site = Site::new(
        r#"import java.util.*;

    public class Probe {
        public static void main(String[] args) {
            System.setProperty("user.timezone", "Asia/Tokyo");
            Locale.setDefault(Locale.GERMANY);
            System.out.printf("%,.2f %tH%n", 1234.5, 0L);
            System.out.println(java.util.concurrent.ThreadLocalRandom.current().nextLong());
            System.out.println(new SplittableRandom().nextLong());
            System.out.println(Math.random());
        }
    }"#,
    );
    site.first("image", &[]);
    assert!(was_restored(&site));
    let [first, second] = [(); 2].map(|()| output(&mut site.command(&[])));
    let alike: Vec<_> = first.lines().zip(second.lines()).filter(|(first, second)| first == second).collect();
    assert_eq!(alike, [("1.234,50 09", "1.234,50 09")]);
}
