//! From counted stacks to a flame graph and a summary.

use std::collections::BTreeMap;
use std::io::{self, Write};

use inferno::flamegraph::color::{BackgroundColor, Color, PaletteMap};
use inferno::flamegraph::{self, Options};

use super::sampler::{INTERVAL_MICROSECONDS, Stacks};
use super::stack::{INLINED, INTERPRETER, NATIVE, VM};

const HOTTEST_METHODS: usize = 10;

const GREY: Color = Color::new(200, 200, 200);

/// How a tier is drawn.
struct Tier {
    name: &'static str,
    /// One of the four that inferno hides, so that a narrow frame has its room for the method.
    tag: char,
    colour_name: &'static str,
    colour: Color,
}

const TIERS: [Tier; 6] = [
    Tier { name: INTERPRETER, tag: 'i', colour_name: "orange", colour: Color::new(245, 176, 90) },
    Tier { name: shujit_stitch::TIER, tag: 'j', colour_name: "green", colour: Color::new(130, 205, 140) },
    Tier { name: shujit_optimize::TIER, tag: 'w', colour_name: "blue", colour: Color::new(125, 180, 240) },
    Tier { name: INLINED, tag: 'i', colour_name: "pale blue", colour: Color::new(185, 225, 245) },
    Tier { name: NATIVE, tag: 'k', colour_name: "purple", colour: Color::new(205, 160, 225) },
    Tier { name: VM, tag: 'k', colour_name: "grey", colour: GREY },
];

fn tier_of(frame: &str) -> &str {
    frame.rsplit_once('[').map_or(VM, |(_, tier)| tier.trim_end_matches(']'))
}

/// The tier whose code a frame is in.
fn engine_of(frame: &str) -> &str {
    Some(tier_of(frame)).filter(|&tier| tier != INLINED).unwrap_or(shujit_optimize::TIER)
}

/// A line for each stack, with its count.
pub fn folded(stacks: &Stacks) -> String {
    stacks.iter().map(|(stack, count)| format!("{stack} {count}\n")).collect()
}

/// Writes the flame graph, as SVG.
pub fn flame_graph(stacks: &Stacks, out: impl Write) -> io::Result<()> {
    let mut palette = PaletteMap::default();
    let mut label = |frame: &str| {
        let Some(tier) = TIERS.iter().find(|tier| tier.name == tier_of(frame)) else { return frame.to_owned() };
        let label = format!("{}_[{}]", frame.rsplit_once(" [").map_or(frame, |(method, _)| method), tier.tag);
        palette.insert(&label, tier.colour);
        label
    };
    let relabel =
        |(stack, &count): (&String, _)| (stack.split(';').map(&mut label).collect::<Vec<_>>().join(";"), count);
    let labelled: Stacks = stacks.iter().map(relabel).collect();
    // The frame under all others has no name.
    palette.insert("", GREY);
    let mut options = Options::default();
    options.title = "Processor time by method and tier".into();
    options.subtitle = Some(TIERS.map(|tier| format!("{}: {}", tier.name, tier.colour_name)).join(", "));
    options.bgcolors = Some(BackgroundColor::Flat(Color::new(u8::MAX, u8::MAX, u8::MAX)));
    options.palette_map = Some(&mut palette);
    flamegraph::from_lines(&mut options, folded(&labelled).lines(), out)
}

/// The share of each tier, and of the hottest methods, without what they call.
pub fn summary(stacks: &Stacks) -> String {
    let total: u64 = stacks.values().sum();
    let shares = |key: fn(&str) -> &str, most: usize| {
        let mut counts = BTreeMap::<&str, u64>::new();
        for (stack, count) in stacks {
            *counts.entry(key(stack.rsplit(';').next().unwrap_or_default())).or_default() += count;
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let line = |&(name, count): &(&str, u64)| format!("{:6.1}%  {name}\n", 100.0 * count as f64 / total as f64);
        counts.iter().take(most).map(line).collect::<String>()
    };
    let (tiers, methods) = (shares(engine_of, usize::MAX), shares(|frame| frame, HOTTEST_METHODS));
    let interval = INTERVAL_MICROSECONDS / 1000;
    format!("\n{total} samples, {interval} ms of processor time apart\n\n{tiers}\n{methods}")
}

#[test]
fn frames_have_the_colour_of_their_tier_and_names_stay_text() {
    let stacks = Stacks::from([("A.<b> [interpreter];A.run [stitch]".into(), 3), ("A.<b> [interpreter]".into(), 1)]);
    let mut svg = Vec::new();
    flame_graph(&stacks, &mut svg).unwrap();
    let svg = String::from_utf8(svg).unwrap();
    let frame = svg.split("<title>").find(|frame| frame.starts_with("A.run")).unwrap();
    assert!(frame.contains("rgb(130,205,140)"), "{frame}");
    assert!(svg.contains("A.&lt;b&gt;") && !svg.contains("<b>"));
    assert!(summary(&stacks).contains("  75.0%  stitch\n  25.0%  interpreter\n"));
}
