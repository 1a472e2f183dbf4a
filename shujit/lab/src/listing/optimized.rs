//! Optimised code: the inlining tree, the graph after each pass, and the instructions beside their bytecode.

use jvm_classfile::Instruction;
use jvm_runtime::{Body, Method};
use shujit_optimize::journal::{Decision, MachineCode, Purpose, Report, Span};

use super::bytecode::{self, member_name};
use super::machine::{Disassembler, Symbols, offset_label};
use super::source::{Sources, line_number};
use super::table::{Line, align};

/// One compilation of a method.
pub struct Listing<'a> {
    pub report: &'a Report,
    /// How many went before it from the same start. Their code was given up.
    pub earlier: usize,
    pub sources: &'a Sources<'a>,
    pub symbols: &'a Symbols,
}

fn name_of(method: &Method) -> String {
    member_name(method.class().name, method.name())
}

impl Listing<'_> {
    pub fn heading(&self) -> String {
        let Report { method, loop_bci, code, .. } = self.report;
        let start = loop_bci.map_or(String::new(), |bci| format!(", from the loop at {bci}"));
        let again = if self.earlier == 0 { String::new() } else { format!(", at attempt {}", self.earlier + 1) };
        align(&[Line::Text(match code {
            Some(code) => format!("{method}{start}: {} bytes of optimised code{again}", code.bytes.len()),
            None => format!("{method}{start}: the optimiser gave up{again}"),
        })])
    }

    pub fn inlining(&self) -> String {
        if self.report.decisions.is_empty() {
            return align(&[Line::text("It makes no call.")]);
        }
        let line = |&Decision { depth, bci, method, frequency, verdict }: &Decision| {
            let bytes = if method.body == Body::Bytecode { method.bytecode().len().to_string() } else { String::new() };
            let call = format!("{}{bci} {}", "| ".repeat(depth), name_of(method));
            Line::of([format!("{frequency:.3}"), call, bytes, verdict.to_string()])
        };
        let headings = Line::of(["runs", "bci and call", "bytes", "decision"]);
        align(&[headings].into_iter().chain(self.report.decisions.iter().map(line)).collect::<Vec<_>>())
    }

    pub fn passes(&self) -> String {
        let text = |(pass, graph): &(&str, String)| {
            let title = Line::Text(format!("after {pass}"));
            align(&[title].into_iter().chain(graph.lines().map(Line::text)).collect::<Vec<_>>())
        };
        self.report.graphs.iter().map(text).collect()
    }

    pub fn code(&self) -> String {
        let Some(MachineCode { start, bytes, spans, symbols }) = &self.report.code else { return String::new() };
        let mut code = Disassembler::new(*start, bytes.clone(), self.symbols, symbols.clone());
        let mut lines = vec![Line::of(["bci", "bytecode", "at", "machine code", "node"])];
        let (mut before, mut last_place, mut last_node): (Option<&Span>, Option<String>, Option<&String>) =
            Default::default();
        for span in spans {
            if span.is_cold && !before.is_some_and(|before| before.is_cold) {
                lines.push(Line::text("slow paths"));
            }
            if span.purpose == Purpose::Tail {
                lines.push(Line::text("where a frame goes if it is invalidated, or lacks a handler"));
            }
            if let Some(place) = self.place(span).filter(|place| Some(place) != last_place.as_ref()) {
                lines.push(Line::text(&*last_place.insert(place)));
            }
            let is_new = before.replace(span).is_none_or(|before| before.frames != span.frames);
            let mut left = if is_new { bytecode_of(span) } else { Default::default() };
            let is_own = !matches!(span.purpose, Purpose::Move | Purpose::Padding);
            let node = (is_own && last_node.replace(&span.node) != Some(&span.node)).then(|| span.node.clone());
            let mut note = node.into_iter().chain(mark(span.purpose)).collect::<Vec<_>>().join(" ");
            let addresses = span.addresses.clone();
            let rows = if span.purpose == Purpose::Data { code.read_data(addresses) } else { code.read(addresses) };
            for (at, text) in rows {
                let [bci, bytecode] = std::mem::take(&mut left);
                lines.push(Line::of([bci, bytecode, offset_label(at), text, std::mem::take(&mut note).trim().into()]));
            }
        }
        align(&lines)
    }

    /// The source line of a span, with the bci of each call that it is inlined in.
    fn place(&self, span: &Span) -> Option<String> {
        let (&(method, bci), callers) = span.frames.split_first()?;
        let path: Vec<String> = callers.iter().rev().map(|(_, bci)| bci.to_string()).collect();
        let inlined = (!path.is_empty()).then(|| format!("{}, inlined at {}", name_of(method), path.join(" > ")));
        let number = line_number(method, bci.into());
        let words: Vec<String> = inlined.into_iter().chain(number.map(|number| format!("line {number}"))).collect();
        let quote = number.map_or(String::new(), |number| self.sources.quote(method.class(), number));
        Some(if words.is_empty() { name_of(method) } else { words.join(", ") + &quote })
    }
}

/// The first two columns.
fn bytecode_of(span: &Span) -> [String; 2] {
    let Some(&(method, bci)) = span.frames.first() else { return Default::default() };
    [bci.to_string(), bytecode::text(method, bci.into(), Instruction::decode(method.bytecode(), bci.into()).0)]
}

fn mark(purpose: Purpose) -> Option<String> {
    Some(match purpose {
        Purpose::Work | Purpose::Branch => return None,
        Purpose::Guard(reason) => format!("<guard: {reason}>"),
        Purpose::Exit(reason) => format!("<deoptimise: {reason}>"),
        Purpose::Trap => "<may trap>".into(),
        _ => format!("<{purpose:?}>").to_lowercase(),
    })
}
