//! The parser's state, how it starts, and the frame states that it leaves for deoptimisation.

use jvm_classfile::{BasicType, Kind, descriptor};
use jvm_runtime::hooks::Unhooked;
use jvm_runtime::{Method, Resume};
use shujit_stitch::Profile;

use super::frame::Frame;
use super::sources::Sources;
use super::verdict::Decision;
use crate::build::{Builder, Objects, Test};
use crate::ir::{Access, Graph, Op, Place, Reason, Scope, Site, Type, Value};

/// A method that needs more nodes than this stays as it is.
const MOST_NODES: usize = 60_000;
/// After this many deoptimisations of a method, its untaken branches are compiled too.
const DEOPTIMIZATIONS_BEFORE_CAUTION: u32 = 6;
const FIRST_CAPACITY: usize = 1024;

/// What parsing gives.
pub struct Parsed {
    pub graph: Graph,
    /// The methods that it takes to have no overrider.
    pub leaf_methods: Vec<&'static Method>,
    /// The size of the methods, each as often as it was parsed.
    pub bytecode_bytes: usize,
}

pub(super) struct Parser<'a, 't> {
    pub build: Builder<'a, 't>,
    pub sources: &'a mut Sources,
    pub frame: Frame,
    /// The frames that it is inlined in, the outermost first.
    pub callers: Vec<Frame>,
    pub leaf_methods: Vec<&'static Method>,
    pub bytecode_bytes: usize,
    /// How often the outermost method has been called.
    pub invocations: f32,
    pub is_cautious: bool,
    /// Where to note what becomes of each call, if a tool asks.
    pub decisions: Option<&'a mut Vec<Decision>>,
}

/// Parses `method` from its start, or from the loop header `loop_bci`. `None` if it is too large, or
/// if it is synchronized on what may be hooked.
pub fn parse(
    objects: &mut Objects<'_>,
    sources: &mut Sources,
    method: &'static Method,
    loop_bci: Option<usize>,
    decisions: Option<&mut Vec<Decision>>,
) -> Option<Parsed> {
    // Its own lock is taken before anything could guard it.
    if method.is_synchronized() && !method.is_static() && !objects.assume(Unhooked::Instances(method.class())) {
        return None;
    }
    let mut build = Builder::new(objects, FIRST_CAPACITY);
    let frame = new_frame(&mut build, sources, Scope { method, caller: None });
    let mut parser = Parser {
        build,
        is_cautious: sources.history.deoptimizations(method) >= DEOPTIMIZATIONS_BEFORE_CAUTION,
        sources,
        invocations: frame.scale.recip(),
        bytecode_bytes: frame.code.bytecode.len(),
        frame,
        callers: Vec::new(),
        leaf_methods: Vec::new(),
        decisions,
    };
    match loop_bci {
        Some(bci) => parser.start_at_loop(bci),
        None => parser.start_at_entry(),
    }
    parser.parse_body();
    let is_complete = !parser.is_too_large();
    let Parser { build, leaf_methods, bytecode_bytes, .. } = parser;
    is_complete.then_some(Parsed { graph: build.graph, leaf_methods, bytecode_bytes })
}

/// A frame with no values yet, for a method that is entered at the builder's frequency.
pub(super) fn new_frame(build: &mut Builder<'_, '_>, sources: &mut Sources, scope: Scope) -> Frame {
    let (method, profile) = (scope.method, sources.profile(scope.method));
    let code = method.code();
    build.graph.scopes.push(scope);
    Frame {
        method,
        code,
        outline: sources.outline(method),
        stitched: sources.stitcher.code_of(method),
        profile,
        traps: sources.history.traps(method),
        scope: (build.graph.scopes.len() - 1) as u16,
        scale: build.frequency() / profile.map_or(1, Profile::invocations).max(1) as f32,
        is_protected: method.is_synchronized() || scope.caller.is_some_and(|call| call.is_protected),
        bci: 0,
        next_bci: 0,
        locals: vec![Value::NONE; code.max_locals.into()],
        stack: Vec::new(),
        popped: Vec::new(),
        lock: Value::NONE,
        calling_state: Value::NONE,
        last_gap: None,
        pending: Vec::new(),
        returns: Vec::new(),
    }
}

impl Parser<'_, '_> {
    pub fn is_too_large(&self) -> bool {
        self.build.graph.node_count() > MOST_NODES || self.build.graph.scopes.len() >= u16::MAX.into()
    }

    fn parameter(&mut self, index: usize, kind: Kind) -> Value {
        self.build.append(Op::Parameter(index as u16), Builder::passed_as(kind), &[], Value::NONE)
    }

    fn start_at_entry(&mut self) {
        let method = self.frame.method;
        let receiver = (!method.is_static()).then(|| Type::verified(method.class()).non_null());
        let declared = descriptor::parameters(method.descriptor()).map(|field| Type::declared(method.class(), field));
        let kinds = method.argument_types().iter().filter_map(|basic_type| basic_type.kind());
        let parameters: Vec<Value> =
            kinds.clone().enumerate().map(|(index, kind)| self.parameter(index, kind)).collect();
        // The verifier lets any int into a narrower parameter.
        for (&parameter, known) in parameters.iter().zip(receiver.into_iter().chain(declared)) {
            if self.build.kind(parameter) == Kind::Ref {
                self.build.graph.declare(parameter, known);
            }
        }
        let arguments: Vec<Value> =
            kinds.zip(parameters).map(|(kind, bits)| self.build.reinterpret(kind, bits)).collect();
        self.enter(&arguments);
        self.poll();
    }

