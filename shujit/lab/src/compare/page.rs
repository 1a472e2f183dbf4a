//! Lays a report out as one HTML page, which has no script and loads nothing.

use html_escape::encode_text;

use super::report::{Report, Row, figure, spread};

/// By runner. Okabe and Ito's colours, which the colour-blind can tell apart, with a darker yellow and a grey.
const COLOURS: [&str; 8] = ["#e69f00", "#56b4e9", "#cc79a7", "#b8a800", "#009e73", "#0072b2", "#8a8a8a", "#d55e00"];

/// The size of a warm-up chart, and the edges of its plot.
const WIDTH: f64 = 340.0;
const HEIGHT: f64 = 150.0;
const LEFT: f64 = 56.0;
const RIGHT: f64 = 326.0;
const TOP: f64 = 6.0;
const BOTTOM: f64 = 132.0;
/// The time axis starts at the first batch's end, divided by this.
const LEAD_IN: f64 = 2.0;

fn colour(runner: usize) -> &'static str {
    COLOURS[runner % COLOURS.len()]
}

/// The whole page.
pub fn render(report: &Report) -> String {
    let charts_of =
        |is_speed| report.rows.iter().filter(move |row| row.higher_is_better == is_speed).map(|row| bars(report, row));
    let key = |(index, name): (usize, &String)| {
        format!(r#"<span><b style="color:{}">&#9632;</b> {}</span> "#, colour(index), encode_text(name))
    };
    let legend: String = report.runners.iter().enumerate().map(key).collect();
    let sections = [
        section(
            "Speed",
            "Longer is better. A bar is the fastest batch, and its whisker spans the later half of the batches.",
            charts_of(true),
        ),
        section(
            "Costs",
            "Shorter is better. A bar is the median run, and its whisker spans all runs. Stock java does not tell its compile time.",
            charts_of(false),
        ),
        section(
            "Warm-up",
            &format!(
                r#"The speed of each batch as time passes, on logarithmic scales.<br><span class="legend">{legend}</span>"#
            ),
            report.rows.iter().filter_map(curves),
        ),
    ];
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>shujit-lab: {job}</title>
<style>{style}</style>
<h1>{job}</h1>
<p>{machine}<br>{caption}</p>
{sections}</html>
"#,
        job = encode_text(&report.job),
        style = include_str!("page.css"),
        machine = encode_text(&report.machine),
        caption = encode_text(&report.caption()),
        sections = sections.concat(),
    )
}

/// Nothing, if there are no charts.
fn section(title: &str, explanation: &str, charts: impl Iterator<Item = String>) -> String {
    match charts.collect::<String>() {
        charts if charts.is_empty() => charts,
        charts => format!("<h2>{title}</h2>\n<p>{explanation}</p>\n<div class=\"charts\">\n{charts}</div>\n"),
    }
}

fn chart(name: &str, unit: &str, content: &str) -> String {
    format!("<figure><h3>{} <small>{}</small></h3>{content}</figure>\n", encode_text(name), encode_text(unit))
}

