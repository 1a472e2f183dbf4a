//! Making arrays, and using their elements.

use jvm_classfile::{BasicType, BinaryOp, Kind};
use jvm_runtime::Class;
use jvm_runtime::hooks::Unhooked;
use shujit_x64::Service;

use super::loops::GUESSED_TURNS;
use super::parser::Parser;
use crate::build::Test;
use crate::call_outs::{self, runtime};
use crate::ir::{Access, Cond, Op, Reason, Type, Value, Writes};

impl Parser<'_, '_> {
    /// Takes an array and an index, and checks them.
    fn pop_element(&mut self) -> (Value, Value) {
        let index = self.frame.pop();
        let array = self.pop_object();
        let length = self.build.length(array);
        self.check(Test::new(Cond::Below, index, length), Service::ArrayIndex, &[array, index]);
        (array, index)
    }

    pub fn load_element(&mut self, element: BasicType) -> Value {
        let (array, index) = self.pop_element();
        self.build.load(Access::element(element), array, index)
    }

    pub fn store_element(&mut self, element: BasicType) {
        let mut value = self.frame.pop();
        let (array, index) = self.pop_element();
        match element {
            BasicType::Object => self.check_store(array, value),
            BasicType::Byte => value = self.byte_or_boolean(array, value),
            _ => {}
        }
        self.build.store(Access::element(element), array, index, value);
    }

    /// `bastore` keeps only the lowest bit in a boolean array (JVMS 6.5).
    fn byte_or_boolean(&mut self, array: Value, value: Value) -> Value {
        let (class, booleans) =
            (self.build.class_of(array), self.build.class(Class::primitive_array(BasicType::Boolean)));
        let (bit, test) = (self.build.binary_with(BinaryOp::And, value, 1), Test::new(Cond::Ne, class, booleans));
        if bit != value && self.build.simplify(test).is_ok() && !self.frame.has_trapped(Reason::Class) {
            self.guard(test, Reason::Class);
        }
        self.build.select(test, value, bit)
    }

    fn check_store(&mut self, array: Value, value: Value) {
        if self.build.graph.bits(value).is_some() {
            return;
        }
        self.assume_seen_class(array);
        let class = self.build.class_of(array);
        let component = self.build.pure(Op::Component, Kind::Int, &[class]);
        let is_own_element =
            matches!(self.build.graph[value].op, Op::Load(_)) && self.build.graph.inputs(value)[0] == array;
        let fits = |wanted| self.build.type_of(value).is_instance_of(wanted) == Some(true);
        if is_own_element || matches!(self.build.graph[component].op, Op::Class(wanted) if fits(wanted)) {
            return;
        }
        self.unless_null(value, |parser| {
            let test = parser.subtype_test_by_id(value, component);
            parser.check(test, Service::ArrayStore, &[value]);
        });
    }

    pub fn new_array(&mut self, class: &'static Class, length: Value) -> Value {
        if self.has_passed_checks() {
            let test = self.build.test_with(Cond::Ge, length, 0);
            self.guard(test, Reason::Check);
            return self.allocate(Op::NewArray(class), &[length]);
        }
        let id = self.build.class(class);
        let array = self.call(runtime(Service::NewArray.function()), &[id, length], Some(Kind::Ref));
        self.build.graph.declare(array, Type::exactly(class));
        array
    }

    /// But for two, the lengths go to the VM in an array of their own.
    pub fn new_multi_array(&mut self, class: &'static Class, dimensions: usize) -> Value {
        let mut lengths = self.frame.pop_several(dimensions);
        if let ([rows, columns], true) = (&lengths[..], self.may_inline_creation(class)) {
            return self.new_matrix(class, *rows, *columns);
        }
        lengths.insert(0, self.build.int(dimensions as i32));
        let lengths = self.allocate(Op::NewArray(Class::primitive_array(BasicType::Int)), &lengths);
        let id = self.build.class(class);
        let array = self.call(runtime(call_outs::new_multi_array), &[id, lengths], Some(Kind::Ref));
        self.build.graph.declare(array, Type::exactly(class));
        array
    }

    fn may_inline_creation(&mut self, class: &'static Class) -> bool {
        self.has_passed_checks()
            && (!self.frame.method.offers_creation(class) || self.build.objects.assume(Unhooked::Creations))
    }

    fn new_matrix(&mut self, class: &'static Class, rows: Value, columns: Value) -> Value {
        for length in [rows, columns] {
            let test = self.build.test_with(Cond::Ge, length, 0);
            self.guard(test, Reason::Check);
        }
        let (matrix, first) = (self.allocate(Op::NewArray(class), &[rows]), self.build.int(0));
        let [some, none] = self.build.branch(Test::new(Cond::Lt, first, rows), 1.0 - 1.0 / GUESSED_TURNS);
        if self.build.resume(some) {
            let header = self.build.open_loop(self.build.frequency() * GUESSED_TURNS, &Writes::everything());
            let index = self.build.loop_phi(first);
            let row = self.allocate(Op::NewArray(class.component().expect("it is an array class")), &[columns]);
            self.build.store(Access::element(BasicType::Object), matrix, index, row);
            let next = self.build.binary_with(BinaryOp::Add, index, 1);
            self.build.graph.inputs_mut(index)[1] = next;
            let [again, done] = self.build.branch(Test::new(Cond::Lt, next, rows), 1.0 - 1.0 / GUESSED_TURNS);
            self.build.resume(again);
            self.build.close_loop(header);
            self.build.resume(done);
        }
        let paths = self.build.take().into_iter().chain(none).collect();
        self.build.merge(paths);
        matrix
    }
}
