//! Stitched code: source, bytecode, stack-cache states and snippets, side by side.

use jvm_classfile::instructions;
use shujit_stitch::journal::{Role, State};
use shujit_x64::{Blob, InlineCache};

use super::bytecode::{self, simple_name};
use super::machine::{Disassembler, Symbols, offset_label};
use super::recorder::Placed;
use super::source::{Sources, line_number};
use super::table::{Line, align};

const HEADINGS: [&str; 6] = ["bci", "bytecode", "state", "at", "machine code", "snippet"];
const HOT: usize = 0;
const COLD: usize = 1;

/// All that is known of one stitched method.
pub struct Listing<'a> {
    pub blob: &'a Blob,
    pub pieces: Vec<Placed>,
    pub sources: &'a Sources<'a>,
    pub symbols: &'a Symbols,
    /// Whether the program's run stitched it.
    pub was_stitched: bool,
}

impl Listing<'_> {
    pub fn render(&self) -> String {
        let (method, code) = (self.blob.code.method(), &mut self.disassembler());
        let (bytecode_bytes, code_bytes) = (method.bytecode().len(), self.blob.space.range().len());
        let mut lines =
            vec![Line::Text(format!("{method}: {bytecode_bytes} bytes of bytecode, {code_bytes} of stitched code"))];
        if !self.was_stitched {
            lines.push(Line::Text("It never got warm, so it was stitched for this listing and has not run.".into()));
        }
        lines.extend([Line::Text(String::new()), Line::of(HEADINGS)]);
        lines.extend(self.usual_path(code));
        for (position, placed) in self.pieces.iter().filter(|placed| !placed.piece.parts[COLD].is_empty()).enumerate() {
            lines.extend((position == 0).then(|| Line::Text("slow paths".into())));
            let bci = placed.piece.bci.map_or(String::new(), |bci| bci.to_string());
            lines.extend(beside([bci, String::new()], self.machine_rows(code, placed, COLD)));
        }
        align(&lines)
    }

    fn disassembler(&self) -> Disassembler {
        let mut caches = Vec::new();
        self.blob.code.inline_caches(&mut |cache| caches.push((std::ptr::from_ref(cache).addr(), "cache")));
        Disassembler::new(self.blob.space.range().start, self.blob.space.read(), self.symbols, caches)
    }

    /// Each instruction with its hot code. A source line comes before its first.
    fn usual_path(&self, code: &mut Disassembler) -> Vec<Line> {
        let method = self.blob.code.method();
        let mut pieces = self.pieces.iter().peekable();
        let mut end = self.blob.space.range().start;
        let mut rows_of = |bci: Option<usize>| {
            let mut rows = Vec::new();
            while let Some(placed) = pieces.next_if(|placed| placed.piece.bci <= bci) {
                rows.extend(self.machine_rows(code, placed, HOT));
                end = placed.piece.parts[HOT].end;
                if let Some(spare @ 1..) = pieces.peek().map(|next| next.piece.parts[HOT].start - end) {
                    let at = offset_label(end - self.blob.space.range().start);
                    rows.push([String::new(), at, format!("({spare} spare bytes)"), String::new()]);
                }
            }
            rows
        };
        let mut lines = beside([String::new(), "(entry)".into()], rows_of(None));
        let mut last_number = None;
        for (bci, instruction) in instructions(method.bytecode()) {
            if let Some(number) = line_number(method, bci).filter(|&number| last_number.replace(number) != Some(number))
            {
                lines.push(Line::Text(format!("line {number}{}", self.sources.quote(method.class(), number))));
            }
            lines.extend(beside([bci.to_string(), bytecode::text(method, bci, instruction)], rows_of(Some(bci))));
        }
        lines
    }

    /// The last four columns, for one part of a snippet.
    fn machine_rows(&self, code: &mut Disassembler, placed: &Placed, part: usize) -> Vec<[String; 4]> {
        let Placed { piece, is_patch } = placed;
        let instructions = code.read(piece.parts[part].clone()).into_iter();
        let mut rows: Vec<_> =
            instructions.map(|(at, text)| [String::new(), offset_label(at), text, String::new()]).collect();
        if rows.is_empty() {
            rows.push(Default::default());
        }
        let [state, _, text, note] = &mut rows[0];
        *note = format!("{:?}", piece.snippet());
        if part == HOT {
            *state = change(piece.states);
            match piece.role {
                Role::Work => {}
                Role::Transition => *note = "<transition>".into(),
                Role::Trampoline => *note += " <trampoline>",
                Role::Guard if text.starts_with("call") => {
                    (*text, *note) = ("call guard".into(), "<site: guarded>".into())
                }
                Role::Guard => (*text, *note) = ("test eax, ...".into(), "<site: guard retired>".into()),
                Role::CachedCall => *note += &format!(" <inline cache: {}>", self.receivers_at(piece.bci)),
            }
        }
        if *is_patch {
            *note += " <patched>";
        }
        rows
    }

    fn receivers_at(&self, bci: Option<usize>) -> String {
        let mut names = Vec::new();
        self.blob.code.inline_caches(&mut |cache: &InlineCache| {
            if Some(cache.bci.into()) == bci {
                names.extend(cache.receivers().map(|(class, _)| simple_name(class.name)));
                names.extend(cache.is_megamorphic().then(|| "and more".to_owned()));
            }
        });
        if names.is_empty() { "empty".into() } else { names.join(", ") }
    }
}

/// The two states by number, and the registers of the second, the top last.
fn change([entry, exit]: [State; 2]) -> String {
    let registers: String = exit.homes().iter().map(|home| format!(" {home:?}").to_lowercase()).collect();
    format!("{}>{}{registers}", entry.number(), exit.number())
}

/// Puts the first two columns beside the first of `rows`.
fn beside(mut left: [String; 2], mut rows: Vec<[String; 4]>) -> Vec<Line> {
    if rows.is_empty() {
        rows.push(Default::default());
    }
    let join = |[state, at, code, note]: [String; 4]| {
        let [bci, bytecode] = std::mem::take(&mut left);
        Line::of([bci, bytecode, state, at, code, note])
    };
    rows.into_iter().map(join).collect()
}
