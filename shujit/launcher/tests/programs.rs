//! Runs the programs in `jdk-tests/` on every engine, and compares them with the stock JDK.

use std::path::Path;
use std::process::ExitCode;

use jdk_tests::{Mode, Subject};
use shujit::engine::{ENGINES, Engine};

fn main() -> anyhow::Result<ExitCode> {
    let mut modes = Vec::new();
    for engine in ENGINES {
        // These differ from `Direct` only in how they dispatch.
        let is_variant = matches!(engine.engine, Engine::Switch | Engine::Token);
        let area = if is_variant { "core/" } else { "" };
        let mut add = |suffix: &str, more: &[&str], stresses_gc| {
            let flags = [engine.flag()].into_iter().chain(more.iter().map(|&flag| flag.into())).collect();
            modes.push(Mode { name: format!("{}{suffix}", engine.name), flags, stresses_gc, area });
        };
        add("", &[], false);
        if !is_variant {
            add("+stress", &[], true);
        }
        if engine.compiles {
            add("+comp", &["-Xcomp"], false);
        }
        if engine.engine == Engine::Adaptive {
            add("+deopt", &["-Xbatch", "-Xstress:deopt"], false);
        }
    }
    // Otherwise a processor with AVX-512 would never run the narrower vector loops.
    let flags: Vec<String> = vec!["-Xengine:adaptive".into(), "-Xbatch".into(), "-XX:UseAVX=2".into()];
    modes.push(Mode {
        name: "adaptive+batch".into(),
        flags: flags[..2].to_vec(),
        stresses_gc: false,
        area: "optimizer/",
    });
    modes.push(Mode { name: "adaptive+avx2".into(), flags, stresses_gc: false, area: "optimizer/" });
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("jdk-tests");
    jdk_tests::run(Subject { executable: env!("CARGO_BIN_EXE_shujit").into(), modes, cache })
}
