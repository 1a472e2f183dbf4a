//! The figures of a comparison. `--json` writes them as they stand here.

use serde::Serialize;

/// Every figure of one comparison.
#[derive(Debug, Serialize)]
pub struct Report {
    /// The version of the JDK that all runners used.
    pub jdk: String,
    pub runners: Vec<String>,
    /// Whether the runners' results were compared. If they differ, there is no report.
    pub results_compared: bool,
    pub rows: Vec<Row>,
}

/// One measure, on every runner.
#[derive(Debug, Serialize)]
pub struct Row {
    pub name: String,
    pub unit: String,
    pub higher_is_better: bool,
    /// In the order of [`Report::runners`].
    pub values: Vec<f64>,
}

impl Row {
    /// How many times better than the first runner the runner at `index` is.
    pub fn ratio(&self, index: usize) -> f64 {
        let ratio = self.values[index] / self.values[0];
        if self.higher_is_better { ratio } else { ratio.recip() }
    }
}
