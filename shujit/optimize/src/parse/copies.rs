//! Copying objects and arrays.

use jvm_classfile::{BinaryOp, Kind};
use jvm_heap::ShapeKind;
use jvm_runtime::{Class, Method, known};

use super::frame::Arm;
use super::intrinsics::SLOW_SHARE;
use super::parser::Parser;
use crate::build::Test;
use crate::call_outs;
use crate::ir::{Access, Cond, Op, Place, Reason, Target, Value};

/// An object with more fields than this is cloned by the native method.
const MOST_CLONED_FIELDS: usize = 24;
/// An array of at most this known length is cloned element by element, so the copy may stay virtual.
const MOST_CLONED_ELEMENTS: i64 = 12;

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

    /// The sort of two arrays, if whatever `source` holds may go into `target`. That may take a guard.
    fn shared_array_class(&mut self, source: Value, target: Value) -> Option<&'static Class> {
        let [own, other] = [source, target].map(|array| self.build.type_of(array));
        let class = other.class.filter(|class| class.is_array())?;
        if source != target && !(other.is_exact && own.is_instance_of(class) == Some(true)) {
            let classes = [source, target].map(|array| self.build.class_of(array));
            let test = Test::new(Cond::Eq, classes[0], classes[1]);
            if self.frame.has_trapped(Reason::Class) || self.build.simplify(test) == Err(false) {
                return None;
            }
            self.guard(test, Reason::Class);
        }
        Some(class)
    }

    /// `System.arraycopy`.
    pub fn copy_array(&mut self, method: &'static Method, arguments: [Value; 5]) -> Option<Vec<Arm>> {
        let [source, from, target, to, count] = arguments;
        [source, target].into_iter().for_each(|array| self.require(Cond::Ne, array, 0));
        if let Some(class) = self.shared_array_class(source, target) {
            [from, to, count].into_iter().for_each(|number| self.require(Cond::Ge, number, 0));
            for (array, start) in [(source, from), (target, to)] {
                let (end, length) = (self.build.binary(BinaryOp::Add, start, count), self.build.length(array));
                self.guard(Test::new(Cond::BelowEq, end, length), Reason::Intrinsic);
            }
            self.move_elements(class, arguments);
            return Some(self.arm(Value::NONE).into_iter().collect());
        }
        let op = Op::Call { target: Target::Leaf(call_outs::array_copier(), Some(Place::ANY)), returns: true };
        let has_copied = self.build.append(op, Kind::Int, &arguments, Value::NONE);
        let test = self.build.test_with(Cond::Eq, has_copied, 0);
        let [refused, copied] = self.build.branch(test, SLOW_SHARE);
        self.build.resume(refused);
        let slow = self.call_method(Target::Direct(method), method, &arguments);
        Some(copied.map(|path| (path, Value::NONE)).into_iter().chain(slow).collect())
    }
}
