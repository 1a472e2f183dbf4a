//! `shujit-lab remote`: what remote objects cost on loopback, beside RMI on the stock `java`.

use std::ffi::OsString;
use std::fmt::Write;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, bail};
use benchmarks::Score;
use jvm_home::JdkHome;
use shujit::engine::Engine;
use shujit::options::Stream;

use crate::process;
use crate::runner::Runner;

/// The runs with and without remote objects take turns, and the best of each counts.
const KERNEL_TURNS: usize = 3;
const MICROSECONDS: f64 = 1e6;

/// The command line of `remote`.
#[derive(clap::Args)]
pub struct Arguments {
    /// The time that each measurement gets
    #[arg(long, default_value_t = 2.0)]
    seconds: f64,
    /// Measure this shujit executable instead of the built-in VM
    #[arg(long, value_name = "FILE")]
    vm: Option<PathBuf>,
}

/// A process that has said where it listens. It is killed when dropped.
struct Server {
    process: Child,
    address: String,
}

impl Server {
    fn start(mut command: Command) -> Result<Self> {
        let process = command.stdout(Stdio::piped()).spawn().context("cannot start a server")?;
        let (mut server, mut banner) = (Self { process, address: String::new() }, String::new());
        BufReader::new(server.process.stdout.as_mut().expect("it is piped")).read_line(&mut banner)?;
        server.address = banner.trim_end().strip_prefix("listening on ").context("a server did not start")?.into();
        Ok(server)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ended_already = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// What one run reported.
struct Scores(Vec<Score>);

impl Scores {
    fn of(command: Command) -> Result<Self> {
        let mut scores = Vec::new();
        process::measure(command, |line| scores.extend(Score::parse(String::from_utf8_lossy(line).trim_end())))?;
        Ok(Self(scores))
    }

    fn get(&self, name: &str) -> Result<f64> {
        self.0.iter().find(|score| score.name == name).map(|score| score.value).context(format!("no score for {name}"))
    }
}

/// Measures, and prints the table.
pub fn run(arguments: &Arguments) -> Result<()> {
    let (jdk, folder) = (JdkHome::find()?, tempfile::tempdir()?);
    let runners = Runner::all(&jdk, arguments.vm.as_deref())?;
    let named = |name| runners.iter().find(|runner| runner.name == name);
    let (Some(ours), Some(stock)) = (named(Engine::default().name()), named("java")) else { bail!("a JVM is missing") };
    let (jar, mut secret) = (folder.path().join("benchmarks.jar"), OsString::from("-Djitdo.secret="));
    fs::write(&jar, benchmarks::JAR)?;
    secret.push(folder.path().join("secret"));
    let command = |runner: &Runner, words: &[&str]| {
        let mut command = runner.command(&[secret.clone(), "-cp".into(), jar.clone().into()]);
        command.args(words).stdin(Stdio::null());
        command
    };
    let costs = |runner, class: &str, server: &Server| {
        let words = [class, &server.address, &server.process.id().to_string(), &arguments.seconds.to_string()];
        Scores::of(command(runner, &words)).with_context(|| format!("{class} failed"))
    };
    let rmi =
        costs(stock, "benchmarks.remote.RmiCosts", &Server::start(command(stock, &["benchmarks.remote.RmiServer"]))?)?;
    let node = Server::start(command(ours, &["jitdo.Node"]))?;
    let jitdo = costs(ours, "benchmarks.remote.JitdoCosts", &node)?;

    let seconds = (arguments.seconds / 4.0).to_string();
    let starts = [&["benchmarks.Main"][..], &["benchmarks.remote.BesideRemoteObjects", &node.address]];
    let mut kernels = [0.0f64; 2];
    for _ in 0..KERNEL_TURNS {
        for (best, start) in kernels.iter_mut().zip(starts) {
            let words = [start, &["--tsv", "--seconds", &seconds, "caffeine"]].concat();
            *best = best.max(Scores::of(command(ours, &words)).context("the kernels failed")?.get("Overall")?);
        }
    }
    Stream::Stdout.print(&format!(
        "{}\nOn loopback. JITDO is encrypted, RMI is not. JDK {}.\n",
        table(&jitdo, &rmi, kernels)?,
        jdk.version()
    ));
    Ok(())
}

fn table(jitdo: &Scores, rmi: &Scores, [plain, beside_remote]: [f64; 2]) -> Result<String> {
    let time = |per_second: f64| format!("{:.1} µs", MICROSECONDS / per_second);
    let mut rows = vec![["", "JITDO", "RMI", "ratio", "target"].map(String::from)];
    let mut add =
        |name: &str, ours, theirs, ratio, target: &str| rows.push([name.into(), ours, theirs, ratio, target.into()]);
    let rmi_calls = rmi.get("Call")?;
    for name in ["Call", "Field read", "Array element"] {
        let speed = jitdo.get(name)?;
        add(name, time(speed), time(rmi_calls), format!("{:.1}x", speed / rmi_calls), "3x");
    }
    let [ours, theirs] = [jitdo.get("1 MB each way")?, rmi.get("1 MB each way")?];
    add(
        "1 MB each way",
        format!("{ours:.2} GB/s"),
        format!("{theirs:.2} GB/s"),
        format!("{:.1}x", ours / theirs),
        "2x",
    );
    let (speed, none) = (|runs: f64| format!("{runs:.0} runs/s"), String::new);
    add("Kernels, no hook in use", speed(plain), none(), none(), "");
    add(
        "Kernels, other classes remote",
        speed(beside_remote),
        none(),
        format!("{:.3}x", beside_remote / plain),
        "0.97x",
    );
    let [ours, theirs] = [jitdo.get("Idle")?, rmi.get("Idle")?].map(|share| format!("{share:.0} µs/s"));
    add("CPU of an idle node", ours, theirs, none(), "0");
    let mut text = String::new();
    for [name, ours, theirs, ratio, target] in rows {
        writeln!(text, "{}", format!("{name:<30}{ours:>14}{theirs:>14}{ratio:>9}{target:>9}").trim_end())?;
    }
    Ok(text)
}
