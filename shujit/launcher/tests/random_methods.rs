//! Every engine agrees with the stock JDK on generated methods.
//!
//! `RANDOM_SEEDS=100..200` runs other programs. One that fails stays in the folder that the failure names.

use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use jdk_tests::{Outcome, isolate, random};
use jvm_home::{JdkHome, run_tool};
use shujit::engine::ENGINES;

const METHODS: usize = 30;
const USUAL_SEEDS: Range<u64> = 0..2;

fn seeds() -> Range<u64> {
    let Ok(seeds) = env::var("RANDOM_SEEDS") else { return USUAL_SEEDS };
    let (first, end) = seeds.split_once("..").expect("RANDOM_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

/// The flags of each way to run a program.
fn modes() -> Vec<Vec<String>> {
    let mut modes = Vec::new();
    for engine in ENGINES {
        let extras: &[&str] =
            if engine.compiles { &["-Xmixed", "-Xcomp", "-Xstress:gc=5000"] } else { &["-Xstress:gc=5000"] };
        modes.extend(extras.iter().map(|&extra| vec![extra.to_owned(), engine.flag()]));
    }
    modes
}

#[test]
fn every_engine_agrees_with_the_stock_jdk() {
    let jdk = JdkHome::find().unwrap();
    for seed in seeds() {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random-{seed}"));
        fs::create_dir_all(&folder).unwrap();
        let source = folder.join("Random.java");
        fs::write(&source, random::program(seed, METHODS)).unwrap();
        run_tool(isolate(&mut jdk.javac(&folder), &jdk).arg(&source)).unwrap();
        let run = |vm: &mut Command| Outcome::of(isolate(vm, &jdk).arg("-cp").arg(&folder).arg("Random")).unwrap();

        let stock = run(&mut jdk.tool("java"));
        assert_eq!(stock.stdout.lines().count(), METHODS, "{stock:?}");
        for flags in modes() {
            let outcome = run(Command::new(env!("CARGO_BIN_EXE_shujit")).args(&flags));
            if let Err(difference) = outcome.check_against(&stock, false) {
                panic!("{} under {flags:?}: {difference}", source.display());
            }
        }
        fs::remove_dir_all(folder).unwrap();
    }
}
