//! Every engine agrees with the stock JDK on generated methods.
//!
//! `RANDOM_SEEDS=100..200` runs other programs. One that fails stays in the folder that the failure names.

use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use jdk_tests::{Outcome, isolate, random};
use jvm_home::{JdkHome, run_tool};

const SHUJIT: &str = env!("CARGO_BIN_EXE_shujit");
const METHODS: usize = 60;
const USUAL_SEEDS: Range<u64> = 0..4;

/// Each program runs in one mode of each row, so that four in a row meet all.
const COMPILING_MODES: [&[&str]; 3] = [
    &["-Xbatch"],
    &["-Xbatch -Xstress:deopt", "-Xbatch -Xstress:gc=5000", "-Xbatch -Xstress:deopt -XX:UseAVX=2", "-Xcomp"],
    &["-Xengine:stitch", "-Xengine:stitch -Xcomp -Xstress:gc=5000"],
];
/// Each program makes its brief series of calls in all of these.
const INTERPRETING_MODES: [&str; 4] =
    ["-Xengine:direct -Xstress:gc=1000", "-Xengine:token", "-Xengine:switch", "-Xint -Xstress:gc=1000"];

fn seeds() -> Range<u64> {
    let Ok(seeds) = env::var("RANDOM_SEEDS") else { return USUAL_SEEDS };
    let (first, end) = seeds.split_once("..").expect("RANDOM_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn every_engine_agrees_with_the_stock_jdk() {
    let jdk = JdkHome::find().unwrap();
    for seed in seeds() {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random-{seed}"));
        fs::create_dir_all(&folder).unwrap();
        let source = folder.join("Random.java");
        fs::write(&source, random::program(seed, METHODS)).unwrap();
        // It takes javac a third of the time on shujit, and tests that too.
        let javac = ["-m", "jdk.compiler/com.sun.tools.javac.Main"];
        run_tool(isolate(&mut Command::new(SHUJIT), &jdk).args(javac).arg(&source)).unwrap();
        let run = |vm: &mut Command| Outcome::of(isolate(vm, &jdk).arg("-cp").arg(&folder).arg("Random")).unwrap();

        let stock = run(jdk.tool("java").args(["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]));
        assert_eq!(stock.stdout.lines().count(), 2 * METHODS, "{stock:?}");
        let check = |flags: &str, expected: &Outcome| {
            if let Err(difference) = run(Command::new(SHUJIT).args(flags.split(' '))).check_against(expected, false) {
                panic!("{} under {flags}: {difference}", source.display());
            }
        };
        COMPILING_MODES.iter().for_each(|row| check(row[seed as usize % row.len()], &stock));
        let stdout = stock.stdout.split_inclusive('\n').filter(|line| line.starts_with("brief")).collect();
        let brief = Outcome { stdout, ..stock };
        INTERPRETING_MODES.iter().for_each(|flags| check(&format!("{flags} -Dcalls=0"), &brief));
        fs::remove_dir_all(folder).unwrap();
    }
}
