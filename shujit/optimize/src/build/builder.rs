//! Adding nodes to the end of a block.

use jvm_abi::ThreadContext;
use jvm_classfile::{BasicType, BinaryOp, Kind};
use jvm_runtime::{Class, Primitive};

use super::facts::Facts;
use super::memory::Memory;
use super::numbering::Numbering;
use super::objects::Objects;
use super::test::Test;
use crate::ir::{Block, Graph, Math, Node, Op, Root, Site, Type, Value};

/// An open end of the graph, with what is known there.
#[derive(Clone)]
pub struct Path {
    pub block: Block,
    pub(super) memory: Memory,
    /// A state from which the interpreter would come here without a side effect, if one is at hand.
    pub checkpoint: Value,
}

impl Path {
    /// The end of a block, of which nothing is remembered.
    pub fn at(block: Block) -> Self {
        Self { block, memory: Memory::default(), checkpoint: Value::NONE }
    }
}

/// Adds to a graph.
///
/// When a check is sure to fail, the path ends there. Nodes that are asked for afterwards are in no block, so
/// that callers need not look before the end of their instruction.
pub struct Builder<'a, 't> {
    pub graph: Graph,
    pub objects: &'a mut Objects<'t>,
    /// Where new nodes come from.
    pub site: Site,
    pub(super) path: Option<Path>,
    pub(super) facts: Facts,
    numbering: Numbering,
}

impl<'a, 't> Builder<'a, 't> {
    /// Starts a graph with room for `capacity` nodes.
    pub fn new(objects: &'a mut Objects<'t>, capacity: usize) -> Self {
        let (graph, path) = (Graph::new(capacity), Some(Path::at(Block::ENTRY)));
        Self { graph, objects, site: Site::default(), path, facts: Facts::default(), numbering: Numbering::new() }
    }

    /// Whether there is a path to add to.
    pub fn is_reachable(&self) -> bool {
        self.path.is_some()
    }

    /// The block that is being added to.
    pub fn block(&self) -> Block {
        self.path.as_ref().map_or(Block::ENTRY, |path| path.block)
    }

    /// How often that block is expected to run.
    pub fn frequency(&self) -> f32 {
        self.graph[self.block()].frequency
    }

    /// Sets the path aside.
    pub fn take(&mut self) -> Option<Path> {
        self.path.take()
    }

    /// Goes on with `path`. Returns whether there is one.
    pub fn resume(&mut self, path: impl Into<Option<Path>>) -> bool {
        self.path = path.into();
        self.is_reachable()
    }

    /// The path's [`Path::checkpoint`].
    pub fn checkpoint(&self) -> Value {
        self.path.as_ref().map_or(Value::NONE, |path| path.checkpoint)
    }

    /// Sets the path's [`Path::checkpoint`].
    pub fn set_checkpoint(&mut self, state: Value) {
        if let Some(path) = &mut self.path {
            path.checkpoint = state;
        }
    }

    /// Makes a node that is in no block.
    pub fn floating(&mut self, op: Op, kind: Kind, inputs: &[Value]) -> Value {
        self.graph.add(op, kind, inputs, self.site)
    }

    /// Adds a node as it is.
    pub fn append(&mut self, op: Op, kind: Kind, inputs: &[Value], state: Value) -> Value {
        let value = self.floating(op, kind, inputs);
        self.graph[value].state = state;
        if let Some(path) = &mut self.path {
            self.graph[value].block = path.block;
            self.graph[path.block].nodes.push(value);
            if let Some(place) = op.writes() {
                path.checkpoint = Value::NONE;
                if !matches!(op, Op::Store(access) if !access.is_ordered) {
                    path.memory.forget(place);
                }
            }
        }
        value
    }

    /// Adds any node that does not end a block, or finds a value to use instead.
    pub fn add(&mut self, op: Op, kind: Kind, inputs: &[Value], state: Value) -> Value {
        let made = match op {
            Op::Load(access) => return self.load(access, inputs[0], inputs[1]),
            Op::Store(access) => {
                self.store(access, inputs[0], inputs[1], inputs[2]);
                return Value::NONE;
            }
            Op::Guard(cond, reason) => {
                self.guard(Test::new(cond, inputs[0], inputs[1]), reason, state);
                return Value::NONE;
            }
            Op::Lock if self.keeps_lock(inputs[0]) => return Value::NONE,
            Op::New(class) | Op::NewArray(class) => Type::exactly(class),
            Op::Box(cache) => Type::exactly(cache.field.get().class()),
            Op::Caught | Op::ThreadRoot(ThreadContext::JAVA_THREAD) => Type::NON_NULL,
            _ if op.is_pure() => return self.pure(op, kind, inputs),
            _ => Type::any(kind),
        };
        let value = self.append(op, kind, inputs, state);
        self.graph.declare(value, made);
        value
    }

    /// Takes back the release of `object`'s monitor, if nothing since then could stop or leave the code.
    fn keeps_lock(&mut self, object: Value) -> bool {
        let (block, graph) = (self.block(), &mut self.graph);
        let is_plain = |node: Value| graph[node].op.is_pure() || matches!(graph[node].op, Op::Load(_) | Op::Store(_));
        let last = graph[block].nodes.iter().rposition(|&node| !is_plain(node));
        let is_release = |&position: &usize| {
            let node = graph[block].nodes[position];
            graph[node].op == Op::Unlock && graph.inputs(node) == [object]
        };
        last.filter(is_release)
            .filter(|_| self.path.is_some())
            .map(|position| graph[block].nodes.remove(position))
            .is_some()
    }

