//! Field accesses.

use jvm_classfile::{BasicType, Kind};
use jvm_runtime::Field;

use super::parser::Parser;
use super::trust::{access_to, is_call_site_target};
use crate::build::Test;
use crate::ir::{Access, Cond, Op, Reason, Type, Value};

impl Parser<'_, '_> {
    pub fn get_field(&mut self, field: &'static Field) -> Value {
        let object = if field.is_static() { Value::NONE } else { self.pop_object() };
        let (mut access, kind) = (access_to(field), field.basic_type.kind().expect("a field is not void"));
        access.is_final &= !(field.is_static() && self.sources.reassigns_constants(field.class()));
        let is_settled = field.is_static() && (access.is_final || access.stable_levels > 0);
        if let Some(found) = is_settled.then(|| self.build.objects.read_static(field, access)).flatten() {
            return self.build.found(kind, found);
        }
        let value = self.build.load(access, object, Value::NONE);
        if kind == Kind::Ref {
            self.build.declare_result(value, Type::declared(field.class(), field.descriptor()));
        }
        if is_call_site_target(field) { self.assume_unchanged(object, access, value) } else { value }
    }

    /// What a field of a constant holds now, behind a guard that `value`, read from it, is still that.
    fn assume_unchanged(&mut self, object: Value, access: Access, value: Value) -> Value {
        if !self.build.graph[object].op.is_constant() || self.frame.has_trapped(Reason::Intrinsic) {
            return value;
        }
        let current = self.build.load(Access { is_final: true, ..access }, object, Value::NONE);
        self.guard(Test::new(Cond::Eq, value, current), Reason::Intrinsic);
        current
    }

    pub fn put_field(&mut self, field: &'static Field) {
        let value = self.frame.pop();
        let object = if field.is_static() { Value::NONE } else { self.pop_object() };
        let value =
            if field.basic_type == BasicType::Boolean { self.build.narrow(field.basic_type, value) } else { value };
        self.build.store(access_to(field), object, Value::NONE, value);
        if field.is_volatile() {
            self.build.append(Op::Fence { is_full: true }, Kind::Int, &[], Value::NONE);
        }
    }
}
