//! Tells a tool what the optimiser has made of a method, and why. Nothing is recorded without one.

use std::ops::Range;
use std::sync::OnceLock;

use jvm_runtime::Method;

pub use crate::backend::Purpose;
use crate::backend::{Output, Role};
use crate::call_outs::Thunks;
use crate::history::Request;
use crate::ir::{Graph, Op};
pub use crate::parse::{Decision, Verdict};

/// A tool that reads code. None of its methods may collect or call the optimiser.
pub trait Listener: Sync {
    /// Whether it wants to hear of the compilations of `method`.
    fn wants(&self, method: &Method) -> bool;

    /// Whether only [`Adaptive::request`](crate::Adaptive::request) starts a compilation, and heat does not.
    fn holds_back(&self) -> bool;

    /// Hears of a compilation as it ends.
    fn compiled(&self, report: Report);
}

pub(crate) static LISTENER: OnceLock<&'static dyn Listener> = OnceLock::new();

/// Sets the process's listener, unless it has one.
pub fn listen(listener: &'static dyn Listener) {
    LISTENER.get_or_init(|| listener);
}

/// One compilation.
pub struct Report {
    /// What was compiled.
    pub method: &'static Method,
    /// The loop that the code starts at, if not at the method's entry.
    pub loop_bci: Option<u16>,
    /// Each call, before those that are inlined in it.
    pub decisions: Vec<Decision>,
    /// Each pass, with the text of the graph after it.
    pub graphs: Vec<(&'static str, String)>,
    /// `None` if the optimiser gave up.
    pub code: Option<MachineCode>,
}

/// What a compilation has given.
pub struct MachineCode {
    /// The address of its first byte.
    pub start: usize,
    /// A copy, since the code may be freed.
    pub bytes: Vec<u8>,
    /// They cover the bytes, in order.
    pub spans: Vec<Span>,
    /// The optimiser's own slow paths, by address.
    pub symbols: Vec<(usize, &'static str)>,
}

/// An instruction or two, or some data.
pub struct Span {
    /// Where it is.
    pub addresses: Range<usize>,
    /// What it is there for.
    pub purpose: Purpose,
    /// Whether it is out of line.
    pub is_cold: bool,
    /// Its method and bci, and those of the calls that it is inlined in. Empty if it belongs to no bytecode.
    pub frames: Vec<(&'static Method, u16)>,
    /// Its node, as the last graph has it.
    pub node: String,
}

impl Report {
    /// An empty one, if a listener wants it.
    pub(crate) fn wanted_for(Request { method, loop_bci }: Request) -> Option<Self> {
        let (decisions, graphs, code) = Default::default();
        LISTENER.get()?.wants(method).then_some(Self { method, loop_bci, decisions, graphs, code })
    }

    pub(crate) fn add_code(&mut self, graph: &Graph, output: &Output, start: usize, thunks: &Thunks) {
        let ends = output.marks.iter().skip(1).map(|mark| mark.offset).chain([output.code.size()]);
        let spans = output.marks.iter().zip(ends).map(|(mark, end)| {
            let (node, exists) = (&graph[mark.node], mark.node.exists());
            // A point comes after its call, and one byte into an instruction that may fault.
            let [call, fault] = [end, mark.offset + 1].map(|offset| output.points.at(offset));
            let purpose = match (call.map(|point| point.role), fault.map(|point| point.role)) {
                (Some(Role::Exit(reason)), _) => Purpose::Exit(reason.name()),
                (Some(Role::Call(_)), _) => Purpose::Call,
                (_, Some(_)) => Purpose::Trap,
                _ => match node.op {
                    Op::Guard(_, reason) if mark.purpose == Purpose::Branch => Purpose::Guard(reason.name()),
                    _ => mark.purpose,
                },
            };
            Span {
                addresses: start + mark.offset..start + end,
                purpose,
                is_cold: mark.is_cold,
                frames: node.site.chain(&graph.scopes).filter(|_| exists).collect(),
                node: if exists { graph.describe(mark.node).to_string() } else { String::new() },
            }
        });
        let (bytes, symbols) = (output.code.finish(start), thunks.names().to_vec());
        self.code = Some(MachineCode { start, bytes, spans: spans.collect(), symbols });
    }

    pub(crate) fn deliver(self) {
        LISTENER.get().expect("a report has a listener").compiled(self);
    }
}