/// A bar for each runner.
fn bars(report: &Report, row: &Row) -> String {
    let extents = row.values.iter().flatten().chain(row.spreads.iter().flatten().flatten());
    let longest = extents.copied().fold(f64::MIN_POSITIVE, f64::max);
    let percent = |value: f64| format!("{:.1}%", value / longest * 100.0);
    let line = |(index, name): (usize, &String)| {
        let ([value, ratio], width) = (row.texts(index), percent(row.values[index].unwrap_or(0.0)));
        let whisker = row.spreads[index].map_or(String::new(), |spread| {
            let ([least, most], [from, to]) = (spread.map(figure), spread.map(percent));
            format!(r#"<title>{least} to {most}</title><line x1="{from}" x2="{to}" y1="6" y2="6" stroke="black"/>"#)
        });
        let bar = format!(
            r#"<svg height="12"><rect width="{width}" height="12" fill="{}" opacity=".75"/>{whisker}</svg>"#,
            colour(index)
        );
        format!(r#"<tr><th>{}<td class="bar">{bar}<td>{value}<td>{ratio}"#, encode_text(name))
    };
    chart(
        &row.name,
        &row.unit,
        &format!("<table>{}</table>", report.runners.iter().enumerate().map(line).collect::<String>()),
    )
}

/// Each runner's speed over time, if the row has that. Both scales are logarithmic.
fn curves(row: &Row) -> Option<String> {
    let (times, speeds): (Vec<f64>, Vec<f64>) =
        row.warm_up.iter().flatten().map(|&[time, speed]| (time.log10(), speed.log10())).unzip();
    let ([first_end, latest], [slowest, fastest]) = (spread(&times)?, spread(&speeds)?);
    let (earliest, lowest, highest) = (first_end - LEAD_IN.log10(), slowest.floor(), fastest.floor() + 1.0);
    let height_of = |speed: f64| BOTTOM - (speed.log10() - lowest) / (highest - lowest) * (BOTTOM - TOP);
    let place_of = |time: f64| LEFT + (time.log10() - earliest) / (latest - earliest) * (RIGHT - LEFT);
    let powers = |from: f64, to: f64| (from.ceil() as i32..=to.floor() as i32).map(|power| 10f64.powi(power));
    let mut drawing = String::new();
    for speed in powers(lowest, highest) {
        let (level, label) = (height_of(speed), if speed < 100.0 { speed.to_string() } else { figure(speed) });
        drawing += &format!(r#"<path d="M{LEFT} {level:.1}H{RIGHT}" stroke="gainsboro"/>"#);
        drawing += &format!(r#"<text x="{LEFT}" y="{level:.1}" dx="-4" dy="3" text-anchor="end">{label}</text>"#);
    }
    let ticks = powers(earliest.floor(), latest).flat_map(|power| [1.0, 3.0].map(|digit| digit * power));
    for time in ticks.filter(|time| (earliest..=latest).contains(&time.log10())) {
        // In fewer bits, 3 times 0.1 is 0.3.
        let (place, label) = (place_of(time), time as f32);
        drawing += &format!(r#"<path d="M{place:.1} {TOP}V{BOTTOM}" stroke="whitesmoke"/>"#);
        drawing += &format!(r#"<text x="{place:.1}" y="{HEIGHT}" dy="-3" text-anchor="middle">{label} s</text>"#);
    }
    for (index, batches) in row.warm_up.iter().enumerate() {
        // A batch's speed holds from the end of the one before to its own.
        let step = |&[time, speed]: &[f64; 2]| format!("V{:.1}H{:.1}", height_of(speed), place_of(time));
        let Some(&[_, first]) = batches.first() else { continue };
        let path = format!("M{LEFT} {:.1}{}", height_of(first), batches.iter().map(step).collect::<String>());
        drawing += &format!(r#"<path d="{path}" fill="none" stroke="{}" stroke-width="1.5"/>"#, colour(index));
    }
    let (name, unit) = if row.higher_is_better { (&*row.name, &*row.unit) } else { ("Output", "lines/s") };
    Some(chart(name, unit, &format!(r#"<svg viewBox="0 0 {WIDTH} {HEIGHT}">{drawing}</svg>"#)))
}

#[test]
fn names_stay_text_and_bars_are_to_scale() {
    let markup = || String::from("</title><script>&");
    let row = Row::cost(&markup(), &markup(), vec![vec![1.0, 2.0, 4.0]]);
    let rows = vec![Row { warm_up: vec![vec![[0.5, 10.0], [1.0, 100.0]]], ..row }];
    let (job, machine, jdk, runners) = (markup(), markup(), markup(), vec![markup()]);
    let page = render(&Report { job, machine, jdk, runners, results_compared: true, rows });
    assert!(page.contains("&lt;script&gt;&amp;") && !page.contains("<script"));
    assert!(page.contains(r#"x1="25.0%" x2="100.0%""#) && page.contains(r#"<rect width="50.0%""#), "{page}");
    assert!(page.contains("M56 132.0V132.0H191.0V69.0H326.0"), "{page}");
}