    /// [`Builder::add`] of the like of a node, which had this type.
    pub fn add_like(&mut self, node: Node, known: Type, inputs: &[Value], state: Value) -> Value {
        self.site = node.site;
        let value = self.add(node.op, node.kind, inputs, state);
        if matches!(node.op, Op::Load(_) | Op::Call { .. } | Op::Parameter(_)) {
            self.declare_result(value, known);
        }
        value
    }

    /// The value of a pure operation.
    pub fn pure(&mut self, op: Op, kind: Kind, inputs: &[Value]) -> Value {
        if let Some(value) = self.fold(op, kind, inputs) {
            return value;
        }
        let (bucket, block) = (Numbering::bucket(op, inputs), self.block());
        let is_at_hand = |&value: &Value| self.graph.dominates(self.graph[value].block, block);
        if let Some(value) = self.numbering.find(&self.graph, bucket, op, kind, inputs).find(is_at_hand) {
            return value;
        }
        let known = self.infer(op, kind, inputs);
        if known.min == known.max {
            return self.integer(kind, known.min);
        }
        let value = self.append(op, kind, inputs, Value::NONE);
        self.graph.declare(value, known);
        if self.is_reachable() {
            self.numbering.add(bucket, value);
        }
        value
    }

    /// The one node for a constant.
    pub fn constant_node(&mut self, op: Op, kind: Kind, known: Type) -> Value {
        let bucket = Numbering::bucket(op, &[]);
        let found = self.numbering.find(&self.graph, bucket, op, kind, &[]).next();
        found.unwrap_or_else(|| {
            let value = self.floating(op, kind, &[]);
            self.graph.declare(value, known);
            self.numbering.add(bucket, value);
            value
        })
    }

    /// A primitive with these bits, or null.
    pub fn constant(&mut self, kind: Kind, bits: u64) -> Value {
        let known = match kind {
            Kind::Int => Type::range((bits as i32).into(), (bits as i32).into()),
            Kind::Long => Type::range(bits as i64, bits as i64),
            _ => Type::any(kind),
        };
        self.constant_node(Op::Constant(bits), kind, known)
    }

    /// An int or a long, cut to size.
    pub fn integer(&mut self, kind: Kind, number: i64) -> Value {
        self.constant(kind, if kind == Kind::Long { number.to_slot() } else { (number as i32).to_slot() })
    }

    /// An int.
    pub fn int(&mut self, number: i32) -> Value {
        self.integer(Kind::Int, number.into())
    }

    /// The null reference.
    pub fn null(&mut self) -> Value {
        self.constant(Kind::Ref, 0)
    }

    /// A class's id.
    pub fn class(&mut self, class: &'static Class) -> Value {
        self.constant_node(Op::Class(class), Kind::Int, Type::range(1, i32::MAX.into()))
    }

    /// What a slot holds for good.
    pub fn object(&mut self, root: Root) -> Value {
        match self.objects.class_in(root) {
            Some(class) => self.constant_node(Op::Object(root), Kind::Ref, Type::exactly(class)),
            None => self.null(),
        }
    }

    /// A value's kind.
    pub fn kind(&self, value: Value) -> Kind {
        self.graph[value].kind
    }

    /// `left op right`.
    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.pure(Op::Binary(op), self.kind(left), &[left, right])
    }

    /// `left op right`, for integers.
    pub fn binary_with(&mut self, op: BinaryOp, left: Value, right: i64) -> Value {
        let right = self.integer(if op.is_shift() { Kind::Int } else { self.kind(left) }, right);
        self.binary(op, left, right)
    }

    /// `(to) value`.
    pub fn convert(&mut self, to: BasicType, value: Value) -> Value {
        self.pure(Op::Convert(to), to.kind().expect("the type is not void"), &[value])
    }

    /// What `value` becomes in a variable of type `to`.
    pub fn narrow(&mut self, to: BasicType, value: Value) -> Value {
        match to {
            BasicType::Boolean => self.binary_with(BinaryOp::And, value, 1),
            BasicType::Byte | BasicType::Char | BasicType::Short => self.convert(to, value),
            _ => value,
        }
    }

    /// The same bits as another kind of the same size.
    pub fn reinterpret(&mut self, kind: Kind, value: Value) -> Value {
        self.pure(Op::Math(Math::Reinterpret), kind, &[value])
    }

    /// The kind that a value travels as, in a call.
    pub fn passed_as(kind: Kind) -> Kind {
        match kind {
            Kind::Float => Kind::Int,
            Kind::Double => Kind::Long,
            _ => kind,
        }
    }

    /// A value as it travels in a call.
    pub fn passed(&mut self, value: Value) -> Value {
        self.reinterpret(Self::passed_as(self.kind(value)), value)
    }

    /// The class id of a non-null object.
    pub fn class_of(&mut self, object: Value) -> Value {
        self.pure(Op::ClassOf, Kind::Int, &[object])
    }

    /// The length of a non-null array.
    pub fn length(&mut self, array: Value) -> Value {
        self.pure(Op::ArrayLength, Kind::Int, &[array])
    }
}
