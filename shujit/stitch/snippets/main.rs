//! The build script: assembles every snippet for every entry state, and writes the table.

#![forbid(unsafe_code)]
#![allow(clippy::useless_conversion, reason = "dynasm converts every register that is a variable")]

#[macro_use]
#[path = "../src/table/finite.rs"]
mod finite;
#[path = "../src/table/op.rs"]
mod op;
#[path = "../src/table/row.rs"]
mod row;
#[path = "../src/table/state.rs"]
mod state;

#[macro_use]
mod snippet;
#[macro_use]
mod operands;
mod cache;

mod arithmetic;
mod control;
mod counting;
mod describe;
mod hooked;
mod moves;
mod objects;
mod shortcuts;

use std::collections::HashMap;
use std::path::PathBuf;
use std::{env, fs, io};

use finite::Finite;
use op::Op;
use row::{Arguments, Filling, Hole, Row};
use snippet::{Reference, Snippet};
use state::State;

/// The number of the row that a snippet with no meaning has.
const NO_ROW: u16 = u16::MAX;

/// What the rows have, each thing once.
#[derive(Default)]
struct Table {
    rows: Vec<Row>,
    bytes: Vec<u8>,
    holes: Vec<Hole>,
    routines: Vec<&'static str>,
    known_rows: HashMap<Row, u16>,
    known_bytes: HashMap<Vec<u8>, u32>,
    known_holes: HashMap<Vec<Hole>, u16>,
}

fn assemble(op: Op, entry: State, arguments: Arguments) -> Option<Snippet> {
    let mut snippet = Snippet::new(entry, arguments);
    describe::describe(&mut snippet, op).then_some(snippet)
}

/// Finds an argument's holes: the bytes that change when all its bits do.
fn argument_holes(op: Op, entry: State, blank: &[u8], argument: u8) -> Vec<Hole> {
    let arguments = std::array::from_fn(|index| if index == argument.into() { -1 } else { 0 });
    let probe = assemble(op, entry, arguments).expect("it assembled before").bytes();
    assert_eq!(probe.len(), blank.len(), "{op:?} changes with its arguments");
    let changed: Vec<u8> =
        (0..=u8::MAX).take(blank.len()).filter(|&at| blank[at as usize] != probe[at as usize]).collect();
    let filling = |length| match length {
        1 => Filling::Byte(argument),
        4 => Filling::Word(argument),
        8 => Filling::Wide(argument),
        _ => panic!("{op:?} has a hole of {length} bytes"),
    };
    changed.chunk_by(|left, right| left + 1 == *right).map(|run| Hole(run[0], filling(run.len()))).collect()
}

impl Table {
    fn routine(&mut self, name: &'static str) -> u8 {
        if !self.routines.contains(&name) {
            self.routines.push(name);
        }
        self.routines.iter().position(|&known| known == name).expect("it is listed") as u8
    }

    /// Returns the row's number.
    fn add(&mut self, op: Op, entry: State) -> u16 {
        let Some(snippet) = assemble(op, entry, Arguments::default()) else { return NO_ROW };
        let (code, hot_length, exit) = (snippet.bytes(), snippet.hot_length(), snippet.state());
        assert!(code.len() <= u8::MAX.into(), "{op:?} is too long");
        let arguments = 0..Arguments::default().len() as u8;
        let mut holes: Vec<Hole> = arguments.flat_map(|argument| argument_holes(op, entry, &code, argument)).collect();
        holes.extend(snippet.references().map(|(at, reference)| match reference {
            Reference::Routine(name) => Hole(at, Filling::Routine(self.routine(name))),
            Reference::Filled(filling) => Hole(at, filling),
        }));
        let (hole_count, cold_length) = (holes.len() as u8, (code.len() - hot_length) as u8);
        let bytes = *self.known_bytes.entry(code).or_insert_with_key(|code| {
            self.bytes.extend(code);
            (self.bytes.len() - code.len()) as u32
        });
        let holes = *self.known_holes.entry(holes).or_insert_with_key(|holes| {
            self.holes.extend(holes);
            (self.holes.len() - holes.len()) as u16
        });
        let row = Row { bytes, holes, hot_length: hot_length as u8, cold_length, hole_count, exit };
        *self.known_rows.entry(row).or_insert_with(|| {
            self.rows.push(row);
            u16::try_from(self.rows.len() - 1).expect("the rows are few")
        })
    }

    fn source(&self) -> String {
        let list = |name: &str, item: &str, items: Vec<String>| {
            format!("static {name}: [{item}; {}] = [\n{}\n];\n", items.len(), items.join(",\n"))
        };
        let row = |row: &Row| format!("{row:?}").replace(&format!("{:?}", row.exit), &format!("State({})", row.exit.0));
        list("ROWS", "Row", self.rows.iter().map(row).collect())
            + &list("HOLES", "Hole", self.holes.iter().map(|hole| format!("{hole:?}")).collect())
            + &list("ROUTINES", "usize", self.routines.iter().map(|name| format!("{name}.address()")).collect())
    }
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=snippets");
    let (mut table, mut index) = (Table::default(), Vec::new());
    for (number, op) in Op::all().into_iter().enumerate() {
        assert_eq!(op.number(), number);
        index.extend(State::ALL.iter().flat_map(|&entry| table.add(op, entry).to_le_bytes()));
    }
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    fs::write(folder.join("table.rs"), table.source())?;
    fs::write(folder.join("bytes"), table.bytes)?;
    fs::write(folder.join("index"), index)
}
