//! Questions to `Class` objects.

use std::mem::offset_of;

use jvm_classfile::{BasicType, BinaryOp, Kind, access};
use jvm_runtime::{Class, Method, known};

use super::SLOW_SHARE;
use crate::ir::{Access, Cond, Op, Reason, Type, Value};
use crate::parse::frame::Arm;
use crate::parse::parser::Parser;

impl Parser<'_, '_> {
    /// A method of `Class`.
    pub(super) fn class_query(&mut self, method: &Method, mirror: Value, arguments: &[Value]) -> Option<Vec<Arm>> {
        let class = self.mirrored(mirror);
        let id = |parser: &mut Self, mirror| parser.build.pure(Op::Mirrored, Kind::Int, &[mirror]);
        let result = match (method.name(), arguments) {
            (b"isInstance", &[_, object]) => {
                let test = self.build.test_with(Cond::Eq, object, 0);
                let [null, present] = self.build.branch(test, SLOW_SHARE);
                self.build.resume(present);
                let wanted = id(self, mirror);
                let test = self.subtype_test_by_id(object, wanted);
                let (answer, no) = (self.truth(test), self.build.int(0));
                return Some(self.arm(answer).into_iter().chain(null.map(|path| (path, no))).collect());
            }
            (b"cast", &[_, object]) => {
                let wanted = id(self, mirror);
                if class.is_none_or(|class| self.build.type_of(object).is_instance_of(class) != Some(true)) {
                    self.unless_null(object, |parser| {
                        let test = parser.subtype_test_by_id(object, wanted);
                        parser.guard(test, Reason::Intrinsic);
                    });
                    class.inspect(|class| self.build.refine(object, Type::instance(class)));
                }
                object
            }
            (b"isAssignableFrom", &[_, other]) => {
                self.require(Cond::Ne, other, 0);
                let ids = [id(self, other), id(self, mirror)];
                self.build.pure(Op::IsSubtype, Kind::Int, &ids)
            }
            (b"isArray", _) => {
                let own = id(self, mirror);
                let component = self.build.pure(Op::Component, Kind::Int, &[own]);
                let test = self.build.test_with(Cond::Ne, component, 0);
                self.truth(test)
            }
            (b"getComponentType", _) => {
                let component = self.build.class(class?.component()?);
                self.build.pure(Op::Mirror, Kind::Ref, &[component])
            }
            (b"getSuperclass", _) => {
                let superclass = self.build.class(class?.visible_superclass()?);
                self.build.pure(Op::Mirror, Kind::Ref, &[superclass])
            }
            (b"getModifiers", _) => {
                let field = Access { is_final: true, ..Access::field(known::CLASS_MODIFIERS.field()) };
                self.build.load(field, mirror, Value::NONE)
            }
            (b"isInterface", _) => {
                let flags = self.access_flags(mirror);
                let flag = self.build.binary_with(BinaryOp::And, flags, access::INTERFACE.into());
                let test = self.build.test_with(Cond::Ne, flag, 0);
                self.truth(test)
            }
            (b"isPrimitive", _) => self.build.int(class?.is_primitive().into()),
            _ => return None,
        };
        Some(self.arm(result).into_iter().collect())
    }

    /// The flags in the file of the class that a non-null `Class` object stands for.
    pub(super) fn access_flags(&mut self, mirror: Value) -> Value {
        if let Some(class) = self.mirrored(mirror) {
            return self.build.int(class.access.into());
        }
        let id = self.build.pure(Op::Mirrored, Kind::Int, &[mirror]);
        self.build.load(Access::metadata(BasicType::Char, offset_of!(Class, access) as i32), id, Value::NONE)
    }
}
