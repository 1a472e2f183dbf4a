//! Copying objects and arrays.

use jvm_classfile::{BinaryOp, Kind};
use jvm_heap::ShapeKind;
use jvm_runtime::{Class, Method, known};

use super::SLOW_SHARE;
use crate::build::{Path, Test};
use crate::call_outs;
use crate::ir::{Access, Cond, Op, Place, Reason, Target, Value};
use crate::parse::frame::Arm;
use crate::parse::parser::Parser;

/// An object with more fields than this is cloned by the native method.
const MOST_CLONED_FIELDS: usize = 24;
/// An array of at most this known length is cloned element by element, so the copy may stay virtual.
const MOST_CLONED_ELEMENTS: i64 = 12;
/// How often two arrays have one class, at a copy where they once had not.
const ALIKE_SHARE: f32 = 0.75;

impl Parser<'_, '_> {
    /// `Object.clone`.
    pub fn clone(&mut self, object: Value) -> Option<Value> {
        let class = self.build.type_of(object).class?;
        self.require_plain(object, class).then_some(())?;
        let is_plain = class.header.shape.kind == ShapeKind::Instance && !class.header.has_finalizer;
        if class.is_array() {
            let test = self.class_test(object, class);
            self.guard(test, Reason::Intrinsic);
            let (length, zero) = (self.build.length(object), self.build.int(0));
            if let Some(count @ ..=MOST_CLONED_ELEMENTS) = self.build.graph.integer(length) {
                let contents = Access::contents(class, count as usize);
                let elements = contents.map(|element| self.build.load(element, object, Value::NONE));
                let inputs: Vec<Value> = [length].into_iter().chain(elements).collect();
                return Some(self.allocate(Op::NewArray(class), &inputs));
            }
            let copy = self.allocate(Op::NewArray(class), &[length]);
            self.move_elements(class, [object, zero, copy, zero, length]);
            return Some(copy);
        }
        let is_simple =
            is_plain && self.build.type_of(object).is_exact && class.is_subtype_of(known::CLONEABLE.loaded());
        if !is_simple || Access::contents(class, 0).count() > MOST_CLONED_FIELDS {
            return None;
        }
        let fields: Vec<Value> =
            Access::contents(class, 0).map(|field| self.build.load(field, object, Value::NONE)).collect();
        Some(self.allocate(Op::New(class), &fields))
    }

    /// Copies between arrays of `class`, within their bounds. The arguments are those of `System.arraycopy`.
    fn move_elements(&mut self, class: &'static Class, arguments: [Value; 5]) {
        let element = class.component().expect("it is an array class").basic_type();
        let target = Target::Leaf(call_outs::element_mover(element), Some(Place::elements(element)));
        self.build.append(Op::Call { target, returns: false }, Kind::Int, &arguments, Value::NONE);
    }

    /// Splits the path: where whatever `source` holds may go into `target`, and where that is not known. At least one
    /// of them is an array.
    fn split_by_classes(&mut self, source: Value, target: Value) -> [Option<Path>; 2] {
        let [own, other] = [source, target].map(|array| self.build.type_of(array));
        let holds_source = |class: &'static Class| class.is_array() && own.is_instance_of(class) == Some(true);
        if source == target || other.exact_class().is_some_and(holds_source) {
            return [self.build.take(), None];
        }
        let classes = [source, target].map(|array| self.build.class_of(array));
        let are_alike = Test::new(Cond::Eq, classes[0], classes[1]);
        if self.frame.has_trapped(Reason::Class) || self.build.simplify(are_alike) == Err(false) {
            return self.build.branch(are_alike, ALIKE_SHARE);
        }
        self.guard(are_alike, Reason::Class);
        [self.build.take(), None]
    }

    /// `System.arraycopy`.
    pub fn copy_array(&mut self, method: &'static Method, arguments: [Value; 5]) -> Option<Vec<Arm>> {
        let [source, from, target, to, count] = arguments;
        [source, target].into_iter().for_each(|array| self.require(Cond::Ne, array, 0));
        let class = [target, source]
            .into_iter()
            .find_map(|array| self.build.type_of(array).class.filter(|class| class.is_array()));
        let [alike, unknown] =
            if class.is_some() { self.split_by_classes(source, target) } else { [None, self.build.take()] };
        let mut arms = Vec::new();
        if let Some(class) = class.filter(|_| self.build.resume(alike)) {
            [from, to, count].into_iter().for_each(|number| self.require(Cond::Ge, number, 0));
            for (array, start) in [(source, from), (target, to)] {
                let (end, length) = (self.build.binary(BinaryOp::Add, start, count), self.build.length(array));
                self.guard(Test::new(Cond::BelowEq, end, length), Reason::Intrinsic);
            }
            self.move_elements(class, arguments);
            arms.extend(self.arm(Value::NONE));
        }
        if !self.build.resume(unknown) {
            return Some(arms);
        }
        let op = Op::Call { target: Target::Leaf(call_outs::array_copier(), Some(Place::ANY)), returns: true };
        let has_copied = self.build.append(op, Kind::Int, &arguments, Value::NONE);
        let test = self.build.test_with(Cond::Eq, has_copied, 0);
        let [refused, copied] = self.build.branch(test, SLOW_SHARE);
        self.build.resume(refused);
        let slow = self.call_method(Target::Direct(method), method, &arguments);
        arms.extend(copied.map(|path| (path, Value::NONE)).into_iter().chain(slow));
        Some(arms)
    }
}
