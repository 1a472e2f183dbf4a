//! A boot image changes no result, takes nothing from the run that ordered it, and is passed over when it is bad.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use jdk_tests::isolate;
use jvm_home::{JdkHome, run_tool};
use tempfile::TempDir;

/// Prints what booting sets up.
const PROBE: &str = r#"import java.io.File;
import java.nio.file.Path;
import java.util.*;

public class Probe {
    public static void main(String[] args) throws Exception {
        System.out.println(new TreeMap<>(System.getProperties()));
        System.out.println(new File("a").getAbsolutePath() + " " + Path.of("a").toAbsolutePath() + " " + args[0]);
        System.out.println(Probe.class.getResource("Probe.class") + " " + new Object().hashCode());
        System.out.println(Thread.getAllStackTraces().keySet().stream().map(Thread::toString).sorted().toList());
        System.out.println(Locale.getDefault() + " " + TimeZone.getDefault().getID() + " " + new Thread().getId());
        java.lang.ref.ReferenceQueue<Object> queue = new java.lang.ref.ReferenceQueue<>();
        Object reference = new java.lang.ref.WeakReference<>(new Object(), queue);
        System.gc();
        System.out.println(queue.remove() == reference);
    }
}"#;

const PATIENCE: Duration = Duration::from_secs(120);

/// A folder with `Probe.class` and a cache of its own.
struct Site(TempDir);

impl Site {
    fn new() -> Self {
        let site = Self(TempDir::with_prefix("boot imagé ").unwrap());
        let (jdk, source) = (JdkHome::find().unwrap(), site.0.path().join("Probe.java"));
        fs::write(&source, PROBE).unwrap();
        run_tool(isolate(&mut jdk.javac(site.0.path()), &jdk).arg(source)).unwrap();
        site
    }

    fn command(&self, flags: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shujit"));
        isolate(&mut command, &JdkHome::find().unwrap())
            .env("XDG_CACHE_HOME", self.0.path())
            .current_dir(self.0.path());
        command.args(flags).arg("-cp").arg(self.0.path()).args(["Probe", "grüß"]).stdin(Stdio::null());
        command
    }

    /// The images that are whole, once no recorder is at work.
    fn images(&self) -> Vec<PathBuf> {
        let started = Instant::now();
        loop {
            let files: Vec<_> =
                fs::read_dir(self.0.path().join("shujit")).unwrap().map(|file| file.unwrap().path()).collect();
            if files.iter().all(|file| file.extension().unwrap() == "image") {
                return files;
            }
            assert!(started.elapsed() < PATIENCE, "{files:?}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    fn first_image(&self, flags: &[&str]) -> PathBuf {
        output(&mut self.command(flags));
        let [image] = self.images().try_into().unwrap();
        image
    }

    /// Runs with and without the cache, and checks that both print the same.
    #[track_caller]
    fn agrees(&self, flags: &[&str], vary: impl Fn(&mut Command) -> &mut Command) {
        let unshared = [flags, &["-Xshare:off"]].concat();
        assert_eq!(output(vary(&mut self.command(flags))), output(vary(&mut self.command(&unshared))));
    }

    fn was_restored(&self) -> bool {
        let figures = self.0.path().join("figures.json");
        output(&mut self.command(&[&format!("-Xstats:{}", figures.display())]));
        serde_json::from_reader::<_, serde_json::Value>(File::open(figures).unwrap()).unwrap()["boot"]["restored"] == 1
    }
}

#[track_caller]
fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn one_image_serves_other_folders_properties_and_engines() {
    let site = Site::new();
    let image = site.first_image(&["-Dtoken=hunter2", "-Djdk.proxyPassword=hunter2"]);
    let bytes = fs::read(&image).unwrap();
    for private in ["hunter2", "Probe gr", "boot imag"] {
        assert!(!bytes.windows(private.len()).any(|window| window == private.as_bytes()), "{private}");
    }
    assert_eq!(fs::metadata(&image).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(site.was_restored());
    site.agrees(&[], |command| command);
    site.agrees(&["-Xint", "-Dmine=é"], |command| command.current_dir("/usr").env("TZ", "Asia/Tokyo"));
    site.agrees(&["-Xstress:gc=500"], |command| command);
    assert_eq!(site.images(), [image]);
}

#[test]
fn what_shapes_a_boot_gets_an_image_of_its_own() {
    let site = Site::new();
    site.first_image(&[]);
    let flags = ["-Duser.language=fr", "-Duser.dir=/usr", "-Xmx40m", "--add-opens=java.base/java.lang=ALL-UNNAMED"];
    for (earlier, flag) in flags.into_iter().enumerate() {
        for _cold_then_warm in 0..2 {
            site.agrees(&[flag], |command| command);
            assert_eq!(site.images().len(), earlier + 2);
        }
    }
    site.agrees(&[], |command| command.env("LC_ALL", "C.utf8"));
    assert_eq!(site.images().len(), flags.len() + 2);
}

#[test]
fn a_damaged_or_foreign_image_is_passed_over_and_made_again() {
    let site = Site::new();
    let image = site.first_image(&[]);
    let flip_at = |share: usize| {
        move |image: &Path| {
            let mut bytes = fs::read(image).unwrap();
            let position = (bytes.len() - 1) * share / 100;
            bytes[position] ^= 1;
            fs::write(image, bytes).unwrap();
        }
    };
    let truncate = |image: &Path| File::options().write(true).open(image).unwrap().set_len(1 << 20).unwrap();
    let expose = |image: &Path| fs::set_permissions(image, fs::Permissions::from_mode(0o666)).unwrap();
    for damage in [&flip_at(0) as &dyn Fn(&Path), &flip_at(30), &flip_at(99), &flip_at(100), &truncate, &expose] {
        damage(&image);
        assert!(!site.was_restored());
        site.agrees(&[], |command| command);
        assert_eq!(site.images(), std::slice::from_ref(&image));
        assert!(site.was_restored());
    }
}

#[test]
fn a_cache_that_cannot_be_made_is_done_without() {
    let site = Site::new();
    fs::write(site.0.path().join("shujit"), "no folder").unwrap();
    site.agrees(&[], |command| command);
}

#[test]
fn fifty_starts_at_once_leave_one_sound_image() {
    let site = Site::new();
    let runs: Vec<_> = (0..50).map(|_| site.command(&[]).stdout(Stdio::null()).spawn().unwrap()).collect();
    runs.into_iter().for_each(|mut run| assert!(run.wait().unwrap().success()));
    assert_eq!(site.images().len(), 1);
    assert!(site.was_restored());
}
