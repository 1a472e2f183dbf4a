//! The figures of a comparison. `--json` writes them as they stand here.

use indicatif::HumanCount;
use serde::Serialize;

/// Every figure of one comparison.
#[derive(Debug, Serialize)]
pub struct Report {
    /// What ran: the program's command line, or the names of benchmarks.
    pub job: String,
    /// The processor, memory, kernel and load.
    pub machine: String,
    /// The version of the JDK that all runners used.
    pub jdk: String,
    pub runners: Vec<String>,
    /// Whether the runners' results were compared. If they differ, there is no report.
    pub results_compared: bool,
    pub rows: Vec<Row>,
}

/// One measure, on every runner. Its lists are in the order of [`Report::runners`].
#[derive(Debug, Serialize)]
pub struct Row {
    pub name: String,
    pub unit: String,
    pub higher_is_better: bool,
    /// `None` where a runner does not tell.
    pub values: Vec<Option<f64>>,
    /// The least and the most that was measured, where there are several measurements.
    pub spreads: Vec<Option<[f64; 2]>>,
    /// The speed as the seconds pass: a benchmark's in its unit, and else in lines of output a second.
    pub warm_up: Vec<Vec<[f64; 2]>>,
}

impl Report {
    /// What to keep in mind when reading the figures.
    pub fn caption(&self) -> String {
        let agreement = if self.results_compared { "All results agree" } else { "Results were not compared" };
        format!("Ratios are to {}; above 1 is better. {agreement}. JDK {}.", self.runners[0], self.jdk)
    }
}

impl Row {
    /// A cost, as the median of each runner's measurements.
    pub fn cost(name: &str, unit: &str, measurements: Vec<Vec<f64>>) -> Self {
        let spreads = measurements.iter().map(|values| spread(values)).collect();
        let values = measurements.into_iter().map(median).collect();
        Self { name: name.into(), unit: unit.into(), higher_is_better: false, values, spreads, warm_up: Vec::new() }
    }

    /// How many times better than the first runner another is, if that can be said.
    pub fn ratio(&self, index: usize) -> Option<f64> {
        let ratio = self.values[index]? / self.values[0]?;
        Some(if self.higher_is_better { ratio } else { ratio.recip() }).filter(|ratio| index > 0 && ratio.is_normal())
    }

    /// A runner's value and ratio as text.
    pub fn texts(&self, index: usize) -> [String; 2] {
        let ratio = self.ratio(index).map_or(String::new(), |ratio| format!("{}x", figure(ratio)));
        [self.values[index].map_or("-".into(), figure), ratio]
    }
}

/// The least and the most of several values.
pub fn spread(values: &[f64]) -> Option<[f64; 2]> {
    let ends = values.iter().fold([f64::MAX, f64::MIN], |[least, most], &value| [least.min(value), most.max(value)]);
    (values.len() > 1).then_some(ends)
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    Some(f64::midpoint(*values.get(values.len() / 2)?, values[(values.len() - 1) / 2]))
}

/// At least three significant digits down to 1, and thousands separated.
pub fn figure(value: f64) -> String {
    match value {
        0.0 => "0".into(),
        ..0.1 => format!("{value:.3}"),
        ..10.0 => format!("{value:.2}"),
        ..100.0 => format!("{value:.1}"),
        _ => HumanCount(value.round() as u64).to_string(),
    }
}

#[test]
fn a_cost_is_the_median_with_the_spread() {
    let row = Row::cost("", "", vec![vec![9.0, 1.0, 2.0], vec![9.0, 1.0, 2.0, 4.0], vec![5.0], vec![]]);
    assert_eq!(row.values, [Some(2.0), Some(3.0), Some(5.0), None]);
    assert_eq!(row.spreads, [Some([1.0, 9.0]), Some([1.0, 9.0]), None, None]);
}
