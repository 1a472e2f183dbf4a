//! Lays a report out as text.

use super::report::{Report, Row};

/// The name and the unit, which are aligned left.
const LABEL_COLUMNS: usize = 2;

/// The table, with a line that explains it.
pub fn render(report: &Report) -> String {
    let mut heading = vec![String::new(); LABEL_COLUMNS];
    for runner in &report.runners {
        heading.extend([runner.clone(), String::new()]);
    }
    let lines: Vec<_> = [heading].into_iter().chain(report.rows.iter().map(cells)).collect();
    format!("{}\n{}\n", align(&lines), report.caption())
}

/// The labels, then a value and a ratio for each runner. The first runner's ratio, always 1, is left blank.
fn cells(row: &Row) -> Vec<String> {
    [row.name.clone(), row.unit.clone()]
        .into_iter()
        .chain((0..row.values.len()).flat_map(|index| row.texts(index)))
        .collect()
}

fn align(lines: &[Vec<String>]) -> String {
    let width = |column: usize| lines.iter().map(|cells| cells[column].chars().count()).max().unwrap_or(0);
    let mut text = String::new();
    for cells in lines {
        let padded =
            cells.iter().enumerate().map(|(column, cell)| match (column.checked_sub(LABEL_COLUMNS), width(column)) {
                (None, width) => format!("{cell:<width$}  "),
                (Some(figure), width) if figure % 2 == 0 => format!("{cell:>width$} "),
                (Some(_), width) => format!("{cell:>width$}   "),
            });
        text += padded.collect::<String>().trim_end();
        text.push('\n');
    }
    text
}

#[test]
fn ratios_above_one_are_better_in_both_directions() {
    let row = |name: &str, unit: &str, higher_is_better, values: [f64; 2]| Row {
        higher_is_better,
        ..Row::cost(name, unit, values.map(|value| vec![value]).into())
    };
    let report = Report {
        job: String::new(),
        machine: String::new(),
        jdk: "17.0.1".into(),
        runners: vec!["interpreter".into(), "stitch".into()],
        results_compared: true,
        rows: vec![row("Sieve", "runs/s", true, [80.0, 12_000.0]), row("Wall time", "s", false, [0.5, 0.04])],
    };
    let expected = "                   interpreter    stitch
Sieve      runs/s         80.0    12,000  150x
Wall time  s              0.50     0.040 12.5x

Ratios are to interpreter; above 1 is better. All results agree. JDK 17.0.1.
";
    assert_eq!(render(&report), expected);
}