    /// The arguments are those of `Compiler::loop_entry`.
    fn start_at_loop(&mut self, bci: usize) {
        let method = self.frame.method;
        let [slots, _, lock] =
            [(0, Kind::Long), (1, Kind::Int), (2, Kind::Ref)].map(|(at, kind)| self.parameter(at, kind));
        let kinds = method.slot_kinds().at(bci).expect("the loop was reached");
        self.move_to(bci);
        let mut read = |slot: usize, kind: Kind| {
            let stored = [BasicType::Int, BasicType::Long, BasicType::Float, BasicType::Double, BasicType::Object];
            let access = Access::new(Place::ANY, stored[kind as usize], (slot * size_of::<u64>()) as i32);
            self.build.load(access, slots, Value::NONE)
        };
        let locals =
            kinds.locals.iter().enumerate().map(|(slot, kind)| kind.map_or(Value::NONE, |kind| read(slot, kind)));
        self.frame.locals = locals.collect();
        self.frame.stack = (kinds.locals.len()..).zip(kinds.stack).map(|(slot, kind)| read(slot, kind)).collect();
        if method.is_synchronized() {
            self.build.graph.declare(lock, Type::NON_NULL);
            self.frame.lock = lock;
        }
        self.poll();
    }

    /// Takes the arguments, and the lock of a synchronized method.
    pub fn enter(&mut self, arguments: &[Value]) {
        let (method, mut slot) = (self.frame.method, 0);
        for &argument in arguments {
            self.frame.locals[slot] = argument;
            slot += self.build.kind(argument).slots();
        }
        self.move_to(0);
        if method.is_synchronized() {
            let class = method.class();
            self.frame.lock = if method.is_static() {
                self.build.object(Objects::root(class.mirror_slot(), class))
            } else {
                arguments[0]
            };
            let locked = self.state(Resume::At);
            self.build.append(Op::Lock, Kind::Int, &[self.frame.lock], locked);
        }
    }

    pub fn poll(&mut self) {
        let state = self.checkpoint();
        self.build.append(Op::Poll, Kind::Int, &[], state);
    }

    /// Starts on the instruction at `bci`.
    pub fn move_to(&mut self, bci: usize) {
        self.frame.bci = bci;
        self.frame.popped.clear();
        self.frame.calling_state = Value::NONE;
        self.build.site = self.frame.site();
    }

    pub fn push(&mut self, value: Value) {
        self.frame.stack.push(value);
    }

    /// A state from which the interpreter would come to the current instruction with no side effect.
    pub fn checkpoint(&mut self) -> Value {
        if !self.build.checkpoint().exists() {
            let state = self.state(Resume::At);
            self.build.set_checkpoint(state);
            return state;
        }
        self.build.checkpoint()
    }

    /// The frames as they are. With `Resume::At`, the current instruction gets its operands back.
    pub fn state(&mut self, resume: Resume) -> Value {
        let mut caller = Value::NONE;
        for frame in &mut self.callers {
            if !frame.calling_state.exists() {
                frame.calling_state = frame.state(&mut self.build.graph, caller, Resume::After);
            }
            caller = frame.calling_state;
        }
        self.frame.state(&mut self.build.graph, caller, resume)
    }

    /// Goes on only if `test` holds.
    pub fn guard(&mut self, test: Test, reason: Reason) {
        if self.build.simplify(test) != Err(true) {
            let state = self.checkpoint();
            self.build.guard(test, reason, state);
        }
    }

    /// Leaves the current instruction to the interpreter.
    pub fn deoptimize(&mut self, reason: Reason) {
        let state = self.checkpoint();
        self.build.end(Op::Deoptimize(reason), &[], state);
    }

    /// Adds an allocation. It needs a state only to reach a handler or release a lock, should memory run out.
    pub fn allocate(&mut self, op: Op, inputs: &[Value]) -> Value {
        let state = if self.build.site.is_protected { self.state(Resume::At) } else { Value::NONE };
        self.build.add(op, Kind::Ref, inputs, state)
    }
}

impl Frame {
    pub fn site(&self) -> Site {
        Site {
            scope: self.scope,
            bci: self.bci as u16,
            is_protected: self.is_protected || self.outline.is_protected(self.bci),
        }
    }

    fn state(&self, graph: &mut Graph, caller: Value, resume: Resume) -> Value {
        let is_live = |slot: &usize| self.outline.is_live(self.bci, *slot);
        let count = (0..self.locals.len()).rfind(is_live).map_or(0, |last| last + 1);
        let locals = (0..count).map(|slot| if is_live(&slot) { self.locals[slot] } else { Value::NONE });
        let regained = if resume == Resume::At { &self.popped[..] } else { &[] };
        let inputs = [caller, self.lock]
            .into_iter()
            .chain(locals)
            .chain(self.stack.iter().chain(regained.iter().rev()).copied());
        graph.add_from(Op::State { resume, locals: count as u16, is_one_way: false }, Kind::Int, inputs, self.site())
    }
}
