//! Our benchmarks as a jar, and the reader of what they print. The Java sources are in `java/`.

#![forbid(unsafe_code)]

/// The jar. Its main class is `benchmarks.Main`.
pub const JAR: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/benchmarks.jar"));

/// One line of the jar's output under `--tsv`.
#[derive(Clone, Debug, PartialEq)]
pub struct Score {
    pub name: String,
    /// The speed, in `unit`: higher is better.
    pub value: f64,
    pub unit: String,
    /// What the benchmark computed. It is the same on every correct JVM.
    pub result: String,
    /// Under `--batches`, for each batch the seconds from the benchmark's start to its end, and its speed.
    pub batches: Vec<[f64; 2]>,
}

impl Score {
    /// Reads a line. Other output, such as a VM's own messages, gives `None`.
    pub fn parse(line: &str) -> Option<Self> {
        let [name, value, unit, result, ref batches @ ..] = line.split('\t').collect::<Vec<_>>()[..] else {
            return None;
        };
        let numbers = batches.iter().map(|number| number.parse().ok()).collect::<Option<Vec<f64>>>()?;
        let batches = numbers.as_chunks().0.to_vec();
        Some(Self { name: name.into(), value: value.parse().ok()?, unit: unit.into(), result: result.into(), batches })
    }
}
