//! The texts of `--help` and `--help-extra`.

use crate::engine::{ENGINES, Engine};

/// The text of `--help`.
pub fn usage() -> String {
    format!(
        "\
Usage: shujit [options] CLASS [arguments]
       shujit [options] -jar FILE [arguments]
       shujit [options] -m MODULE[/CLASS] [arguments]
       shujit [options] PROGRAM.java [arguments]

Runs a Java program as `java` does, on the class library of the JDK in JAVA_HOME or on PATH.

  -cp, --class-path PATH   folders and jars, separated by `:`; DIR/* means every jar in DIR
  -p, --module-path PATH   modules, and folders of modules
  --add-modules MODULES    resolve these modules too
  -DNAME=VALUE             set a system property
  -ea, -da[:CLASS|:PACKAGE...], -esa, -dsa
                           enable or disable assertions, in the program or in the JDK
  -XmxSIZE, -XssSIZE       limit the heap, or each thread's stack: 512k, 64m, 2g
  --enable-preview         allow the JDK's preview features
  --source VERSION         run a source file of any name, in that version of the language
  --list-modules, -d MODULE, --validate-modules, --dry-run
                           inspect the modules or load the main class, and stop
  -verbose:class|gc        report each class loaded, or each collection
  @FILE                    read arguments from a file
  --api-jar                print the path of a jar to compile hooks and remote objects against
  --version, --help        print, and stop
  -X, --help-extra         list the other options

{}",
        engines()
    )
}

/// The text of `--help-extra`.
pub fn extra_usage() -> String {
    format!(
        "\
{}  -Xint                    the same as -Xengine:interpreter
  -Xcomp                   compile each method before its first call
  -Xbatch                  wait for the optimiser, so that a run repeats
  -Xintrinsics:off         run library methods as they are written
  -Xstats[:FILE]           at exit, print what was compiled and collected, or write it as JSON
  -Xlog:jit                report code as it is compiled, deoptimised, invalidated and unloaded
  -Xperfmap                write /tmp/perf-PID.map, so that perf names compiled methods
  -Xcount                  have an interpreting engine count its instructions, for -Xstats
  -Xshare:off              neither use nor fill the cache of boot images and classes
  -Xstress:gc=N            collect and verify the heap every N allocations
  -Xstress:deopt           have optimised code deoptimise at random
  -XmnSIZE                 the size of the young generation, which otherwise adapts
  -XmsSIZE                 the initial size of the heap
  -Xbootclasspath/a:PATH   append to the boot loader's path
  -Xverify:all|remote|none verify all classes, all but the JDK's, or none
  -Xrs                     leave termination signals alone
  -XshowSettings[:SECTION] print settings, and go on
  --add-opens, --add-exports MODULE/PACKAGE=TARGETS
  --add-reads MODULE=TARGETS, --patch-module MODULE=PATH
  --limit-modules MODULES, --upgrade-module-path PATH, --enable-native-access MODULES
                           change the module graph
  -XX:...                  HotSpot's limits are obeyed, and its tuning flags ignored
",
        engines()
    )
}

fn engines() -> String {
    let lines = ENGINES.iter().map(|info| {
        let default = if info.engine == Engine::default() { " (default)" } else { "" };
        format!("  {:<24} {}{default}\n", info.flag(), info.summary)
    });
    lines.collect()
}
