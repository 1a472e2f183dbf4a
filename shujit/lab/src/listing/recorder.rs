//! Keeps what the compilers tell of the chosen methods, while the program runs.

use std::ops::Range;
use std::sync::{Condvar, Mutex};

use jvm_runtime::meta::globals;
use jvm_runtime::{Class, Method};
use shujit_optimize::journal::{self as optimizer, Report};
use shujit_stitch::journal::{Listener, Piece};

use super::pattern::Pattern;

/// A snippet that is still in the code.
#[derive(Clone)]
pub struct Placed {
    pub piece: Piece,
    /// Whether it was written over earlier code.
    pub is_patch: bool,
}

pub struct Recorder {
    pub pattern: Pattern,
    classes: Mutex<Vec<&'static Class>>,
    /// In the order of their hot parts.
    pieces: Mutex<Vec<Placed>>,
    holds_optimizer_back: bool,
    reports: Mutex<Vec<Report>>,
    has_report: Condvar,
}

impl Recorder {
    pub fn new(pattern: Pattern, holds_optimizer_back: bool) -> Self {
        let (classes, pieces, reports, has_report) = Default::default();
        Self { pattern, classes, pieces, holds_optimizer_back, reports, has_report }
    }

    /// Waits until the optimiser has dealt with `method`.
    pub fn await_report(&self, method: &Method) {
        let is_missing = |reports: &mut Vec<Report>| !reports.iter().any(|report| report.method == method);
        drop(self.has_report.wait_while(self.reports.lock().unwrap(), is_missing));
    }

    /// Takes out the compilations of `method`, the oldest first.
    pub fn take_reports(&self, method: &Method) -> Vec<Report> {
        self.reports.lock().unwrap().extract_if(.., |report| report.method == method).collect()
    }

    /// The classes that the program has linked.
    pub fn classes(&self) -> Vec<&'static Class> {
        let mut classes = self.classes.lock().unwrap().clone();
        // Threads may race to link one.
        classes.sort_by_key(|class| (class.name, class.id()));
        classes.dedup();
        classes
    }

    /// The snippets that make up `code`.
    pub fn pieces_in(&self, code: Range<usize>) -> Vec<Placed> {
        let pieces = self.pieces.lock().unwrap();
        pieces[overlapping(&pieces, &code)].to_vec()
    }
}

/// The positions of the pieces whose hot parts lie in `room`, if only in part.
fn overlapping(pieces: &[Placed], room: &Range<usize>) -> Range<usize> {
    let first = pieces.partition_point(|placed| placed.piece.parts[0].start < room.start);
    first..pieces.partition_point(|placed| placed.piece.parts[0].start < room.end)
}

impl Listener for Recorder {
    fn class_linked(&self, class: &'static Class) {
        // No class is unloaded, so that the listing can read and name whatever the code refers to.
        globals().permanent().depend_on(class);
        self.classes.lock().unwrap().push(class);
    }

    fn wants(&self, method: &Method) -> bool {
        self.pattern.matches(method)
    }

    fn written(&self, room: Range<usize>, new: Vec<Piece>) {
        let mut pieces = self.pieces.lock().unwrap();
        let replaced = overlapping(&pieces, &room);
        let is_patch = !replaced.is_empty();
        pieces.splice(replaced, new.into_iter().map(|piece| Placed { piece, is_patch }));
    }
}

impl optimizer::Listener for Recorder {
    fn wants(&self, method: &Method) -> bool {
        self.pattern.matches(method)
    }

    fn holds_back(&self) -> bool {
        self.holds_optimizer_back
    }

    fn compiled(&self, report: Report) {
        self.reports.lock().unwrap().push(report);
        self.has_report.notify_all();
    }
}
