//! Which calls are inlined, and how.

use std::mem::replace;

use jvm_runtime::{Body, ClassState, Method, known};

use shujit_x64::has_intrinsic_entry;

use super::frame::Arm;
use super::parser::{Parser, new_frame};
use super::verdict::{Decision, Verdict};
use crate::ir::{Op, Scope, Type, Value};

const FORCE_INLINE: &[u8] = b"Ljdk/internal/vm/annotation/ForceInline;";
const DONT_INLINE: &[u8] = b"Ljdk/internal/vm/annotation/DontInline;";

/// A method of at most this many bytes costs less than a call to it.
const TRIVIAL_BYTES: usize = 12;
/// One of this size is inlined wherever it is not cold.
const SMALL_BYTES: usize = 40;
/// One of this size is inlined where it is hot.
const HOT_BYTES: usize = 330;
/// A method is not inlined if it took this many nodes when it was compiled itself, unless that may save an object.
const LARGE_NODES: u32 = 300;
/// With this many nodes in the graph, only small methods are inlined any more; with twice as many, only trivial ones.
pub const NODE_BUDGET: usize = 1500;
/// From here on, nothing is.
const NODE_LIMIT: usize = 20_000;
const DEEPEST: usize = 14;
/// For trivial and forced methods.
const DEEPEST_OF_ALL: usize = 64;
/// How often a method may be inlined in itself.
const RECURSIONS: usize = 1;
/// The same, for a small one.
const SMALL_RECURSIONS: usize = 3;

/// A site is cold below this frequency, and hot from the next on. Each goes with a least number of runs.
const WARM: (f32, f32) = (0.01, 8.0);
const HOT: (f32, f32) = (0.12, 100.0);

impl Parser<'_, '_> {
    /// Whether a method might be inlined at a hot site.
    pub fn is_small_enough(&self, method: &Method) -> bool {
        let is_intrinsic = || method.class().superclass.is_none();
        if method.body == Body::Bytecode { method.code().bytecode.len() <= HOT_BYTES } else { is_intrinsic() }
    }

    /// Tells a tool what becomes of the current call.
    pub fn note(&mut self, method: &'static Method, verdict: Verdict) -> Verdict {
        if let Some(decisions) = &mut self.decisions {
            let (depth, bci, frequency) = (self.callers.len(), self.frame.bci, self.build.frequency());
            decisions.push(Decision { depth, bci, method, frequency, verdict });
        }
        verdict
    }

    pub fn judge(&self, method: &'static Method, arguments: &[Value]) -> Verdict {
        let nodes = self.build.graph.node_count();
        let can_be_parsed = method.body == Body::Bytecode
            && method.class().state() != ClassState::Loaded
            && !has_intrinsic_entry(method);
        if !can_be_parsed {
            return Verdict::Opaque;
        } else if nodes > NODE_LIMIT {
            return Verdict::OverBudget;
        } else if self.callers.len() >= DEEPEST_OF_ALL {
            return Verdict::TooDeep;
        } else if method.has_annotation(DONT_INLINE) {
            return Verdict::Forbidden;
        }
        let frames = || self.callers.iter().chain([&self.frame]);
        // One method that serves many objects, as a lambda's or a method handle's does, is no recursion.
        let has_own_receiver =
            arguments.first().is_some_and(|&first| matches!(self.build.graph[first].op, Op::Object(_) | Op::New(_)));
        let is_adapter = method.is_hidden && has_own_receiver;
        let recursions = if is_adapter { 0 } else { frames().filter(|frame| frame.method == method).count() };
        let size = method.code().bytecode.len();
        if recursions > if size <= SMALL_BYTES { SMALL_RECURSIONS } else { RECURSIONS } {
            return Verdict::Recursive;
        }
        let frequency = self.build.frequency();
        let reaches = |(share, runs): (f32, f32)| frequency >= share && frequency * self.invocations >= runs;
        let may_save_object =
            || arguments.iter().any(|&argument| matches!(self.build.graph[argument].op, Op::New(_) | Op::Box(_)));
        let is_large = || self.sources.history.node_count(method) > LARGE_NODES * if may_save_object() { 2 } else { 1 };
        let is_for_exception = || method.is_constructor() && method.class().is_subtype_of(known::THROWABLE.loaded());
        let is_small = size <= SMALL_BYTES;
        match size {
            ..=TRIVIAL_BYTES => Verdict::Trivial,
            _ if method.has_annotation(FORCE_INLINE) => Verdict::Forced,
            _ if method.is_hidden && is_small => Verdict::Adapter,
            _ if is_for_exception() => Verdict::Exceptional,
            _ if frames().filter(|frame| !frame.method.is_hidden).count() > DEEPEST => Verdict::TooDeep,
            _ if size > HOT_BYTES => Verdict::TooLong,
            _ if !reaches(if is_small { WARM } else { HOT }) => Verdict::Cold,
            _ if nodes >= if is_small { 2 * NODE_BUDGET } else { NODE_BUDGET } => Verdict::OverBudget,
            _ if !is_small && self.sources.profile(method).is_none() => Verdict::Unprofiled,
            _ if is_large() => Verdict::TooLarge,
            _ if is_small => Verdict::Small,
            _ => Verdict::Hot,
        }
    }

    /// Parses `method` in place of a call to it.
    pub fn inline(&mut self, method: &'static Method, arguments: &[Value]) -> Vec<Arm> {
        self.build.objects.pin_all(|| vec![method.class()], |class| class);
        if !method.is_static() && self.build.type_of(arguments[0]).class.is_none() {
            self.build.refine(arguments[0], Type::verified(method.class()));
        }
        // The callee's first checks then go back to the call, and need no state for the callee.
        self.checkpoint();
        let scope = Scope { method, caller: Some(self.build.site) };
        let callee = new_frame(&mut self.build, self.sources, scope);
        self.bytecode_bytes += callee.code.bytecode.len();
        self.callers.push(replace(&mut self.frame, callee));
        self.enter(arguments);
        self.parse_body();
        let callee = replace(&mut self.frame, self.callers.pop().expect("it was pushed above"));
        self.build.site = self.frame.site();
        callee.returns
    }
}
